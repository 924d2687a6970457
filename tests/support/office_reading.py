"""Translates zipped documents with a made-up model, and reads the results with lxml."""

import io
import zipfile
from collections import Counter

from lxml import etree

from support import text_files
from support.fake_model import shouting
from support.text_files import read as read

# Elements that a translation may add or remove: runs, their text, and what declares a language.
_INCIDENTAL = {
    "r", "t", "span", "s", "proofErr", "lastRenderedPageBreak", "soft-page-break", "softHyphen",
    "noBreakHyphen", "language", "rPh", "docDefaults", "rPrDefault", "default-style",
    "text-properties", "defPPr", "defRPr", "rPr", "lang",
}  # fmt: skip
_PARAGRAPHS = {"p", "h", "si", "is", "text", "h1", "h2", "h3", "li", "td", "title"}


def written(document, translations):
    document.write(list(translations), output := io.BytesIO())
    return output.getvalue()


def translated(data, suffix, function=shouting, target="de", **options):
    """The document after the text pipeline, with `function` as the model."""
    return text_files.translated_bytes(data, suffix, function, target, **options)


def units(data, suffix, **options):
    """Each unit in short. One that is kept stands in backticks."""
    found = read(data, suffix, **options).units
    return [f"`{unit.text}`" if unit.is_kept else text_files.sketch(unit.content) for unit in found]


def backwards(sentence):
    """A translation in which every word moves."""
    return " ".join(sentence.rstrip(".").upper().split()[::-1]) + "." * sentence.endswith(".")


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        return {name: package.read(name) for name in package.namelist()}


def zipped(contents, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(output := io.BytesIO(), "w", compression) as package:
        for name, content in contents.items():
            package.writestr(name, content)
    return output.getvalue()


def tree(xml):
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def local(element):
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def census(xml):
    """How many there are of each element that a translation must keep."""
    elements = (e for e in tree(xml).iter() if "rPr" not in map(local, e.iterancestors()))
    return Counter(name for name in map(local, elements) if name not in _INCIDENTAL)


def paragraphs(xml):
    """The text of each paragraph, with single spaces."""

    def pieces(element):
        yield " " if local(element) == "s" else element.text or ""
        for child in element:
            if local(child) not in ("", "rPh"):
                yield from pieces(child)
            yield child.tail or ""

    found = (element for element in tree(xml).iter() if local(element) in _PARAGRAPHS)
    return [" ".join("".join(pieces(element)).split()) for element in found]
