"""Any XML file. Android resources, XLIFF and XHTML are known by their root element."""

import functools

from ct2serve.formats import android, html, xliff
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language
from ct2serve.formats.page import markup_document
from ct2serve.formats.xml_tree import read_tree, with_attributes
from ct2serve.text.readers.tokens import TokenKind, xml_tokens
from ct2serve.text.unit import Unit


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    root = read_tree(edits, "XML")
    if root.name == "xliff":
        return xliff.read_units(edits, root, options)
    if android.is_resource_file(root):
        return android.read_units(edits, root, options)
    if root.tag == "html":
        page = Unit(text, "xhtml")
        declare = functools.partial(html.with_declarations, options=options, is_xhtml=True)
    else:
        page = Unit(edits.render([]), "xml")
        declared = [name for name in ("xml:lang", "lang") if is_language(root.get(name))]
        values = dict.fromkeys(declared, options.target)
        declare = functools.partial(_with_root_attributes, values=values)
    document = markup_document(page, options, declare)
    root.pass_over()
    return document


def _with_root_attributes(text: str, values: dict[str, str]) -> str:
    tags = (tag for tag in xml_tokens(text) if tag.kind in (TokenKind.START, TokenKind.EMPTY))
    if not values or not (root := next(tags, None)):
        return text
    start, end = root.start, root.end
    return text[:start] + with_attributes(text[start:end], values) + text[end:]
