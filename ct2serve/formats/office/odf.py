"""OpenDocument texts and presentations."""

import posixpath
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.language_tags import Language
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.odf_paragraph import TextStyles, read_paragraph, spell_spaces
from ct2serve.formats.office.package import ZipPackage, encrypted, resolve
from ct2serve.formats.office.xmlstream import Rules, start_tags

_MANIFEST = "META-INF/manifest.xml"
_LOCATIONS = {
    "styles.xml": "a header, footer or master page",
    "meta.xml": "the document's properties",
}
_PLAIN_TEXTS = (
    "svg:title", "svg:desc", "presentation:header-decl", "presentation:footer-decl",
    "text:index-title-template",
)  # fmt: skip
_LANGUAGE_ATTRIBUTES = {
    "western": ("fo:language", "fo:country", "fo:script", "style:rfc-language-tag"),
    **{
        kind: tuple(
            f"style:{n}-{kind}" for n in ("language", "country", "script", "rfc-language-tag")
        )
        for kind in ("asian", "complex")
    },
}


def read_text(file: BinaryIO, options: FileOptions) -> Document:
    return _read(ZipPackage(file, ".odt", options), "text", "paragraph")


def read_presentation(file: BinaryIO, options: FileOptions) -> Document:
    return _read(ZipPackage(file, ".odp", options), "presentation", "graphic")


def _read(package: ZipPackage, kind: str, style_family: str) -> Document:
    if not package.media_type().startswith(f"application/vnd.oasis.opendocument.{kind}"):
        raise package.mislabelled()
    if _MANIFEST in package:
        _check_manifest(package)

    def parts(editor: Editor) -> Iterator[XmlPart]:
        numbering = Rules(starts=dict.fromkeys(("text:p", "text:h"), editor.numbering("paragraph")))
        language = _language_rules(editor, style_family)
        body = language | numbering if kind == "text" else language
        yield XmlPart("content.xml", "the document", _text_rules(editor, body))
        for name in package.names:
            rules = _text_rules(editor, language)
            if name in _LOCATIONS:
                yield XmlPart(name, _LOCATIONS[name], rules, declares_language=True)
            elif posixpath.basename(name) == "content.xml" != name:
                yield XmlPart(name, "a chart or other object", rules)

    return read_package(package, parts)


def _check_manifest(package: ZipPackage) -> None:
    for node in start_tags(package, _MANIFEST, "manifest:file-entry", "manifest:encryption-data"):
        if node.name == "manifest:encryption-data":
            raise encrypted()
        resolve("", node.get("manifest:full-path"))  # refuses a path that leads outside


def _text_rules(editor: Editor, more: Rules) -> Rules:
    styles = TextStyles()

    def paragraph(node: Node) -> None:
        location = editor.location
        rules.apply_inside(node)  # footnotes, comments and frames
        editor.location = location
        if editor.paragraph(node, read_paragraph(node, styles)):
            spell_spaces(node)

    def cell(node: Node) -> None:
        """A cell with a number or a formula shows a text that is computed from it."""
        if node.get("office:value-type") in ("", "string") and not node.get("table:formula"):
            editor.attributes("office:string-value")(node)
            rules.apply_inside(node)

    def style(node: Node) -> None:
        styles.add(node)
        rules.apply_inside(node)

    blocks = {
        "text:p": paragraph,
        "text:h": paragraph,
        "table:table-cell": cell,
        "text:tracked-changes": lambda _: None,  # it holds the text that was deleted
        "style:style": style,
        **dict.fromkeys(_PLAIN_TEXTS, editor.element),
    }
    rules = more | Rules(blocks, {"draw:page": editor.numbering("slide")})
    return rules


def _language_rules(editor: Editor, family: str) -> Rules:
    """Make the target the default language, and that of every style that names one."""
    if not (language := editor.language):
        return Rules()

    def properties(node: Node) -> None:
        if node.get(_LANGUAGE_ATTRIBUTES[language.script_class][0]) not in ("", "zxx", "none"):
            _set_language(node, language)

    def common_styles(node: Node) -> None:
        defaults = node.descendants("style:default-style")
        if not (default := next((d for d in defaults if d.get("style:family") == family), None)):
            node.children.insert(0, default := node.new("style:default-style"))
            default.set("style:family", family)
        if language.right_to_left:
            layout = default.ensure("style:paragraph-properties", ["style:text-properties"])
            layout.set("style:writing-mode", "rl-tb")
        _set_language(default.ensure("style:text-properties", before=()), language)
        rules.apply_inside(node)

    rules = Rules(
        {"office:styles": common_styles, "dc:language": editor.declare_language},
        {"style:text-properties": properties},
    )
    return rules


def _set_language(properties: Node, language: Language) -> None:
    code, country, *more_exact = _LANGUAGE_ATTRIBUTES[language.script_class]
    properties.set(code, language.code)
    properties.set(country, language.country or "none")
    for name in more_exact:
        properties.unset(name)
