"""Code, citations and other languages in a document are kept, and ordinary prose is not."""

import io

import docx
import pptx
import pytest
from pptx.enum.lang import MSO_LANGUAGE_ID
from pptx.util import Cm

from ct2serve.bundle.errors import Unavailable
from ct2serve.text.prose import runs
from support.office_reading import paragraphs, parts, read, translated, tree, units
from support.office_samples import bare_docx, field, odf_file, run, saved, styled_docx

COURIER = '<w:rFonts w:ascii="Courier New"/>'
FRENCH = '<w:lang w:val="fr-FR"/>'
PROSE = "The dog sleeps in the garden behind the old house."
QUOTE = "Le chien dort dans le jardin."
BOOK = "Baker, A. (2020). The old house."


def style(name, properties="", based_on="", kind="paragraph"):
    return (
        f'<w:style w:type="{kind}" w:styleId="{name.replace(" ", "")}"><w:name w:val="{name}"/>'
        f'<w:basedOn w:val="{based_on}"/><w:rPr>{properties}</w:rPr></w:style>'
    )


def in_style(key, content):
    return f'<w:pPr><w:pStyle w:val="{key}"/></w:pPr>{content}'


def word_units(*paragraphs, styles="", **options):
    """The units that follow a first paragraph of prose."""
    return units(styled_docx(run(PROSE), *paragraphs, styles=styles), ".docx", **options)[1:]


def body(data):
    return parts(data)["word/document.xml"]


def test_paragraphs_in_a_code_style_come_back_as_they_were():
    lines = ["git clone the-project", "make install", "for name in names:", "    print(name)"]
    document = docx.Document()
    document.styles.add_style("Source Code", docx.enum.style.WD_STYLE_TYPE.PARAGRAPH)
    document.add_paragraph("Run these commands:")
    for line in lines:
        document.add_paragraph(line, "Source Code")
    result = docx.Document(io.BytesIO(translated(saved(document), ".docx")))
    assert [each.text for each in result.paragraphs] == ["RUN THESE COMMANDS:", *lines]
    assert units(saved(document), ".docx")[1:] == [f"`{line.strip()}`" for line in lines]


def test_code_in_a_sentence_is_one_of_its_words():
    code = '<w:rStyle w:val="HTMLCode"/>'
    sentence = run("Type ") + run("make ", code) + run("clean ", code + "<w:b/>") + run("and then")
    data = styled_docx(sentence + run(" exit", code) + run("."), styles=style("HTML Code"))
    assert units(data, ".docx") == ["Type {1 word} and then {2 word}."]
    assert paragraphs(body(translated(data, ".docx"))) == ["TYPE make clean AND THEN exit."]


@pytest.mark.parametrize(
    ("name", "is_kept"),
    [
        *((name, True) for name in ("Code", "code-block", "Code Sample 2", "Verbatim Char")),
        *((name, True) for name in ("Bibliography", "EndNote Bibliography", "Bibliography 1")),
        *((name, False) for name in ("Postal Code", "Code of Conduct", "Verbatim", "Source")),
        *((name, False) for name in ("Bibliography Heading", "EndNote Bibliography Title")),
        ("HTML Preformatted", False),  # its font is Times here, as in much pasted prose
    ],
)
def test_names_of_styles(name, is_kept):
    styles = style(name, '<w:rFonts w:ascii="Times"/>')
    found = word_units(in_style(name.replace(" ", ""), run("Some words")), styles=styles)
    assert found == ["`Some words`" if is_kept else "Some words"]


def test_styles_inherit_but_a_caption_is_prose():
    styles = style("Code") + style("Shell", "", "Code") + style("Code Caption", "", "Shell")
    styles += style("Screen", COURIER) + style("Output", "", "Screen") + style("Loop", "", "Loop")
    named = {"Shell": "ls", "CodeCaption": "A listing", "Output": "no files", "Loop": "Again"}
    found = word_units(*(in_style(key, run(text)) for key, text in named.items()), styles=styles)
    assert found == ["`ls`", "A listing", "`no files`", "Again"]


@pytest.mark.parametrize(
    ("font", "text", "is_kept"),
    [
        *((f, "make install", True) for f in ("Consolas", "DejaVu Sans Mono", "Lucida Console")),
        *((f, "Dear all", False) for f in ("Monotype Corsiva", "American Typewriter", "MS Gothic")),
        ("Courier New", "犬が寝ている。", False),  # such letters are set in another font
    ],
)
def test_fonts(font, text, is_kept):
    found = word_units(run(text, f'<w:rFonts w:ascii="{font}"/>'))
    assert found == [f"`{text}`" if is_kept else text]


@pytest.mark.parametrize("heading", [COURIER, ""], ids=["wholly", "but for its heading"])
def test_a_document_that_is_typed_in_courier_is_translated(heading):
    data = styled_docx(run("A letter", heading), run(PROSE, COURIER), run("Yours, Ann", COURIER))
    assert units(data, ".docx") == ["A letter", PROSE, "Yours, Ann"]


def test_a_handout_may_be_mostly_code():
    data = styled_docx(run("Try this"), run("for name in sorted(names): print(name)", COURIER))
    assert units(data, ".docx") == ["Try this", "`for name in sorted(names): print(name)`"]
    assert not read(data, ".docx").warnings


def test_a_sentence_that_is_kept_for_its_font_gets_a_warning():
    data = styled_docx(run(PROSE), run("We will be there at nine.", COURIER))
    ((notice, location, _),) = read(data, ".docx").warnings
    assert (notice.code, location) == ("left_untranslated", "paragraph 2")
    assert "'We will be there at nine.'" in notice.message and "fixed-width" in notice.message


@pytest.mark.parametrize(
    "instruction",
    [
        ' ADDIN ZOTERO_BIBL {"uncited":[]} CSL_BIBLIOGRAPHY ',
        "ADDIN Mendeley Bibliography CSL_BIBLIOGRAPHY",
        " ADDIN EN.REFLIST ",
        r" BIBLIOGRAPHY \l 1033",
    ],
)
def test_a_bibliography_is_kept_to_the_end_of_its_field(instruction):
    opening, _, closing = field(instruction, "|").partition("|")
    second = run("Cook, B. ") + run("Red bread", "<w:i/>")
    found = word_units(opening + run(BOOK), second, closing, run("The end"))
    assert found == [f"`{BOOK}`", "`Cook, B. Red bread`", "The end"]


def test_a_bibliography_is_kept_to_the_end_of_its_content_control():
    heading = f"<w:p>{in_style('Heading1', run('Sources'))}</w:p>"
    control = (
        '<w:sdt><w:sdtPr><w:tag w:val="MENDELEY_BIBLIOGRAPHY"/></w:sdtPr>'
        f"<w:sdtContent>{heading}<w:p>{run(BOOK)}</w:p></w:sdtContent></w:sdt>"
    )
    data = bare_docx(body=f"{control}<w:p>{run('The end')}</w:p>")
    assert units(data, ".docx") == ["Sources", f"`{BOOK}`", "The end"]


@pytest.mark.parametrize(
    "citation",
    [
        field("ADDIN ZOTERO_ITEM CSL_CITATION {}", run("(Baker and Cook)")),
        field(" ADDIN EN.CITE &lt;EndNote/>", run("(Baker and Cook)")),
        f'<w:fldSimple w:instr="CITATION Bak20">{run("(Baker and Cook)")}</w:fldSimple>',
        '<w:sdt><w:sdtPr><w:tag w:val="MENDELEY_CITATION_v3_e30="/></w:sdtPr>'
        f"<w:sdtContent>{run('(Baker and Cook)')}</w:sdtContent></w:sdt>",
    ],
    ids=["Zotero", "EndNote", "Word", "Mendeley"],
)
def test_a_citation_is_kept_in_a_sentence_and_alone(citation):
    found = word_units(run("Dogs bark ") + citation + run("."), citation)
    assert found == ["Dogs bark {1 word}.", "`(Baker and Cook)`"]


def test_a_raised_citation_is_a_note_mark():
    raised = field("ADDIN EN.CITE", run("12", '<w:vertAlign w:val="superscript"/>'))
    assert word_units(run("Dogs") + raised + run(" bark.")) == ["Dogs{1 note} bark."]


def test_another_language_is_kept_with_a_warning_and_its_mark():
    inside = run("They have ") + run("joie ", FRENCH) + run("de vivre", FRENCH) + run(" here.")
    data = styled_docx(run(PROSE), run(QUOTE, FRENCH), inside, run("ls", COURIER))
    assert units(data, ".docx")[1:] == [f"`{QUOTE}`", "They have {1 word} here.", "`ls`"]
    warnings = read(data, ".docx").warnings
    assert [each.location for each in warnings] == ["paragraph 2", "paragraph 3"]
    assert "marked as French" in warnings[0].notice.message
    marked = {
        mark.getparent().getnext().text: mark.values()
        for mark in tree(body(translated(data, ".docx"))).iter("{*}lang")
    }
    assert marked == {QUOTE: ["fr-FR"], "joie de vivre": ["fr-FR"], "ls": ["en-GB"]}


@pytest.mark.parametrize("source", [None, "en"])
@pytest.mark.parametrize("text", ["The cat eats the bread.", "Conclusions", "Local conditions"])
def test_a_wrong_mark_of_language_keeps_nothing(text, source):
    assert word_units(run(text, FRENCH), source=source) == [text]


def test_the_true_mark_in_a_wrongly_marked_document_keeps_nothing():
    data = bare_docx(run(PROSE, FRENCH), run("The cat eats bread.", '<w:lang w:val="en-US"/>'))
    assert units(data, ".docx") == [PROSE, "The cat eats bread."]


def test_no_mark_is_trusted_without_the_language_identifier(monkeypatch):
    def unavailable(_):
        raise Unavailable("detection_unavailable", "No temporary folder.")

    monkeypatch.setattr(runs, "likelihoods", unavailable)
    assert word_units(run(QUOTE, FRENCH)) == [QUOTE]


def test_code_is_not_turned_right_to_left():
    data = styled_docx(run(PROSE), run("Type ") + run("ls -l", COURIER) + run(" now."))
    turned = tree(body(translated(data, ".docx", target="ar"))).iter("{*}rtl")
    assert [mark.getparent().getnext().text for mark in turned][1:] == ["TYPE ", " NOW."]


def test_code_and_another_language_on_a_slide():
    deck = pptx.Presentation()
    layout = deck.slide_layouts[1]
    level = pptx.oxml.parse_xml(
        f"<a:lvl2pPr {pptx.oxml.ns.nsdecls('a')}><a:defRPr>"
        '<a:latin typeface="Menlo"/></a:defRPr></a:lvl2pPr>'
    )
    layout.placeholders[1]._element.find(".//{*}lstStyle").append(level)
    slide = deck.slides.add_slide(layout)
    slide.placeholders[1].text = f"{PROSE}\nmake install\nType "
    _, inherits, sentence = slide.placeholders[1].text_frame.paragraphs
    inherits.level = 1
    (code := sentence.add_run()).text, code.font.name = "exit", "Consolas"
    box = slide.shapes.add_textbox(0, 0, Cm(20), Cm(2)).text_frame
    box.text = QUOTE
    box.paragraphs[0].runs[0].font.language_id = MSO_LANGUAGE_ID.FRENCH
    data = saved(deck)
    assert units(data, ".pptx") == [PROSE, "`make install`", "Type {1 word}", f"`{QUOTE}`"]
    xml = tree(parts(translated(data, ".pptx"))["ppt/slides/slide1.xml"])
    assert {each.text: each.getprevious().get("lang") for each in xml.iter("{*}t")} == {
        **dict.fromkeys((PROSE.upper(), "TYPE "), "de-DE"),
        **dict.fromkeys(("make install", "exit"), "en-US"),
        QUOTE: "fr-FR",
    }


def odf_style(name, family, properties="", parent=""):
    return (
        f'<style:style style:name="{name}" style:family="{family}" '
        f'style:parent-style-name="{parent}"><style:text-properties {properties}/></style:style>'
    )


def test_what_is_kept_in_an_opendocument_text():
    named = odf_style("Preformatted_20_Text", "paragraph", 'style:font-name="Liberation Mono"')
    automatic = odf_style("P1", "paragraph", parent="Preformatted_20_Text")
    automatic += odf_style("T1", "text", 'fo:language="fr" fo:country="FR"')
    start, end = (
        f'<text:reference-mark-{edge} text:name="ZOTERO_ITEM CSL_CITATION {{}} RND1"/>'
        for edge in ("start", "end")
    )
    data = odf_file(
        f'<text:p>{PROSE}</text:p><text:p text:style-name="P1">make <text:s/>install</text:p>'
        '<text:p>Type <text:span text:style-name="Source_20_Text">exit</text:span> now.</text:p>'
        f'<text:p><text:span text:style-name="T1">{QUOTE}</text:span></text:p>'
        f"<text:p>Dogs bark {start}(Baker and Cook){end}.</text:p>"
        f'<text:section text:name="ZOTERO_BIBL {{}} RND2"><text:p>{BOOK}</text:p></text:section>'
        "<text:bibliography><text:index-body><text:index-title><text:p>Sources</text:p>"
        "</text:index-title><text:p>Red bread</text:p></text:index-body></text:bibliography>"
        "<text:p>The end</text:p>",
        automatic,
        named,
    )
    assert units(data, ".odt")[1:] == [
        *("`make  install`", "Type {1 word} now.", f"`{QUOTE}`", "Dogs bark {1 word}."),
        *(f"`{BOOK}`", "Sources", "`Red bread`", "The end"),
    ]
    xml = parts(translated(data, ".odt"))["content.xml"]
    assert paragraphs(xml)[2:6] == [
        *("make install", "TYPE exit NOW.", QUOTE, "DOGS BARK (Baker and Cook)."),
    ]
    root = tree(xml)
    for text, language in ((QUOTE, "fr"), ("exit", "en")):
        of_text = f'//style:style[@style:name = //*[text() = "{text}"]/@text:style-name]'
        assert root.xpath(f"{of_text}/*/@fo:language", namespaces=root.nsmap) == [language]


def test_a_citation_that_came_from_word_is_kept_in_an_opendocument_text():
    start = '<f:fieldmark-start><f:param f:value="ADDIN EN.CITE"/></f:fieldmark-start>'
    content = f"Dogs {start}(Baker and Cook)<f:fieldmark-end/> bark."
    data = odf_file(f'<text:p xmlns:f="urn:field">{content}</text:p>')
    assert units(data, ".odt") == ["Dogs {1 mark}{2 word}{3 mark} bark."]
