"""The two passes over a document: one collects its units, and one puts their translations in.

Both run the same rules over the same XML, so that only the units are held in between.
"""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import IO, BinaryIO, NamedTuple

from ct2serve.bundle.language_tags import describe
from ct2serve.formats.document import Document, FileOptions, Unit
from ct2serve.formats.office.items import Group, Item, split_text
from ct2serve.formats.office.nodes import Content, Node
from ct2serve.formats.office.package import Package, Rewrite, too_large
from ct2serve.formats.office.units import TEXT_OPTIONS, Translate, translate_paragraph
from ct2serve.formats.office.xmlstream import Handler, Rules, Stream, scan
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Format

# Tabs, line ends, wide gaps, and Office's escapes for control characters, such as _x000D_.
LAYOUT = re.compile(r"((?:[\t\r\n]|_x00[01][0-9A-Fa-f]_| {3,})+)")
_MOST_WARNINGS = 100


class XmlPart(NamedTuple):
    """A part of the package that may hold text."""

    name: str
    location: str  # for warnings, unless the rules set one that is more exact
    rules: Rules
    declares_language: bool = False  # if so, it is written anew even if it has no text


class Editor:
    """What a format's rules translate with, during one pass.

    In the first pass every text comes back as it is. In the second it comes back translated.
    """

    def __init__(self, translate: Translate, target: str) -> None:
        self._translate = translate
        self.language = describe(target)
        self.location = ""
        self.warnings: dict[Notice, str] = {}

    def paragraph(self, node: Node, paragraph: Group) -> bool:
        """Translate a node whose content was read as `paragraph`. True if that changed it."""
        content = self.content(paragraph)
        if content is not None:
            node.children = content
        return content is not None

    def content(self, paragraph: Group) -> Content | None:
        return translate_paragraph(paragraph, self._translate)

    def text(self, text: str) -> str:
        return self.pieces(split_text(text, LAYOUT)) or text

    def pieces(self, items: list[Item]) -> str | None:
        """The translation of a text whose atoms are text too, or None if it is the same."""
        content = self.content(Group(items))
        return None if content is None else Node("", {}, content).text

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
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.setdefault(Notice("left_untranslated", message), self.location)


def read_package(
    package: Package, options: FileOptions, parts: Callable[[Editor], Iterable[XmlPart]]
) -> Document:
    """The document whose text `parts` finds. It is called once for each pass."""
    locations: dict[tuple[str, Format], str] = {}  # a text that is repeated is one unit
    characters = 0

    def collect(text: str, format: Format) -> str:
        nonlocal characters
        if (characters := characters + len(text)) > options.max_characters:
            raise too_much_text(options)
        locations.setdefault((text, format), reader.location)
        return text

    reader = Editor(collect, options.target)
    changing: set[str] = set()
    for part in parts(reader):
        reader.location, before = part.location, characters
        scan(package, part.name, part.rules)
        if characters > before or (part.declares_language and reader.language):
            changing.add(part.name)
    package.verify()

    def write(translations: Sequence[str], output: BinaryIO) -> None:
        found = dict(zip(locations, translations, strict=True))
        writer = Editor(lambda text, format: found.get((text, format), text), options.target)
        rewrites: dict[str, Rewrite] = {
            part.name: functools.partial(_rewrite, part)
            for part in parts(writer)
            if part.name in changing
        }
        package.write(output, rewrites)

    units = [Unit(*key, location) for key, location in locations.items()]
    warnings = [(location, notice) for notice, location in reader.warnings.items()]
    return Document(units, write, TEXT_OPTIONS, warnings)


def too_much_text(options: FileOptions) -> Exception:
    return too_large(
        f"The file has more than {options.max_characters:,} characters of text, which is the "
        "limit. Split the document, or raise the limit."
    )


def _rewrite(part: XmlPart, source: IO[bytes], target: IO[bytes]) -> None:
    Stream(part.name, part.rules, target).run(source)
