"""Tags that hold no phrase: the marks of notes, the endings of ordinals, and drop caps."""

import pytest

from ct2serve.text.unit import Code, Pair, Role, Unit
from support.fake_model import FakeModel, codes

TRANSLATIONS = {
    "The war ended in 1945 and we left.": "1945 endete der Krieg und wir gingen.",
    "It opens on the 3rd of May.": "Es öffnet am 3. Mai.",
    "It is our 21st year.": "C'est notre 21e année.",
    "He came 3rd today.": "Er wurde Dritter heute.",
    "Winter came early.": "Der Winter kam früh.",
    "“Winter came early.”": "„Der Winter kam früh.“",
    "A man came.": "Ein Mann kam.",
    "Portable Document here": "Hier Portable Document",
    "Press the red button": "Den roten Button drücken",
    "red button": "roter Knopf",
    "21st year": "21e année",
    "21st": "21e",
}


def model():
    return FakeModel(lambda sentence: TRANSLATIONS.get(sentence, sentence))


def translated(text, format="html", **options):
    result = model().translate(text, format, **options)
    assert codes(result) == []
    return result.text


@pytest.mark.parametrize(
    "note",
    [
        '<a href="#n3">3</a>',
        "<a href=#n>[12]</a>",
        "<a href=#n>*</a>",
        "<a href=#a>1</a>,<a href=#b>2</a>",
        "<a href=#n><b>3</b></a>",
        '<a href="#the-third-note" class="footnote" id="back-from-it"><sup>[3]</sup></a>',
        "<sup><a href=#n>[a]</a></sup>",
        "<sup>3</sup>",
        "<span class=fn>3</span>",
    ],
)
def test_the_mark_of_a_note_follows_its_word_unseen(note):
    expected = f"1945{note} endete der Krieg und wir gingen."
    assert translated(f"The war ended in 1945{note} and we left.") == expected


def test_a_note_after_a_full_stop_does_not_hide_the_end_of_its_sentence():
    note = "<a href=#n>3</a>"
    expected = f"Ein Mann kam.{note} Der Winter kam früh."
    assert translated(f"A man came.{note} Winter came early.") == expected


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("See page <a href=#p>3</a> now.", "See page 3 now."),
        ("It plays MP<b>3</b> files.", "It plays MP3 files."),
        ("It costs $<b>5</b> now.", "It costs $5 now."),
        ("Use version 1.<a href=#v>5</a> now.", "Use version 1.5 now."),
        ("It has 10<sup>6</sup> cells.", "It has 10 X1 cells."),
        ("Raise 2<sup>e</sup> now.", "Raise 2 X1 now."),
    ],
)
def test_other_numbers_in_elements_are_no_notes(page, read):
    fake = model()
    fake.translate(page, "html")
    assert fake.seen[0] == read


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("It opens on the 3<sup>rd</sup> of May.", "Es öffnet am 3<sup></sup>. Mai."),
        ("It is our 21<sup>st</sup> year.", "C'est notre 21<sup>e</sup> année."),
        ("It is our <b>21<sup>st</sup> year</b>.", "C'est notre <b>21<sup>e</sup> année</b>."),
        ("It is our <b>21</b><sup>st</sup> year.", "C'est notre <b>21e</b><sup></sup> année."),
        ("He came 3<sup>rd</sup> today.", "Er wurde Dritter<sup></sup> heute."),
    ],
)
@pytest.mark.parametrize("format", ["html", "xml", "text"])
def test_an_ordinal_is_read_whole_and_only_an_ending_is_raised(page, expected, format):
    assert translated(page, format) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<span>W</span>inter came early.", "<span>D</span>er Winter kam früh."),
        ("<i><b>W</b></i>inter came early.", "<i><b>D</b></i>er Winter kam früh."),
        ("<b>“W</b>inter came early.”", "<b>„D</b>er Winter kam früh.“"),
        ("“<b>W</b>inter came early.”", "„<b>D</b>er Winter kam früh.“"),
        ("<b>W</b><i>inter came early.</i>", "<b>D</b><i>er Winter kam früh.</i>"),
        ("<span class=drop-cap>A</span> man came.", "<span class=drop-cap>E</span>in Mann kam."),
        ("<b>P</b>ortable <b>D</b>ocument here", "Hier <b>P</b>ortable <b>D</b>ocument"),
    ],
)
def test_a_drop_cap_is_the_first_letter_of_the_translation(page, expected):
    assert translated(page) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ((Pair("W"), "inter came early."), (Pair("D"), "er Winter kam früh.")),
        (("It is our 21", Pair("st"), " year."), ("C'est notre 21", Pair("e"), " année.")),
        (("It opens on the 3", Pair("rd"), " of May."), ("Es öffnet am 3", Pair(""), ". Mai.")),
        *(
            (
                ("The war ended in 1945", note, " and we left."),
                ("1945", note, " endete der Krieg und wir gingen."),
            )
            for note in (Pair("3", is_link=True), Pair("[12]"), Code(Role.NOTE))
        ),
    ],
)
def test_the_pairs_of_a_document_follow_the_same_rules(content, expected):
    result = model().translate_unit(Unit(content))
    assert (result.content, codes(result)) == (expected, [])


@pytest.mark.parametrize("ends", [('<x id="1"></x>', '<x id="2"></x>'), ("<x/>", "<x/>")])
def test_a_phrase_stays_between_two_empty_elements_that_are_ignored(ends):
    page, expected = "Press the {}red button{}", "Den {}roten Button{} drücken"
    ignored = frozenset({"x"})
    assert translated(page.format(*ends), "xml", ignore_tags=ignored) == expected.format(*ends)


def test_an_ignored_empty_element_with_no_partner_is_a_word():
    fake = model()
    fake.translate('Open "<x></x>" with <x></x>MB free.', "xml", ignore_tags=frozenset({"x"}))
    assert fake.seen == ["Open X1 with X2 MB free."]
