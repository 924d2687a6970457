"""The two passes over a document: one collects its units, and one puts their translations in.

Both run the same rules over the same XML, so that only the units are held in between.
"""

import functools
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, BinaryIO, NamedTuple

from ct2serve.bundle.language_tags import describe
from ct2serve.formats.document import Document, FileOptions, ReaderWarning
from ct2serve.formats.office.items import Group, Item, split_text
from ct2serve.formats.office.nodes import Children, Node
from ct2serve.formats.office.package import Package, Rewrite, too_large
from ct2serve.formats.office.units import Translate, translate_paragraph
from ct2serve.formats.office.xmlstream import Handler, Rules, Stream
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Content, Unit, words

# Tabs, line ends, wide gaps, and Office's escapes for control characters, such as _x000D_.
LAYOUT = re.compile(r"((?:[\t\r\n]|_x00[01][0-9A-Fa-f]_| {3,})+)")


class XmlPart(NamedTuple):
    """A part of the package that may hold text."""

    name: str
    location: str  # for warnings, unless the rules set one that is more exact
    rules: Rules
    declares_language: bool = False  # if so, it is written anew even if it has no text
    as_page: Callable[[str], str] | None = None  # translates its whole XML, after the rules


class Editor:
    """What a format's rules translate with, during one pass.

    In the first pass every text comes back as it is. In the second it comes back translated.
    """

    def __init__(self, translate: Translate, warn: Callable[[Notice], object], target: str) -> None:
        self._translate = translate
        self.language = describe(target)
        self.location = ""
        self._warn = warn

    def paragraph(self, node: Node, paragraph: Group) -> bool:
        """Translate a node whose content was read as `paragraph`. True if that changed it."""
        content = self.content(paragraph)
        if content is not None:
            node.children = content
        return content is not None

    def content(self, paragraph: Group) -> Children | None:
        return translate_paragraph(paragraph, self._translate)

    def text(self, text: str) -> str:
        return self.pieces(split_text(text, LAYOUT)) or text

    def pieces(self, items: list[Item]) -> str | None:
        """The translation of a text whose atoms are text too, or None if it is the same."""
        content = self.content(Group(items))
        return None if content is None else Node("", {}, content).text

    def page(self, xhtml: str, size: int) -> str:
        return words(self._translate(Unit(xhtml, "xhtml"), size))

    def element(self, node: Node) -> None:
        """Translate an element that holds only text."""
        if (translation := self.text(node.text)) != node.text:
            node.children = [translation, *node.elements()]

    def attributes(self, *names: str) -> Handler:
        def translate(node: Node) -> None:
            for name in filter(node.get, names):
                node.set(name, self.text(node.get(name)))

        return translate

    def declare_language(self, node: Node) -> None:
        """For an element whose text is a language tag."""
        if self.language:
            node.children = [self.language.tag]

    def left_untranslated(self, message: str) -> None:
        self._warn(Notice("left_untranslated", message))


def read_package(
    package: Package, options: FileOptions, parts: Callable[[Editor], Iterable[XmlPart]]
) -> Document:
    """The document whose text `parts` finds. It is called once for each pass."""
    locations: dict[Unit, str] = {}  # a text that is repeated is one unit
    warnings: dict[Notice, ReaderWarning] = {}
    characters = distinct = 0

    def collect(unit: Unit, size: int) -> Content:
        nonlocal characters, distinct
        if (characters := characters + size) > options.max_characters:
            raise too_much_text(options)
        if unit not in locations:
            locations[unit], distinct = reader.location, distinct + size
        return unit.content

    def warn(notice: Notice) -> None:
        warnings.setdefault(notice, ReaderWarning(notice, reader.location, len(locations)))

    reader = Editor(collect, warn, options.target)
    changing: set[str] = set()
    for part in parts(reader):
        reader.location, before = part.location, characters
        with package.open(part.name) as source:
            _run_rules(part, source, None)
        if characters > before or (part.declares_language and reader.language):
            changing.add(part.name)
    package.verify()

    def write(translations: Sequence[Content], output: BinaryIO) -> None:
        found = dict(zip(locations, translations, strict=True))
        writer = Editor(
            lambda unit, _: found.get(unit, unit.content), lambda _: None, options.target
        )
        rewrites: dict[str, Rewrite] = {
            part.name: functools.partial(_run_rules, part)
            for part in parts(writer)
            if part.name in changing
        }
        package.write(output, rewrites)

    units = [unit._replace(location=location) for unit, location in locations.items()]
    return Document(units, write, distinct, list(warnings.values()))


def too_much_text(options: FileOptions) -> Exception:
    return too_large(
        f"The file has more than {options.max_characters:,} characters of text, which is the "
        "limit. Split the document, or raise the limit."
    )


def _run_rules(part: XmlPart, source: IO[bytes], target: IO[bytes] | None) -> None:
    if not part.as_page:
        Stream(part.name, part.rules, target).run(source)
        return
    Stream(part.name, part.rules, in_utf8 := io.BytesIO()).run(source)
    translation = part.as_page(in_utf8.getvalue().decode())
    if target:
        target.write(translation.encode())
