"""`--field` and `--skip` choose a document's paragraphs by style, and a slide's texts by kind."""

import io

import docx
import pytest

from ct2serve.formats.document import RecordOptions
from support.office_reading import parts, translated, tree, units
from support.office_samples import SAMPLES, odf_file, saved


def word_file():
    document = docx.Document()
    document.add_heading("The old house")
    document.add_paragraph("The dog sleeps.")
    document.add_paragraph("Bath", "Intense Quote")
    return saved(document)


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"skip": ["Intense Quote"]}, ["The old house", "The dog sleeps."]),
        ({"skip": ["IntenseQuote", "Normal"]}, ["The old house"]),
        ({"fields": ["Heading *"]}, ["The old house"]),
    ],
)
def test_a_word_style_has_a_name_and_an_id(selection, expected):
    assert units(word_file(), ".docx", records=RecordOptions(**selection)) == expected


def test_a_skipped_paragraph_stays_in_its_language():
    data = translated(word_file(), ".docx", records=RecordOptions(skip=["intense quote"]))
    texts = [each.text for each in docx.Document(io.BytesIO(data)).paragraphs]
    assert texts == ["THE OLD HOUSE", "THE DOG SLEEPS.", "Bath"]
    (mark,) = tree(parts(data)["word/document.xml"]).iter("{*}lang")
    assert (mark.getparent().getnext().text, mark.values()) == ("Bath", ["en-US"])


@pytest.mark.parametrize("name", ["Text body", "Text_20_body"])
def test_an_automatic_style_stands_for_the_named_one_behind_it(name):
    data = odf_file(
        '<text:p text:style-name="P1">Bath</text:p><text:p>The dog sleeps.</text:p>',
        '<style:style style:name="P1" style:family="paragraph" '
        'style:parent-style-name="Text_20_body"/>',
        '<style:style style:name="Text_20_body" style:display-name="Text body" '
        'style:family="paragraph"/>',
    )
    assert units(data, ".odt", records=RecordOptions(skip=[name])) == ["The dog sleeps."]


@pytest.mark.parametrize(
    ("suffix", "name", "expected"),
    [
        (".pptx", "title", ["The old house"]),
        (".pptx", "Title 1", ["The old house"]),
        (".pptx", "body", ["The dog eats the [1 red bread] in the [2@ garden]."]),
        (".pptx", "table", ["Small table"]),
        (".pptx", "chart", ["Animals seen", "Dogs", "Cats"]),
        (".pptx", "notes", ["Speak slowly here."]),
        (".odp", "notes", ["Speak slowly here."]),
        (".odp", "shape", ["The dog eats the [1 red bread] in the garden."]),
    ],
)
def test_the_texts_of_a_slide(suffix, name, expected):
    assert units(SAMPLES[suffix](), suffix, records=RecordOptions([name])) == expected
