"""Whole documents of each zipped format, judged by lxml and by the format's usual library."""

import io
import re
import zipfile

import docx
import openpyxl
import pptx
import pytest
from lxml import etree
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from ct2serve.formats.office import editor
from support.office_reading import (
    backwards,
    census,
    paragraphs,
    parts,
    read,
    translated,
    tree,
    written,
    zipped,
)
from support.office_samples import SAMPLES, bare_docx, book_file, run, saved
from support.text_files import sketch

SENTENCE = "The dog eats the [1 red bread] in the garden."
CHAPTER = "book/chapter 1.xhtml"


@pytest.fixture(scope="module")
def samples():
    return {suffix: make() for suffix, make in SAMPLES.items()}


def without_language(xml):
    """The canonical XML of a part, less all that declares a language."""
    root = tree(xml)
    for element in root.iter("{*}*"):
        for name in list(element.attrib):
            if re.search("lang$|language$|country$", name):
                del element.attrib[name]
    etree.strip_elements(root, "{*}lang", "{*}language", "{*}default-style", with_tail=False)
    for element in list(root.iter("{*}rPr")):
        if not len(element) and not element.attrib:
            element.getparent().remove(element)
    return etree.tostring(root, method="c14n", exclusive=True)


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_model_that_copies_changes_only_the_language(samples, suffix):
    before, after = parts(samples[suffix]), parts(translated(samples[suffix], suffix, str))
    assert before.keys() == after.keys()
    changed = [name for name in before if before[name] != after[name]]
    assert changed
    for name in changed:
        assert without_language(after[name]) == without_language(before[name]), name


@pytest.mark.parametrize("suffix", SAMPLES)
def test_nothing_is_lost_when_every_word_moves(samples, suffix):
    before, after = parts(samples[suffix]), parts(translated(samples[suffix], suffix, backwards))
    for name in before:
        if re.search(r"\.png$|theme|\.rels$|embeddings|Content_Types|manifest|Layout", name):
            assert after[name] == before[name], name
        elif after[name] != before[name] and name != "xl/styles.xml":  # which gains some that wrap
            assert census(after[name]) == census(before[name]), name
            for old, new in zip(paragraphs(before[name]), paragraphs(after[name]), strict=True):
                assert sorted(re.findall(r"\w", new.upper())) == sorted(
                    re.findall(r"\w", old.upper())
                )


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (
            ".docx",
            {
                "The old house": "paragraph 1",
                "Small table": "paragraph 3",
                "Words in a box": "paragraph 9",
                "The cat sleeps.": "paragraph 8",
                "Our header": "a header",
                "Page {1 word} here": "a footer",
                "Check this word.": "comment 1",
                "A short note.": "footnote 1",
            },
        ),
        (
            ".pptx",
            {
                "The old house": "slide 1",
                "Speak slowly here.": "the notes of slide 1",
                "Small table": "slide 2",
                "Animals seen": "slide 2",
                "Dogs": "slide 2",
            },
        ),
        (
            ".xlsx",
            {
                "Red bread": "sheet 'Orders', cell A2",
                "The [1 old] house": "sheet 'Orders', cell A7",
                "Second line": "sheet 'Orders', cell A8",
                "Check this word.": "sheet 'Orders', cell A2",
                "Page {1 word} of the list": "sheet 'Orders', header or footer",
                "All prices": "sheet 'Orders'",
            },
        ),
        (
            ".odt",
            {
                SENTENCE: "paragraph 2",
                "A short note.": "paragraph 3",
                "Check this word.": "paragraph 4",
                "Small table": "paragraph 5",
                "Our header": "a header, footer or master page",
            },
        ),
        (".odp", {SENTENCE: "slide 1", "Speak slowly here.": "slide 1"}),
    ],
)
def test_every_kind_of_text_is_a_unit_that_knows_its_place(samples, suffix, expected):
    found = {sketch(unit.content): unit.location for unit in read(samples[suffix], suffix).units}
    assert {text: found.get(text) for text in expected} == expected
    assert not re.search("Click to|make test|Ann|42", " ".join(found))


def test_each_chapter_of_a_book_is_a_unit_that_knows_its_place(samples):
    title, chapter, contents = read(samples[".epub"], ".epub").units
    assert (title.text, title.location) == ("A small book", "the book's title and description")
    assert (chapter.format, chapter.location) == ("xhtml", "'chapter 1.xhtml'")
    assert (contents.text, contents.location) == ("First chapter", "'toc.ncx'")


def test_a_character_that_xml_cannot_hold_is_not_written_into_a_chapter():
    book = translated(book_file("<p>Hello</p>"), ".epub", lambda _: "Hal\ufffelo")
    assert [each.text for each in tree(parts(book)[CHAPTER]).iter("{*}p")] == ["Hallo"]


def test_the_warnings_of_a_workbook_are_bounded(monkeypatch):
    monkeypatch.setattr(editor, "_MOST_WARNINGS", 2)
    book = openpyxl.Workbook()
    book.active.append(["paid", "Paid", "PAID", '=COUNTIF(A1:C1, "paid")'])
    assert len(read(saved(book), ".xlsx").warnings) == 2


def test_formatting_counts_towards_the_limit():
    paragraph = run("A ") + run("red", "<w:b/>") + run(" car")
    assert read(bare_docx(paragraph), ".docx").characters == len("A red car") + 12


def test_only_the_text_of_a_chapter_counts_towards_the_limit():
    book = book_file('<p class="a-long-name">The old house stands.</p>' * 100)
    assert 2100 < read(book, ".epub", max_characters=2200).characters < 2200


@pytest.mark.parametrize(
    ("suffix", "target", "part", "path", "expected"),
    [
        (".docx", "de", "word/styles.xml", "w:docDefaults//w:lang/@w:val", "de-DE"),
        (".docx", "zh-Hant", "word/styles.xml", "w:docDefaults//w:lang/@w:eastAsia", "zh-TW"),
        (".docx", "sr-Latn", "word/styles.xml", "w:docDefaults//w:lang/@w:val", "sr-Latn-RS"),
        (".docx", "ar", "word/styles.xml", "w:docDefaults//w:lang/@w:bidi", "ar-EG"),
        (".docx", "tgt-1", "word/styles.xml", "w:docDefaults//w:lang/@w:val", "en-US"),
        (".pptx", "de-AT", "ppt/slides/slide1.xml", "//a:r/a:rPr/@lang", "de-AT"),
        (".pptx", "de", "ppt/presentation.xml", "//a:defPPr/a:defRPr/@lang", "de-DE"),
        (".pptx", "he", "ppt/slides/slide1.xml", "//a:pPr/@rtl", "1"),
        (".xlsx", "de", "docProps/core.xml", "*[local-name()='language']/text()", "de"),
        (".odt", "pt-PT", "styles.xml", "//style:default-style/*/@*[name()='fo:country']", "PT"),
        (".odp", "de", "styles.xml", "//style:default-style/*/@*[name()='fo:language']", "de"),
        (".epub", "de", "book/content.opf", "//*[local-name()='language']/text()", "de"),
        (".epub", "de", CHAPTER, "@lang | @xml:lang", "de"),
        (".epub", "ar", CHAPTER, "@dir", "rtl"),
    ],
)
def test_the_language_is_declared(samples, suffix, target, part, path, expected):
    root = tree(parts(translated(samples[suffix], suffix, target=target))[part])
    prefixes = {prefix: uri for prefix, uri in root.nsmap.items() if prefix}
    assert set(root.xpath(path, namespaces=prefixes)) == {expected}


def test_a_word_file_without_styles_declares_language_and_direction_in_its_runs():
    xml = parts(translated(bare_docx(run("Hello", "<w:b/>")), ".docx", target="he"))
    assert (
        '<w:p><w:pPr><w:bidi/></w:pPr><w:r><w:rPr><w:b/><w:rtl/><w:lang w:val="he-IL" '
        in xml["word/document.xml"].decode()
    )


def test_python_docx_reads_the_result(samples):
    document = docx.Document(io.BytesIO(translated(samples[".docx"], ".docx", backwards)))
    assert [(r.text, r.bold) for r in document.paragraphs[1].runs if r.text] == [
        ("GARDEN THE IN ", None),
        ("BREAD RED", True),
        (" THE EATS DOG THE.", None),
    ]
    assert [comment.text for comment in document.comments] == ["WORD THIS CHECK."]
    assert len(document.inline_shapes) == 1


def test_a_title_that_the_text_shows_is_translated_with_it():
    document = docx.Document()
    document.core_properties.title = document.core_properties.subject = "The old house"
    contents = parts(saved(document))
    control = (
        '<w:p><w:sdt><w:sdtPr><w:dataBinding w:xpath="/ns1:coreProperties[1]/ns0:title[1]"/>'
        f"</w:sdtPr><w:sdtContent>{run('The old house')}</w:sdtContent></w:sdt></w:p><w:sectPr"
    )
    name = "word/document.xml"
    contents[name] = contents[name].replace(b"<w:sectPr", control.encode())
    properties = docx.Document(io.BytesIO(translated(zipped(contents), ".docx"))).core_properties
    assert (properties.title, properties.subject) == ("THE OLD HOUSE", "The old house")


def test_the_words_of_a_list_s_numbering_are_translated(samples):
    contents, name = parts(samples[".docx"]), "word/numbering.xml"
    contents[name] = contents[name].replace(b'"%1."', b'"Chapter %1.%2"', 1)
    assert b'"%1.%2 CHAPTER"' in parts(translated(zipped(contents), ".docx", backwards))[name]


def test_the_workbook_inside_a_chart_is_reported(samples):
    ((notice, location, _),) = read(samples[".pptx"], ".pptx").warnings
    assert (location, notice.code) == ("slide 2", "left_untranslated")
    assert ".xlsx' was not translated" in notice.message


def test_python_pptx_reads_the_result(samples):
    first, second = pptx.Presentation(
        io.BytesIO(translated(samples[".pptx"], ".pptx", backwards))
    ).slides
    runs = first.placeholders[1].text_frame.paragraphs[0].runs
    assert [r.text for r in runs if r.font.bold] == ["BREAD RED"]
    assert [r.text for r in runs if r.hyperlink.address] == ["GARDEN"]
    assert first.notes_slide.notes_text_frame.text == "HERE SLOWLY SPEAK."
    plot = second.shapes[2].chart.plots[0]
    assert (list(plot.categories), plot.series[0].values) == (["DOGS", "CATS"], (3, 4))


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def test_a_workbook_keeps_what_its_formulas_need(samples):
    sheet = sheet_of(translated(samples[".xlsx"], ".xlsx"))
    assert [row[:3] for row in sheet.values][:5] == [
        ("ITEM", "STATE", "Price"),
        ("RED BREAD", "Paid", 3),
        ("GREEN TEA", "OPEN", 4.5),
        (None, None, None),
        ('=COUNTIF(B2:B3,"paid")', "=SUM(Orders[Price])", None),
    ]
    assert sheet.tables["Orders"].column_names == ["ITEM", "STATE", "Price"]
    assert (sheet.title, sheet["A8"].value) == ("Orders", "FIRST LINE\nSECOND LINE")
    assert sheet.oddFooter.center.text == "PAGE &P OF THE LIST"


@pytest.mark.parametrize("translation", ["=1+1", "42", "TRUE", "@home", "a & <b>"])
def test_a_cell_that_was_text_stays_text(samples, translation):
    document = read(samples[".xlsx"], ".xlsx")
    sheet = sheet_of(written(document, [translation] * len(document.units)))
    for cell in sheet["A2"], sheet["A6"]:
        assert (cell.value, cell.data_type) == (translation, "s")


def test_headings_with_one_translation_stay_distinct_and_match_their_table():
    book = openpyxl.Workbook()
    for row in (["Cost", "Costs", "Two\nlines"], [1, 2, 3]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Costs", ref="A1:C2"))
    sheet = sheet_of(translated(saved(book), ".xlsx", lambda _: "Kosten"))
    assert next(sheet.values) == ("Kosten", "Kosten (Costs)", "Kosten\nKosten")
    names = [name.replace("_x000a_", "\n") for name in sheet.tables["Costs"].column_names]
    assert tuple(names) == next(sheet.values)


def test_choices_of_a_list_stay_and_its_prompt_is_translated_if_it_fits():
    book = openpyxl.Workbook()
    book.active.append(["Large", "Huge"])
    choices = DataValidation("list", '"Small, Large"', prompt="Pick one", promptTitle="Size " * 6)
    choices.add("A1")
    book.active.add_data_validation(choices)
    sheet = sheet_of(translated(saved(book), ".xlsx", lambda text: text.upper() + " NOW"))
    assert next(sheet.values) == ("Large", "HUGE NOW")
    (choices,) = sheet.data_validations.dataValidation
    assert (choices.prompt, choices.promptTitle) == ("PICK ONE NOW", "Size " * 6)


@pytest.mark.parametrize("suffix", [".odt", ".epub"])
def test_the_media_type_comes_first_and_is_not_compressed(samples, suffix):
    with zipfile.ZipFile(io.BytesIO(translated(samples[suffix], suffix))) as package:
        first = package.infolist()[0]
    assert (first.filename, first.compress_type, first.extra) == ("mimetype", 0, b"")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "xhtml11.dtd">',
        '<!DOCTYPE html [<!ENTITY eacute "&#233;">]>',
        "",
    ],
)
def test_a_chapter_may_name_its_characters_in_any_encoding(doctype, encoding):
    book = book_file('<p title="Caf&eacute;">The caf&eacute; is naïve.</p>', doctype, encoding)
    (paragraph,) = tree(parts(translated(book, ".epub"))[CHAPTER]).iter("{*}p")
    assert (paragraph.text, paragraph.get("title")) == ("THE CAFÉ IS NAÏVE.", "CAFÉ")


@pytest.mark.parametrize("suffix", SAMPLES)
def test_parts_with_a_byte_order_mark_and_crlf_give_the_same_units(samples, suffix):
    contents = parts(samples[suffix])
    for name, content in contents.items():
        if content.startswith(b"<"):
            contents[name] = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    assert read(zipped(contents), suffix).units == read(samples[suffix], suffix).units
