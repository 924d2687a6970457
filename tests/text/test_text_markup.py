"""HTML and XML."""

import pytest

from ct2serve.bundle.errors import TooLarge
from support.fake_model import FakeModel, codes, shouting

GERMAN = {
    "Press the red button & wait.": "Den roten Knopf drücken & warten.",
    "I have seen the old house.": "Ich habe das alte Haus gesehen.",
    "Yesterday he left.": "Er ging gestern.",
    "red": "Rot",
    "Press": "Drücken",
    "seen": "Gesehen.",
    "the old house": "das alte Haus",
    "old": "alt",
    "Yesterday": "Gestern",
    "he left.": "er ging.",
}


def shouted(page, **options):
    return FakeModel(shouting).translate(page, **{"format": "html", **options}).text


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<p>Press the <b>red</b>\n button &amp; wait.</p>",
            "<p>Den <b>roten</b> Knopf drücken &amp; warten.</p>",
        ),
        (
            "<I>Press</I> the <A HREF=x title='a > b'>red</A> button &amp; wait.",
            "Den <A HREF=x title='a > b'>roten</A> Knopf <I>drücken</I> &amp; warten.",
        ),
        (
            "I have <u>seen</u> <a\r\nhref=x>the <i>old</i> house</a>.",
            "Ich habe <a\r\nhref=x>das <i>alte</i> Haus</a> <u>gesehen</u>.",
        ),
        ("<b><i>Yesterday</i></b> he left.", "Er ging <b><i>gestern</i></b>."),
    ],
)
def test_inline_tags_land_on_the_matching_words(page, expected):
    result = FakeModel(lambda sentence: GERMAN.get(sentence, sentence)).translate(
        page, format="html"
    )
    assert (result.text, codes(result)) == (expected, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<i>Yesterday</i> he left.", "Er ging <i>gestern</i>."),
        ("**Yesterday** he left.", "Er ging **gestern**."),
        ("[Yesterday](/a/b.md) he left.", "Er ging [gestern](/a/b.md)."),
    ],
)
def test_so_do_tags_typed_in_plain_text(text, expected):
    assert (
        FakeModel(lambda sentence: GERMAN.get(sentence, sentence)).translate(text).text == expected
    )


def test_a_word_that_alone_means_something_else_is_found_by_leaving_it_out():
    table = {"We left the house": "Das Haus verließen wir", "left": "Links"}
    model = FakeModel({**table, "We the house": "Wir das Haus"}.get)
    result = model.translate("We <b>left</b> the house", format="html")
    assert (result.text, codes(result)) == ("Das Haus <b>verließen</b> wir", [])


def test_the_sentence_keeps_its_spans_while_a_phrase_is_left_out():
    table = {
        "Read this and X1 for more news.": "Weitere Neuigkeiten stehen hier und X1.",
        "Read this and X1 for news.": "Neuigkeiten stehen hier und X1.",
        "more": "mehr",
    }
    page = "Read this and {url} for <b>more</b> news."
    result = FakeModel(table.get).translate(page, format="html")
    assert result.text == "<b>Weitere</b> Neuigkeiten stehen hier und {url}."


def test_a_guessed_place_is_reported():
    model = FakeModel(lambda sentence: "Der große Hund" if "dog" in sentence else "xyz")
    result = model.translate("The <b>big</b> dog", format="html")
    assert (result.text, codes(result)) == ("Der <b>große</b> Hund", ["tag_position"])


@pytest.mark.parametrize(
    "page",
    [
        "<!doctype html><title>@</title><p class=a>@<br>@</p>\r\n<ul><li>@<li>@</ul>",
        "<p>@ <b>@. @</b> @.</p>",
        "@ <code>make <b>all</b></code> @ <kbd>ctrl</kbd>",
        "<script>if (a<b) say('<p>hello')</script><style>p { color: red }</style>@",
        "@ <span translate=NO>the <span>big</span> apple</span> @",
        '<p class="a notranslate">the apple<p>@',
        "<p>@ <!-- a note -->@<i class=icon></i> @ <img alt='a cat'> @<sup>1</sup></p>",
        "<pre>make\n  test</pre>@<textarea>hello</textarea>",
        "<b>@ <i>@</b> @</i> @</u> @",
        "@ &lt;b&gt; @ &amp;lt; @ &unknown; @",
        "@ <a href='never ends",
    ],
)
def test_only_text_changes(page):
    assert shouted(page.replace("@", "Go on")) == page.replace("@", "GO ON")


def test_model_output_cannot_become_markup():
    model = FakeModel(lambda _: "<script>alert(1)</script> &amp;")
    expected = "<p>&lt;script&gt;alert(1)&lt;/script&gt; &amp;amp;</p>"
    assert model.translate("<p>Hello</p>", format="html").text == expected


def test_the_model_reads_characters_and_not_references():
    model = FakeModel(shouting)
    model.translate("It&#39;s a caf&eacute; &quot;here&quot;", format="html")
    assert model.seen == ['It\'s a café "here"']


def test_nesting_has_a_limit_that_omitted_end_tags_do_not_reach():
    assert shouted("<b>" * 256 + "go") == "<b>" * 256 + "GO"
    with pytest.raises(TooLarge, match="256"):
        shouted("<b>" * 257 + "go")
    for unit in ("<p>go", "<li>go", "<tr><td>go"):
        assert shouted(unit * 300) == unit.replace("go", "GO") * 300


def test_xml_is_split_by_its_own_structure():
    model = FakeModel(shouting)
    page = "<?xml v?><doc><title>One</title> <p>Say <x>no</x> to <ph/> and <k>me</k></p></doc>"
    result = model.translate(page, format="xml", ignore_tags=frozenset({"k"}))
    assert model.seen == ["One", "Say no to X1 and X2", "no"]
    assert result.text == (
        "<?xml v?><doc><title>ONE</title> <p>SAY <x>NO</x> TO <ph/> AND <k>me</k></p></doc>"
    )
