"""Small documents of each zipped format, made with that format's usual Python library."""

import io
import itertools

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from odf import draw, office, presentation, style, table, text
from odf.opendocument import OpenDocumentPresentation, OpenDocumentText
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from support.office_reading import parts, zipped

_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_ODF = "urn:oasis:names:tc:opendocument:xmlns"


def saved(document):
    document.save(output := io.BytesIO())
    return output.getvalue()


def picture():
    Image.new("RGB", (40, 40), "red").save(output := io.BytesIO(), "PNG")
    return io.BytesIO(output.getvalue())


def run(words, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


def bare_docx(*paragraphs, body=None):
    """A Word file with one paragraph for each piece of XML, and no other part."""
    body = body or "".join(f"<w:p>{paragraph}</w:p>" for paragraph in paragraphs)
    document = f"<w:document {nsdecls('w', 'r', 'm')}><w:body>{body}</w:body></w:document>"
    schemas = "http://schemas.openxmlformats.org/package/2006"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/content-types"/>',
            "_rels/.rels": f'<Relationships xmlns="{schemas}/relationships"><Relationship Id="a" '
            f'Type="{_RELATIONSHIPS}/officeDocument" Target="word/document.xml"/></Relationships>',
            "word/document.xml": document,
        }
    )


def styled_docx(*paragraphs, styles=""):
    """As `bare_docx`, with these styles, and with Calibri and English as the defaults."""
    contents = parts(bare_docx(*paragraphs))
    defaults = '<w:rPr><w:rFonts w:ascii="Calibri"/><w:lang w:val="en-GB"/></w:rPr>'
    contents["word/styles.xml"] = (
        f"<w:styles {nsdecls('w')}><w:docDefaults><w:rPrDefault>{defaults}</w:rPrDefault>"
        f"</w:docDefaults>{styles}</w:styles>"
    )
    contents["word/_rels/document.xml.rels"] = contents["_rels/.rels"].replace(
        b'/officeDocument" Target="word/document', b'/styles" Target="styles'
    )
    return zipped(contents)


def odf_file(body, automatic="", named="", kind="text"):
    """An OpenDocument file in English. A presentation's slides are 28 cm wide and 21 cm high."""
    names = {name: name for name in ("office", "text", "style", "table", "presentation")}
    names |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
    prefixes = " ".join(f'xmlns:{prefix}="{_ODF}:{name}:1.0"' for prefix, name in names.items())
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    entries = {"/": media_type, "content.xml": "text/xml", "styles.xml": "text/xml"}
    return zipped(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": f'<m:manifest xmlns:m="{_ODF}:manifest:1.0">'
            + "".join(
                f'<m:file-entry m:full-path="{p}" m:media-type="{t}"/>' for p, t in entries.items()
            )
            + "</m:manifest>",
            "content.xml": f"<office:document-content {prefixes}><office:automatic-styles>"
            f"{automatic}</office:automatic-styles><office:body><office:{kind}>{body}"
            f"</office:{kind}></office:body></office:document-content>",
            "styles.xml": f"<office:document-styles {prefixes}><office:styles><style:default-style "
            f'style:family="{"paragraph" if kind == "text" else "graphic"}"><style:text-properties '
            f'fo:language="en" fo:country="GB"/></style:default-style>{named}</office:styles>'
            '<office:automatic-styles><style:page-layout style:name="Page">'
            '<style:page-layout-properties fo:page-width="28cm" fo:page-height="21cm"/>'
            "</style:page-layout></office:automatic-styles></office:document-styles>",
        }
    )


def bare_odt(paragraph, styles=""):
    prefixes = " ".join(f'xmlns:{p}="{_ODF}:{p}:1.0"' for p in ("office", "text", "style"))
    content = (
        f'<office:document-content {prefixes} xmlns:fo="{_ODF}:xsl-fo-compatible:1.0" '
        'xmlns:officeooo="http://openoffice.org/2009/office">'
        f"<office:automatic-styles>{styles}</office:automatic-styles><office:body><office:text>"
        f"<text:p>{paragraph}</text:p></office:text></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def word_file():
    document = docx.Document()
    document.add_heading("The old house")
    paragraph = document.add_paragraph("The dog eats the ")
    paragraph.add_run("red bread").bold = True
    paragraph.add_run(" in the garden.")
    document.add_comment(paragraph.runs[1], "Check this word.")
    cells = document.add_table(2, 2).rows[0].cells
    cells[0].text, cells[1].text = "Small table", "42"
    document.add_picture(picture())
    section = document.sections[0]
    section.header.paragraphs[0].text = "Our header"
    footer = f"<w:p {nsdecls('w')}>{run('Page ')}{field('PAGE', run('1'))}{run(' here')}</w:p>"
    section.footer.paragraphs[0]._p.addnext(parse_xml(footer))
    boxed = (
        f'<w:r {nsdecls("w")} xmlns:v="urn:schemas-microsoft-com:vml"><w:pict>'
        '<v:rect style="position:absolute;width:90pt;height:40pt"><v:textbox><w:txbxContent>'
        f"<w:p>{run('Words in a box')}</w:p></w:txbxContent></v:textbox></v:rect></w:pict></w:r>"
    )
    last = document.add_paragraph("The cat sleeps.")._p
    last.append(parse_xml(f'<w:r {nsdecls("w")}><w:footnoteReference w:id="2"/></w:r>'))
    last.append(parse_xml(boxed))
    return _with_footnote(parts(saved(document)))


def _with_footnote(contents):
    note = f'<w:footnote w:id="2"><w:p>{run("A short note.")}</w:p></w:footnote>'
    contents["word/footnotes.xml"] = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    additions = {
        "[Content_Types].xml": f'<Override PartName="/word/footnotes.xml" ContentType="{kind}"/>',
        "word/_rels/document.xml.rels": f'<Relationship Id="notes" Target="footnotes.xml" '
        f'Type="{_RELATIONSHIPS}/footnotes"/>',
    }
    for name, addition in additions.items():
        contents[name] = contents[name].replace(b"</", addition.encode() + b"</")
    return zipped(contents)


def powerpoint_file():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "The old house"
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for words in ("The dog eats the ", "red bread", " in the ", "garden", "."):
        paragraph.add_run().text = words
    paragraph.runs[1].font.bold = True
    paragraph.runs[3].hyperlink.address = "https://example.org/"
    slide.notes_slide.notes_text_frame.text = "Speak slowly here."
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_table(2, 2, 0, 0, Cm(8), Cm(3)).table.cell(0, 0).text = "Small table"
    shapes.add_picture(picture(), Cm(10), 0)
    chart = CategoryChartData()
    chart.categories = ["Dogs", "Cats"]
    chart.add_series("Animals seen", [3, 4])
    shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, Cm(5), Cm(12), Cm(8), chart)
    return saved(deck)


def excel_file():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Orders"
    for row in (["Item", "State", "Price"], ["Red bread", "Paid", 3], ["Green tea", "Open", 4.5]):
        sheet.append(row)
    sheet.add_table(Table(displayName="Orders", ref="A1:C3"))
    sheet["A5"], sheet["B5"] = '=COUNTIF(B2:B3,"paid")', "=SUM(Orders[Price])"
    sheet["A6"] = "=the sum of all"
    sheet["A6"].data_type = "s"
    sheet["A7"] = CellRichText("The ", TextBlock(InlineFont(b=True), "old"), " house")
    sheet["A8"] = "First line\nSecond line"
    sheet["A2"].comment = Comment("Check this word.", "Ann")
    sheet.oddFooter.center.text = "Page &P of the list"
    chart = BarChart()
    chart.title = "All prices"
    chart.add_data(Reference(sheet, 3, 1, 3, 3), titles_from_data=True)
    sheet.add_chart(chart, "E1")
    return saved(book)


def _odf_sentence(document):
    bold = style.Style(name="Bold", family="text")
    bold.addElement(style.TextProperties(fontweight="bold"))
    document.automaticstyles.addElement(bold)
    paragraph = text.P(text="The dog eats the ")
    paragraph.addElement(text.Span(stylename=bold, text="red bread"))
    paragraph.addText(" in the garden.")
    return paragraph


def _nested(*elements):
    for parent, child in itertools.pairwise(elements):
        parent.addElement(child)
    return elements[0]


def _odf_picture(document, **place):
    image = draw.Image(href=document.addPicture("Pictures/red.png", "image/png", picture().read()))
    return _nested(draw.Frame(width="1cm", height="1cm", **place), image)


def _odf_master_page(document):
    document.automaticstyles.addElement(layout := style.PageLayout(name="Layout"))
    document.masterstyles.addElement(
        page := style.MasterPage(name="Standard", pagelayoutname=layout)
    )
    return page


def writer_file():
    document = OpenDocumentText()
    _nested(_odf_master_page(document), style.Header(), text.P(text="Our header"))
    document.text.addElement(text.H(outlinelevel=1, text="The old house"))
    document.text.addElement(paragraph := _odf_sentence(document))
    note = _nested(text.Note(noteclass="footnote"), text.NoteCitation(text="1"))
    _nested(paragraph, note, text.NoteBody(), text.P(text="A short note."))
    _nested(paragraph, office.Annotation(), text.P(text="Check this word."))
    grid = _nested(table.Table(), table.TableColumn())
    _nested(document.text, grid, table.TableRow(), table.TableCell(), text.P(text="Small table"))
    _nested(document.text, text.P(), _odf_picture(document, anchortype="as-char"))
    return saved(document)


def impress_file():
    document = OpenDocumentPresentation()
    page = draw.Page(masterpagename=_odf_master_page(document))
    document.presentation.addElement(page)
    place = {"width": "15cm", "height": "3cm", "x": "1cm", "y": "3cm"}
    _nested(page, draw.Frame(**place), draw.TextBox(), _odf_sentence(document))
    page.addElement(_odf_picture(document, x="1cm", y="1cm"))
    notes = text.P(text="Speak slowly here.")
    _nested(page, presentation.Notes(), draw.Frame(**place), draw.TextBox(), notes)
    return saved(document)


def book_file(body=None, doctype="<!DOCTYPE html>", encoding="utf-8"):
    body = body or (
        "<h1>The old house</h1><p>The dog eats the <b>red bread</b> in the garden.</p>"
        '<p><img src="red.png" alt="A red square"/></p><pre>make test</pre>'
    )
    chapter = (
        f'<?xml version="1.0" encoding="{encoding}"?>{doctype}'
        '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops" '
        f'lang="en"><head><title>First chapter</title></head><body>{body}</body></html>'
    )
    return zipped(
        {
            "META-INF/container.xml": '<container version="1.0" '
            f'xmlns="{_ODF}:container"><rootfiles><rootfile full-path="book/content.opf" '
            'media-type="application/oebps-package+xml"/></rootfiles></container>',
            "mimetype": "application/epub+zip",
            "book/content.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="2.0">'
            '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>A small book'
            "</dc:title><dc:creator>Ann Baker</dc:creator><dc:language>en</dc:language></metadata>"
            '<manifest><item id="a" href="chapter%201.xhtml" media-type="application/xhtml+xml"/>'
            '<item id="b" href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
            '<item id="c" href="red.png" media-type="image/png"/></manifest>'
            '<spine toc="b"><itemref idref="a"/></spine></package>',
            "book/toc.ncx": '<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap><navPoint>'
            "<navLabel><text>First chapter</text></navLabel></navPoint></navMap></ncx>",
            "book/chapter 1.xhtml": chapter.encode(encoding),
            "book/red.png": picture().read(),
        }
    )


SAMPLES = {
    ".docx": word_file,
    ".pptx": powerpoint_file,
    ".xlsx": excel_file,
    ".odt": writer_file,
    ".odp": impress_file,
    ".epub": book_file,
}
