"""Any XML file. Android resources, XLIFF and XHTML are known by their root element."""

from ct2serve.formats import android, html, xliff
from ct2serve.formats.document import WHOLE_FILE, Document, FileOptions, whole_file
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language
from ct2serve.formats.xml_tree import read_tree, set_attributes
from ct2serve.text.unit import Unit


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text)
    root = read_tree(edits, "XML")
    if root.name == "xliff":
        return xliff.read_units(edits, root, options)
    if android.is_resource_file(root):
        return android.read_units(edits, root, options)
    if root.tag == "html":
        page = html.with_declarations(text, options, is_xhtml=True)
        return whole_file(Unit(page, "xhtml", WHOLE_FILE))
    declared = [name for name in ("xml:lang", "lang") if is_language(root.get(name))]
    set_attributes(edits, root, dict.fromkeys(declared, options.target))
    return whole_file(Unit(edits.render([]), "xml", WHOLE_FILE))
