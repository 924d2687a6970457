"""Runs that are not what they seem: hidden words, drop caps and the endings of ordinals."""

import pytest

from ct2serve.formats.office import package
from support.office_reading import census, paragraphs, parts, translated, tree, units
from support.office_samples import bare_docx, field, odf_file, run

HIDDEN, RAISED = "<w:vanish/>", '<w:vertAlign w:val="superscript"/>'
FRAME = '<w:pPr><w:framePr w:dropCap="drop" w:lines="3"/></w:pPr>'


def translated_body(data, translations):
    xml = translated(data, ".docx", lambda text: translations.get(text, text))
    return parts(xml)["word/document.xml"]


def texts_with(xml, name):
    runs = tree(xml).iter("{*}r")
    return [
        each.findtext("{*}t") for each in runs if each.find(f"{{*}}rPr/{{*}}{name}") is not None
    ]


def test_hidden_words_are_translated_apart_from_the_visible_sentence():
    hidden = run("ask the ", HIDDEN) + run("manager", HIDDEN + "<w:b/>") + run(" first ", HIDDEN)
    data = bare_docx(run("The meeting starts ") + hidden + run("at nine in the morning."))
    xml = translated_body(
        data,
        {
            "The meeting starts at nine in the morning.": "Die Sitzung beginnt um neun Uhr.",
            "ask the manager first": "erst den Manager fragen",
        },
    )
    assert "".join(texts_with(xml, "vanish")) == "erst den Manager fragen "
    shown = (t.text for t in tree(xml).iter("{*}t") if t.find("..//{*}vanish") is None)
    assert "".join(shown) == "Die Sitzung beginnt um neun Uhr."


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (run("A note. ", HIDDEN) + run("It works."), ["It works.", "A note."]),
        (run("All is ", HIDDEN) + run("hidden", HIDDEN + "<w:b/>"), ["All is [1 hidden]"]),
        (run("All of it is ") + run("shown", '<w:vanish w:val="0"/>'), ["All of it is [1 shown]"]),
        (run("It ") + field("DATE", run("May 5", HIDDEN)) + run("works"), ["It {1 mark}works"]),
    ],
)
def test_units_of_a_paragraph_with_hidden_words(paragraph, expected):
    assert units(bare_docx(paragraph), ".docx") == expected


def test_hidden_words_in_an_opendocument_text():
    data = odf_file(
        '<text:p>It starts <text:span text:style-name="T1">ask first </text:span>at nine.</text:p>',
        '<style:style style:name="T1" style:family="text">'
        '<style:text-properties text:display="none"/></style:style>',
    )
    assert units(data, ".odt") == ["It starts {1 mark}at nine.", "ask first"]
    xml = parts(translated(data, ".odt"))["content.xml"]
    assert b'IT STARTS <text:span text:style-name="T1">ASK FIRST </text:span>AT NINE.' in xml


@pytest.mark.parametrize(
    ("cap", "rest", "translation", "expected"),
    [
        ("T", "he old man walked.", "Der alte Mann ging.", ["D", "er alte Mann ging."]),
        ("A", " man walked.", "Ein Mann ging.", ["E", "in Mann ging."]),
        ("“W", "e walked.”", "„Man ging.“", ["„M", "an ging.“"]),
        ("Once", " he walked.", "Einst ging er.", ["Einst", "ging er."]),
    ],
)
def test_a_framed_drop_cap_is_the_first_letter_of_the_translation(cap, rest, translation, expected):
    data = bare_docx(FRAME + run(cap, '<w:sz w:val="72"/>'), run(rest))
    assert units(data, ".docx") == [cap + rest]
    xml = translated_body(data, {cap + rest: translation})
    assert paragraphs(xml) == expected
    assert texts_with(xml, "sz") == expected[:1]


def test_a_drop_cap_waits_across_a_bookmark_and_the_chunks_of_the_file(monkeypatch):
    monkeypatch.setattr(package, "CHUNK", 64)
    cap, mark = f"<w:p>{FRAME}{run('T')}</w:p>", '<w:bookmarkStart w:id="1"/>'
    data = bare_docx(body=f"{cap}{mark}<w:p>{run('he end.')}</w:p>{cap}")
    xml = translated_body(data, {"The end.": "Das Ende."})
    assert paragraphs(xml) == ["D", "as Ende.", "T"]
    assert census(xml) == census(parts(data)["word/document.xml"])
    assert tree(xml)[0][1].tag.endswith("bookmarkStart")


@pytest.mark.parametrize(
    ("translation", "raised"),
    [("Der Laden öffnet am 3. Mai.", []), ("Le magasin ouvre le 3e jour de mai.", ["e"])],
)
def test_an_ordinal_is_read_whole_and_its_number_is_not_raised(translation, raised):
    data = bare_docx(run("The shop opens on the 3") + run("rd", RAISED) + run(" of May."))
    xml = translated_body(data, {"The shop opens on the 3rd of May.": translation})
    assert paragraphs(xml) == [translation]
    assert texts_with(xml, "vertAlign") == raised
