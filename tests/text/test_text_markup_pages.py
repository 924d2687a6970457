"""HTML and XML as sites and translation tools write them."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.fake_model import FakeModel, codes, shouting

GERMAN = {
    "Press the red button now.": "Drücken Sie jetzt den roten Button.",
    "Press the red button": "Den roten Button drücken",
    "Press Save to keep it.": "Zum Behalten auf Speichern drücken.",
    "The dog eats the bread.": "Das Brot frisst der Hund.",
    "We will not share your address.": "Wir werden Ihre Adresse nicht teilen.",
    "It is late.": "Es ist spät.",
    "I have seen the old house.": "Ich habe das alte Haus gesehen.",
    "If it rains, we stay at home.": "Wenn es draußen stark regnet, bleiben wir.",
    "We left.": "Wir gingen.",
    "Front door": "Haustür",
    "Front": "Vorne",
    "door": "Tür",
    "red button": "roter Knopf",
    "red": "rot",
    "Press the": "Drücken Sie",
    "I have": "Ich habe",
    "seen": "gesehen",
    "Save": "Speichern",
    "dog": "Hund",
    "Hello": "Hallo",
}
RUNS = {"format": "xml", "non_splitting_tags": frozenset({"g"})}


def german(text, **options):
    model = FakeModel(lambda sentence: GERMAN.get(sentence, sentence))
    result = model.translate(text, **{"format": "html", **options})
    return result.text, codes(result)


def shouted(text, **options):
    return FakeModel(shouting).translate(text, **{"format": "html", **options})


def seen(text, **options):
    model = FakeModel(shouting)
    model.translate(text, **{"format": "html", **options})
    return model.seen


@pytest.mark.parametrize(
    "page",
    [
        '<nav><a href="/in">Log in</a> <a href="/up">Sign up</a></nav>',
        "<a>Log in</a><a>Sign up</a>",
        "<p>[<a>Log in</a>] | <a><i class=fa></i> <span>Sign up</span></a></p>",
        "<div><label>Log in</label><input><label>Sign up</label></div>",
        "<div><span>Log in</span><span>Sign up</span></div>",
        "<span><b>Log in</b>\n<b>Sign up</b></span>",
        "<span class=badge>Log in</span>Sign up",
        "<h1>Log in<a href=#a>¶</a></h1><button>Sign up</button>",
    ],
)
def test_elements_side_by_side_are_translated_apart_and_keep_their_order(page):
    assert seen(page) == ["Log in", "Sign up"]
    assert shouted(page).text == page.replace("Log in", "LOG IN").replace("Sign up", "SIGN UP")


@pytest.mark.parametrize("words", ["Menu:", "Welcome back", "You are here."])
def test_a_menu_after_some_words_is_still_a_menu(words):
    assert seen(f"{words} <a>Log in</a> <a>Sign up</a>") == [words, "Log in", "Sign up"]


@pytest.mark.parametrize(
    "page",
    [
        "It is an <a>American</a> <a>rock band</a> from Ohio",
        "See <a>Cats</a>, <a>Dogs</a>.",
        "<a>Python</a> <a>modules</a> are files.",
        "<span>Press the </span><span>red</span><span> button.</span>",
        "<b>Big</b> <i>house</i>",
    ],
)
def test_elements_side_by_side_in_a_sentence_stay_in_it(page):
    assert seen(page)[0] == re.sub("<[^>]*>", "", page)


@pytest.mark.parametrize(
    "element",
    [
        "<pre>make <b>test</b></pre>",
        "<tt>new file</tt>",
        '<i class="material-icons">delete</i>',
        '<span class="big material-symbols-outlined">home</span>',
        "<mat-icon>search</mat-icon>",
        '<span class="command"><strong>quilt</strong></span>',
    ],
)
def test_code_and_icons_are_untouched(element):
    result = shouted(f"Go on {element} now")
    assert (result.text, codes(result)) == (f"GO ON {element} NOW", [])


@pytest.mark.parametrize(
    ("page", "format"),
    [
        ("<svg>\n<text>Net sales</text></svg>", "html"),
        ("<textarea>Net sales</textarea>", "html"),
        ("<a><![CDATA[<p>Net sales</p>]]></a>", "xml"),
    ],
)
def test_prose_that_stays_as_it_is_is_named(page, format):
    result = shouted("\n" + page, format=format)
    (warning,) = result.warnings
    assert (result.text, warning.code, warning.line) == ("\n" + page, "untranslated", 2)
    assert "Net sales" in warning.message


@pytest.mark.parametrize("br", ["<br>", "<BR />", " <br>\r\n  "])
def test_a_sentence_goes_on_across_a_line_break(br):
    expected = f"<p>Wir werden Ihre{br}Adresse nicht teilen.</p>"
    assert german(f"<p>We will not{br}share your address.</p>") == (expected, [])


def test_a_line_break_stays_after_its_comma():
    expected = "Wenn es draußen stark regnet,<br>bleiben wir."
    assert german("If it rains,<br>we stay at home.") == (expected, [])


def test_a_name_after_a_preposition_goes_on_the_sentence():
    assert seen("We flew to<br>London today.") == ["We flew to London today."]


@pytest.mark.parametrize(
    "lines",
    [
        ["John Smith", "Main Street", "London"],
        ["red apples", "green pears"],
        ["Dear John,", "Thank you."],
        ["Log in", "Sign up now."],
        ["It is late.", "go home."],
        ["<b>File size</b>", "given in bytes."],
    ],
)
def test_lines_that_are_no_one_sentence_are_translated_apart(lines):
    assert seen("<br>".join(lines)) == [re.sub("</?b>", "", line) for line in lines]


@pytest.mark.parametrize("reading", ["<rt>dawg</rt>", "<rp>(</rp><rt>dawg</rt><rp>)</rp>", "<rt>d"])
def test_the_base_of_ruby_stays_in_its_element(reading):
    expected = f"Das Brot frisst der <ruby>Hund{reading}</ruby>."
    assert german(f"The <ruby>dog{reading}</ruby> eats the bread.") == (expected, [])


@pytest.mark.parametrize(
    "prolog",
    [
        '<!DOCTYPE a [<!ENTITY b "c">]>',
        "<?xml version='1.0'?>\n<!DOCTYPE a [\n<!-- it's ]> -->\n<!ENTITY b 'one ]> two'>\n]>\n",
        '<!DOCTYPE a SYSTEM "a>b.dtd">',
    ],
)
def test_an_xml_prolog_stays_as_it_was(prolog):
    result = shouted(f"{prolog}<a><t>Red house</t><p>It is small.</p></a>", format="xml")
    assert result.text == f"{prolog}<a><t>RED HOUSE</t><p>IT IS SMALL.</p></a>"
    assert codes(result) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('<x id="1"></x>', '<x id="2"></x>'),
        ('<x id="1"/>', '<x id="2"/>'),
        ("<ph>&lt;b&gt;</ph>", "<ph>&lt;/b&gt;</ph>"),
    ],
)
def test_a_phrase_stays_between_two_empty_elements(first, second):
    phrase = f"{first}roten Button{second}"
    page = f"Press the {first}red button{second}"
    assert german(page + " now.", format="xml") == (f"Drücken Sie jetzt den {phrase}.", [])
    assert german(page, format="xml") == (f"Den {phrase} drücken", [])


def test_an_empty_element_that_stands_as_a_word_is_a_placeholder():
    page = "Hello <x></x>, you have <y></y> messages."
    assert seen(page, format="xml") == ["Hello X1, you have X2 messages."]


def test_a_mark_follows_its_word():
    expected = "Das Brot frisst der Hund<m></m>."
    assert german("The dog<m></m> eats the bread.", format="xml") == (expected, [])


@pytest.mark.parametrize("options", [RUNS, {"format": "xml"}])
def test_a_sentence_made_of_runs_is_translated_whole_and_stays_in_them(options):
    page = "<g>Press the </g><g>red</g><g> button now.</g>"
    expected = "<g>Drücken Sie jetzt den </g><g>roten</g><g> Button.</g>"
    assert german(page, **options) == (expected, [])


def test_runs_may_hold_several_sentences():
    page = "<g>It is late. I have </g><g>seen</g><g> the old house. We left.</g>"
    expected = "<g>Es ist spät. Ich habe das alte Haus </g><g>gesehen</g><g>. Wir gingen.</g>"
    assert german(page, **RUNS) == (expected, [])


def test_runs_may_cut_a_word():
    assert german("<g>H</g><g>ello</g>", **RUNS) == ("<g>H</g><g>allo</g>", [])
    assert german("<a>Sav</a>e") == ("<a>Speichern</a>", [])


def test_the_request_says_which_elements_end_a_sentence():
    page = "<d><t>Big</t> <p>Red </p><p>House</p></d>"
    assert seen(page, format="xml") == ["Big", "Red", "House"]
    joined = seen(page, format="xml", non_splitting_tags=frozenset({"p"}))
    assert joined[:2] == ["Big", "Red House"]
    assert seen(page, format="xml", outline_detection=False)[0] == "Big Red House"
    only = seen(page, format="xml", outline_detection=False, splitting_tags=frozenset({"t"}))
    assert only[:2] == ["Big", "Red House"]
    for format in ("html", "xml"):
        parted = seen("Say <q>no</q> now", format=format, splitting_tags=frozenset({"q"}))
        assert parted == ["Say", "no", "now"]


def test_an_element_that_would_be_left_empty_is_translated_on_its_own():
    expected = ("<b>Vorne</b> <i>Tür</i>", ["translated_in_parts"])
    assert german("<b>Front</b> <i>door</i>") == expected


def test_an_alternative_that_leaves_an_element_empty_is_left_out():
    model = FakeModel(lambda s: ["Front Tür", "Haustür", "Front Tor"] if " " in s else s)
    result = model.translate("<b>Front</b> <i>door</i>", format="html", alternatives=2)
    assert [each.text for each in result.alternatives] == ["<b>Front</b> <i>Tor</i>"]


def test_a_sign_that_the_model_dropped_is_kept_in_its_element():
    model = FakeModel(lambda sentence: sentence.replace("+", "").upper())
    result = model.translate("Press <b>+</b> to zoom", format="html")
    assert result.text == "PRESS <b>+</b> TO ZOOM"


WORDS = st.lists(st.sampled_from(["red", "House", "is", "done.", "well,", "42"]), min_size=1)
ELEMENTS = st.recursive(
    WORDS.map(" ".join),
    lambda inner: st.lists(
        inner | inner.map("<g>{}</g>".format) | st.sampled_from([" ", "<m></m>", "<g> </g>"]),
        min_size=1,
        max_size=5,
    ).map("".join),
    max_leaves=10,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(ELEMENTS, st.randoms(use_true_random=False), st.sampled_from([RUNS, {"format": "html"}]))
def test_every_element_that_held_text_still_holds_some(page, rng, options):
    def careless(sentence):
        words = sentence.upper().split()
        return " ".join(rng.sample(words, rng.randint(1, len(words))))

    def holding_text(markup):
        elements = ElementTree.fromstring(f"<root>{markup}</root>").iter("g")
        return {g.get("id") for g in elements if re.search(r"\w", "".join(g.itertext()))}

    numbers = iter(range(1000))
    page = re.sub("<g>", lambda _: f'<g id="{next(numbers)}">', page)
    output = FakeModel(careless).translate(page, **options).text
    assert sorted(re.findall("<[^>]*>", output)) == sorted(re.findall("<[^>]*>", page))
    assert holding_text(output) >= holding_text(page), (page, output)


@pytest.mark.parametrize(
    "page",
    [
        '<img src="go.png" ALT="@" class="go on">',
        "@ <a href=x title='@'>@</a> @",
        '<input placeholder="@" aria-label = "@" value="Go on">',
        '<input value="@" type=Submit name="Go on">',
        '<meta content="@" name="description"><meta name="author" content="Go on">',
        '<meta property="og:title" content="@"><link title="Go on">',
        '<textarea placeholder="@"></textarea><optgroup label="@">',
        '<p translate="no" title="Go on"><img alt="Go on"></p><img alt="@" data-alt="Go on">',
        '<img alt="@\r\n  @" title><!-- <img alt="Go on"> -->',
    ],
)
def test_attributes_follow_if_asked(page):
    result = shouted(page.replace("@", "Go on"), translate_attributes=True)
    assert (result.text, codes(result)) == (page.replace("@", "GO ON"), [])


def test_attributes_stay_by_default():
    assert shouted('<img alt="Go on">').text == '<img alt="Go on">'


def test_a_translation_cannot_leave_its_attribute():
    model = FakeModel(lambda _: 'l\'eau & <b>"x"')
    page = "<img alt=Water title='Water'>"
    assert model.translate(page, format="html", translate_attributes=True).text == (
        '<img alt="l\'eau &amp; &lt;b&gt;&quot;x&quot;" title=\'l&#39;eau &amp; &lt;b&gt;"x"\'>'
    )


def test_a_warning_knows_its_line():
    page = '<p>Go\r\non</p>\r\n<img\r\nalt="See λόγος">\r\n<p>See Ἀθῆναι</p>'
    warnings = shouted(page, translate_attributes=True).warnings
    assert sorted(w.line for w in warnings if w.code == "unknown_characters") == [4, 5]
