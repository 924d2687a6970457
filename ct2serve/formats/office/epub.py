"""EPUB books, of version 2 and 3."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.items import Atom, Group, Item, Kind, element, merged, text_of
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import Package, damaged, encrypted, resolve
from ct2serve.formats.office.runs import is_index
from ct2serve.formats.office.xmlstream import Rules, scan

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_TYPES_WITH_TEXT = ("application/xhtml+xml", "text/html", "application/x-dtbncx+xml")
_REMOTE = re.compile(r"(?i)https?://|data:")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
# Elements whose text is part of the sentence. Any element that is in none of these tables is a
# block, and what it holds is translated apart.
_INLINE = re.compile(
    "a|abbr|acronym|b|bdi|bdo|big|cite|data|del|dfn|em|font|i|ins|label|mark|q|rb|ruby|s|small"
    "|span|strike|strong|sub|sup|time|u"
)
_KEPT = {
    **dict.fromkeys(("code", "kbd", "samp", "tt", "var", "math"), Kind.WORD),
    **dict.fromkeys(("img", "svg", "input"), Kind.PICTURE),
    **dict.fromkeys(("pre", "script", "style", "textarea"), Kind.BREAK),
    **dict.fromkeys(("rp", "rt", "wbr", ""), Kind.MARK),  # the last is a comment
    "br": Kind.LINE,
}


def read(file: BinaryIO, options: FileOptions) -> Document:
    package = Package(file, ".epub", options)
    descriptions = _listed(package, _CONTAINER, "ocf:rootfile", "full-path")
    descriptions = [name for name in descriptions if not name.endswith(".pdf")]
    if not descriptions:
        raise package.mislabelled()
    chapters = dict.fromkeys(name for opf in descriptions for name in _chapters(package, opf))
    # Fonts are often encrypted in a book that is not, and are copied as they are.
    if chapters.keys() & _listed(package, _ENCRYPTION, "enc:CipherReference", "URI"):
        raise encrypted()

    def parts(editor: Editor) -> Iterator[XmlPart]:
        for name in descriptions:
            yield XmlPart(
                name,
                "the book's title and description",
                _description_rules(editor),
                declares_language=True,
            )
        for name in chapters:
            yield XmlPart(
                name, package.file_name(name), _chapter_rules(editor), declares_language=True
            )

    return read_package(package, options, parts)


def _listed(package: Package, part: str, element_name: str, attribute: str) -> list[str]:
    """The parts that one of the lists in META-INF names."""
    names: dict[str, None] = {}

    def add(node: Node) -> None:
        if (name := resolve("", node.get(attribute))) in package:
            names[name] = None

    if part in package:
        scan(package, part, Rules(starts={element_name: add}))
    return list(names)


def _chapters(package: Package, description: str) -> list[str]:
    """The book's pages and tables of contents."""
    names: dict[str, None] = {}

    def add(item: Node) -> None:
        if not _REMOTE.match(item.get("href")):
            name = resolve(description, item.get("href"))
            if item.get("media-type") in _TYPES_WITH_TEXT and name in package:
                names[name] = None

    scan(package, description, Rules(starts={"opf:item": add, "item": add}))
    if not names:
        raise damaged(f"its part {quoted(description)} lists no chapter that the file holds")
    return list(names)


def _description_rules(editor: Editor) -> Rules:
    def description(node: Node) -> None:
        if "<" in node.text:
            editor.left_untranslated("The book's description holds HTML, and was not translated.")
        else:
            editor.element(node)

    blocks = {
        "dc:title": editor.element,
        "dc:description": description,
        "dc:language": editor.declare_language,
    }
    starts = {"opf:reference": editor.attributes("title")}
    return Rules(blocks, starts | {"opf:package": lambda node: _set_language(node, editor)})


def _chapter_rules(editor: Editor) -> Rules:
    def root(node: Node) -> None:
        if language := editor.language:
            node.set("xml:lang", language.tag)
            if language.right_to_left and node.name != "ncx:ncx":
                node.set("dir", "rtl")
            _set_language(node, editor)

    def body(node: Node) -> None:
        _set_language(node, editor)
        _block(node, editor)

    return Rules(
        {
            **dict.fromkeys(("h:body", "body"), body),
            **dict.fromkeys(("h:title", "title", "ncx:text"), editor.element),
        },
        dict.fromkeys(("h:html", "html", "ncx:ncx"), root),
    )


def _set_language(node: Node, editor: Editor) -> None:
    """Change the language and direction that an element declares, if it declares any."""
    if not (language := editor.language):
        return
    for name in filter(node.get, ("lang", "xml:lang")):
        node.set(name, language.tag)
    if node.get("dir") in ("ltr", "rtl"):
        node.set("dir", "rtl" if language.right_to_left else "ltr")


def _block(node: Node, editor: Editor) -> None:
    editor.paragraph(node, Group(_content(node, editor)))


def _content(parent: Node, editor: Editor) -> list[Item]:
    return merged(_item(child, editor) for child in parent.children)


def _item(node: Node | str, editor: Editor) -> Item:
    if isinstance(node, str):
        return _WHITE_SPACE.sub(" ", node) if node.strip() else node
    name = node.name.rpartition(":")[2]
    if node.get("translate") == "no" or "notranslate" in node.get("class").split():
        return Atom(Kind.WORD if _INLINE.fullmatch(name) else _KEPT.get(name, Kind.BREAK), [node])
    editor.attributes("alt", "title", "aria-label")(node)
    if name in _KEPT:
        return Atom(_KEPT[name], [node])
    _set_language(node, editor)
    if not _INLINE.fullmatch(name):
        _block(node, editor)
        return Atom(Kind.BREAK, [node])
    group = element(node, _content(node, editor))
    text = text_of(group)
    only = group.items[0] if len(group.items) == 1 else None
    if not group.items:
        return Atom(Kind.MARK, [node])
    if isinstance(only, Atom):
        return Atom(only.kind, [node])
    is_note = "noteref" in node.get("epub:type") or name in ("sup", "sub")
    if is_note and (is_index(text) or not any(map(str.isalpha, text))):
        return Atom(Kind.NOTE, [node])
    group.is_link = name == "a"
    if name in ("b", "i", "em", "strong") and not node.get("id"):
        group.style = (name, *sorted(node.attributes.items()))
    return group
