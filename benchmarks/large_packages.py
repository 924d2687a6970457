"""The writers of large_files.py for zipped documents. Pictures take up the room beside the text."""

import functools
import io
import math
import re
import sys
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
from large_texts import Layout
from openpyxl.drawing.image import Image as Drawing
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.office_reading import parts
from support.office_samples import odf_file, picture, saved

_PER_SLIDE, _PER_CHAPTER = 8, 200  # paragraphs


def _photograph(size, rng):
    """A PNG file of about that size, which packing does not make smaller."""
    side = max(1, math.isqrt(size // 3))
    noise = Image.frombytes("RGB", (side, side), rng.randbytes(3 * side * side))
    noise.save(output := io.BytesIO(), "PNG", compress_level=0)
    return output.getvalue()


def _groups(texts, size):
    return [texts[at : at + size] for at in range(0, len(texts), size)]


def _package(make):
    """A writer from a function that gives the parts of a document with one PNG picture."""

    def write(texts, spare, rng):
        with zipfile.ZipFile(output := io.BytesIO(), "w") as package:
            for name, content in remembered(tuple(texts)).items():
                is_picture = name.endswith(".png")
                is_stored = is_picture or name == "mimetype"
                method = zipfile.ZIP_STORED if is_stored else zipfile.ZIP_DEFLATED
                content = _photograph(spare, rng) if is_picture else content
                package.writestr(zipfile.ZipInfo(name), content, method)
        return output.getvalue()

    remembered = functools.lru_cache(1)(make)
    return write


def _parts(document):
    """Without the descriptions that a library gives its pictures, which would count as text."""
    contents = parts(saved(document))
    return {name: re.sub(rb' descr="[^"]*"', b"", part) for name, part in contents.items()}


def _insert(contents, name, before, text):
    assert before.encode() in contents[name]
    contents[name] = contents[name].replace(before.encode(), (text + before).encode(), 1)
    return contents


def _word(texts):
    (document := docx.Document()).add_picture(picture())
    run = (
        '<w:r w:rsidRPr="00A1B2C3"><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/>{}'
        '<w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve">'
    ).format
    end = "</w:t></w:r>"
    paragraph = (
        '<w:p w:rsidR="00@n" w:rsidRDefault="00A1B2C3"><w:pPr><w:spacing w:after="120"/></w:pPr>'
        f"{run('')}@marked{end}</w:p>"
    )
    body = Layout("", paragraph, marks=(end + run("<w:b/>"), end + run(""))).body(texts)
    return _insert(parts(saved(document)), "word/document.xml", "<w:sectPr", body)


def _powerpoint(texts):
    """One slide is made by the library, and copied, since adding thousands is slow with it."""
    slide = (deck := pptx.Presentation()).slides.add_slide(deck.slide_layouts[1])
    slide.placeholders[1].text = "@"
    slide.shapes.add_picture(picture(), 0, 0)
    contents = _parts(deck)
    run, end = '<a:r><a:rPr lang="en-GB" sz="1400"{} dirty="0"/><a:t>'.format, "</a:t></a:r>"
    marks = end + run(' b="1"'), end + run("")
    layout = Layout("", f"<a:p>{run('')}@marked{end}</a:p>", marks=marks)
    head, tail = (
        contents["ppt/slides/slide1.xml"].decode().split("<a:p><a:r><a:t>@</a:t></a:r></a:p>")
    )
    # Two parts for each slide must stay under the limit on parts.
    groups = _groups(texts, max(_PER_SLIDE, len(texts) // 4500 + 1))
    for n, group in enumerate(groups, 1):
        contents[f"ppt/slides/slide{n}.xml"] = head + layout.body(group) + tail
        contents[f"ppt/slides/_rels/slide{n}.xml.rels"] = contents[
            "ppt/slides/_rels/slide1.xml.rels"
        ]
    kind = "application/vnd.openxmlformats-officedocument.presentationml.slide+xml"
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"
    lists = {
        ("[Content_Types].xml", "</Types>"): (
            f'<Override PartName="/ppt/slides/slide{{0}}.xml" ContentType="{kind}"/>'
        ),
        ("ppt/_rels/presentation.xml.rels", "</Relationships>"): (
            f'<Relationship Id="s{{0}}" Type="{relation}" Target="slides/slide{{0}}.xml"/>'
        ),
        ("ppt/presentation.xml", "</p:sldIdLst>"): '<p:sldId id="{1}" r:id="s{0}"/>',
    }
    for (name, before), entry in lists.items():
        entries = (entry.format(n, 1000 + n) for n in range(2, len(groups) + 1))
        _insert(contents, name, before, "".join(entries))
    return contents


def _excel(texts):
    """Each row has a shared string, numbers and a formula, as Excel itself would save them."""
    (book := openpyxl.Workbook()).active.add_image(Drawing(picture()), "H1")
    contents = _parts(book)
    rows = "".join(
        f'<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="B{n}" t="s"><v>{n - 1}</v></c>'
        f'<c r="C{n}"><v>{n % 90}.5</v></c><c r="D{n}"><v>2</v></c>'
        f'<c r="E{n}"><f>C{n}*D{n}</f><v>{n % 90 * 2 + 1}</v></c></row>'
        for n in range(1, len(texts) + 1)
    )
    name = "xl/worksheets/sheet1.xml"
    sheet = contents[name].replace(b"<sheetData/>", b"<sheetData></sheetData>")
    contents[name] = sheet.replace(b'"A1:A1"', f'"A1:E{len(texts)}"'.encode())
    schemas = "http://schemas.openxmlformats.org"
    strings = Layout("", "<si><t>@text</t></si>").body(texts)
    contents["xl/sharedStrings.xml"] = (
        f'<sst xmlns="{schemas}/spreadsheetml/2006/main">{strings}</sst>'
    )
    if b"sharedStrings" not in contents["[Content_Types].xml"]:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/>'
        _insert(contents, "[Content_Types].xml", "</Types>", entry)
    if b"sharedStrings" not in contents["xl/_rels/workbook.xml.rels"]:
        kind = f"{schemas}/officeDocument/2006/relationships/sharedStrings"
        entry = f'<Relationship Id="strings" Type="{kind}" Target="sharedStrings.xml"/>'
        _insert(contents, "xl/_rels/workbook.xml.rels", "</Relationships>", entry)
    return _insert(contents, name, "</sheetData>", rows)


_ODF = Layout(
    "", "<text:p>@marked</text:p>", marks=('<text:span text:style-name="Bold">', "</text:span>")
)


def _open_document(kind, body):
    bold = (
        '<style:style style:name="Bold" style:family="text">'
        '<style:text-properties fo:font-weight="bold"/></style:style>'
    )
    frame = (
        '<draw:frame svg:width="2cm" svg:height="2cm"><draw:image xlink:href="Pictures/a.png" '
        'xmlns:xlink="http://www.w3.org/1999/xlink"/></draw:frame>'
    )
    contents = parts(odf_file(body.replace("@picture", frame), bold, kind=kind))
    entry = '<m:file-entry m:full-path="Pictures/a.png" m:media-type="image/png"/>'
    _insert(contents, "META-INF/manifest.xml", "</m:manifest>", entry)
    return contents | {"Pictures/a.png": b""}


def _writer(texts):
    return _open_document("text", f"<text:p>@picture</text:p>{_ODF.body(texts)}")


def _impress(texts):
    frame = '<draw:frame svg:x="2cm" svg:y="3cm" svg:width="24cm" svg:height="16cm">'
    pages = (
        f"<draw:page>@picture{frame}<draw:text-box>{_ODF.body(group)}</draw:text-box>"
        "</draw:frame></draw:page>"
        for group in _groups(texts, _PER_SLIDE)
    )
    return _open_document("presentation", "".join(pages))


def _book(texts):
    chapter = Layout(
        '<?xml version="1.0" encoding="utf-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml" '
        'xml:lang="en"><head><title></title></head><body><p><img src="a.png" alt=""/></p>\n',
        '<p class="body" id="p@n">@marked</p>\n',
        tail="</body></html>",
        marks=("<i>", "</i>"),
    )
    chapters = {
        f"c{n}.xhtml": chapter(group, 0, None)
        for n, group in enumerate(_groups(texts, _PER_CHAPTER))
    }
    items = "".join(
        f'<item id="{name}" href="{name}" media-type="application/xhtml+xml"/>' for name in chapters
    )
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container version="1.0" '
        'xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile '
        'full-path="content.opf" media-type="application/oebps-package+xml"/></rootfiles>'
        "</container>",
        "content.opf": '<package xmlns="http://www.idpf.org/2007/opf" version="2.0"><metadata '
        'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:language>en</dc:language></metadata>'
        f'<manifest>{items}<item id="a" href="a.png" media-type="image/png"/></manifest>'
        f"<spine>{spine}</spine></package>",
        "a.png": b"",
        **chapters,
    }


WRITERS = {
    "docx": _package(_word),
    "pptx": _package(_powerpoint),
    "xlsx": _package(_excel),
    "odt": _package(_writer),
    "odp": _package(_impress),
    "epub": _package(_book),
}
