"""Any XML file. Android resources, XLIFF and XHTML are known by their root element."""

import dataclasses
import re

from ct2serve.formats import android, html, xliff
from ct2serve.formats.document import WHOLE_FILE, FileOptions, TextDocument, Unit
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language
from ct2serve.formats.xml_tree import read_tree, set_attributes

_EMPTY_RAW_TEXT = re.compile(r"<(iframe|script|style|textarea|title)(?:\s[^<>]*)?/>")
_ADDED_END_TAG = re.compile(r"(?<=/>)</[a-z]+\f>")  # XML cannot hold a form feed


def parse(text: str, options: FileOptions) -> TextDocument:
    edits = Edits(text)
    root = read_tree(edits, "XML")
    if root.name == "xliff":
        return xliff.translate(edits, root, options)
    if android.is_resource_file(root):
        return android.translate(edits, root, options)
    if root.tag == "html":
        return _parse_xhtml(text, options)
    declared = [name for name in ("xml:lang", "lang") if is_language(root.get(name))]
    set_attributes(edits, root, dict.fromkeys(declared, options.target))
    return TextDocument([Unit(edits.render([]), "xml", WHOLE_FILE)], "".join)


def _parse_xhtml(text: str, options: FileOptions) -> TextDocument:
    """HTML takes all that follows `<script/>` for a script, so such a tag is lent an end tag."""
    page = html.parse(_EMPTY_RAW_TEXT.sub(r"\g<0></\1\f>", text), options)
    return dataclasses.replace(page, render=lambda new: _ADDED_END_TAG.sub("", page.render(new)))
