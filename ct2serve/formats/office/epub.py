"""EPUB books, of version 2 and 3. A chapter is translated as the same XHTML file would be."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.errors import quoted
from ct2serve.formats import html
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage, damaged, encrypted, resolve, too_large
from ct2serve.formats.office.xmlstream import MAX_BLOCK_BYTES, MAX_BLOCK_NODES, Rules, start_tags
from ct2serve.formats.pictures import Pictures

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_CONTENTS = "application/x-dtbncx+xml"  # the type of version 2's table of contents
_TYPES_WITH_TEXT = ("application/xhtml+xml", "text/html", _CONTENTS)
_REMOTE = re.compile(r"(?i)https?://|data:")
# A book's chapters stay in memory. They may have this much XML for each character of the limit.
_MARKUP_PER_CHARACTER = 10


def read(file: BinaryIO, options: FileOptions) -> Document:
    package = ZipPackage(file, ".epub", options)
    descriptions = _listed(package, _CONTAINER, "ocf:rootfile", "full-path")
    descriptions = [name for name in descriptions if not name.endswith(".pdf")]
    if not descriptions:
        raise package.mislabelled()
    chapters = dict(each for opf in descriptions for each in _chapters(package, opf).items())
    # Fonts are often encrypted in a book that is not, and are copied as they are.
    if chapters.keys() & _listed(package, _ENCRYPTION, "enc:CipherReference", "URI"):
        raise encrypted()

    def parts(editor: Editor) -> Iterator[XmlPart]:
        chapter = _ChapterTranslator(editor, options).translate
        location = "the book's title and description"
        for name in descriptions:
            yield XmlPart(name, location, _description_rules(editor), declares_language=True)
        for name, media_type in chapters.items():
            part = XmlPart(name, package.file_name(name), Rules(), declares_language=True)
            if media_type == _CONTENTS:
                yield part._replace(rules=_contents_rules(editor))
            elif package.size(name) <= MAX_BLOCK_BYTES:
                yield part._replace(as_page=chapter)
            else:
                raise _too_long(part.location, f"{MAX_BLOCK_BYTES:,} bytes")

    return read_package(package, parts)


def _listed(package: ZipPackage, part: str, element_name: str, attribute: str) -> list[str]:
    """The parts that one of the lists in META-INF names."""
    nodes = start_tags(package, part, element_name) if part in package else ()
    names = (resolve("", node.get(attribute)) for node in nodes)
    return list(dict.fromkeys(name for name in names if name in package))


def _chapters(package: ZipPackage, description: str) -> dict[str, str]:
    """The book's pages and tables of contents, each with its media type."""
    names: dict[str, str] = {}
    for item in start_tags(package, description, "opf:item", "item"):
        if not _REMOTE.match(item.get("href")):
            name = resolve(description, item.get("href"))
            if item.get("media-type") in _TYPES_WITH_TEXT and name in package:
                names[name] = item.get("media-type")
    if not names:
        raise damaged(f"its part {quoted(description)} lists no chapter that the file holds")
    return names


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


def _contents_rules(editor: Editor) -> Rules:
    def root(node: Node) -> None:
        if editor.language:
            node.set("xml:lang", editor.language.tag)
            _set_language(node, editor)

    return Rules({"ncx:text": editor.element}, {"ncx:ncx": root})


class _ChapterTranslator:
    """Translates a book's chapters during one pass, and holds them to the limits on markup."""

    def __init__(self, editor: Editor, options: FileOptions) -> None:
        self._editor, self._options = editor, options
        self._size = 0  # of the chapters so far, without their pictures

    def translate(self, written: str) -> str:
        editor, pictures = self._editor, Pictures(written)
        page = pictures.page
        if page.count("<") - page.count("</") + page.count('="') > MAX_BLOCK_NODES:
            raise _too_long(editor.location, f"{MAX_BLOCK_NODES:,} elements and attributes")
        self._size += len(page)
        page = editor.page(page)
        if self._size > (most := _MARKUP_PER_CHARACTER * self._options.max_characters):
            raise too_large(
                f"The book's chapters have more than {most:,} characters with their markup, which "
                "is the limit. Split the book, or raise the limit."
            )
        if not editor.is_writing:
            return written
        if editor.language:  # version 2 does not allow the attribute `lang`
            page = html.with_declarations(
                page, self._options, is_xhtml=True, language_attribute="xml:lang"
            )
        return pictures.put_back(page)


def _too_long(chapter: str, limit: str) -> Exception:
    return too_large(f"The chapter {chapter} has more than {limit}, which is the limit. Split it.")


def _set_language(node: Node, editor: Editor) -> None:
    """Change the language and direction that an element declares, if it declares any."""
    if not (language := editor.language):
        return
    for name in filter(node.get, ("lang", "xml:lang")):
        node.set(name, language.tag)
    if node.get("dir") in ("ltr", "rtl"):
        node.set("dir", "rtl" if language.right_to_left else "ltr")
