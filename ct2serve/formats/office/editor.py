"""The two passes over a document: one collects its units, and one puts their translations in.

Both run the same rules over the same XML, so that only the units are held in between.
"""

import contextlib
import functools
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, BinaryIO, NamedTuple, TypeVar

from ct2serve.bundle.language_tags import describe
from ct2serve.formats.document import Document, FileOptions, ReaderWarning, TextCount, TooMuchText
from ct2serve.formats.office.items import Group, split_text
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.units import translate_paragraph
from ct2serve.formats.office.xmlstream import Handler, Rules, scan
from ct2serve.formats.xml_tree import NOT_IN_XML
from ct2serve.text import stopping
from ct2serve.text.notices import Notice
from ct2serve.text.prose.runs import RunJudge, Treatment
from ct2serve.text.prose.styles import Run
from ct2serve.text.readers.counting import page_sizes
from ct2serve.text.unit import Content, KeyPath, Role, Unit, words

# Tabs, line ends, wide gaps, and Office's escapes for control characters, such as _x000D_.
LAYOUT = re.compile(r"((?:[\t\r\n]|_x00[01][0-9A-Fa-f]_| {3,})+)")
_MOST_WARNINGS = 10_000  # bounds their memory, since no other limit counts the texts they quote

_Key = TypeVar("_Key")


class XmlPart(NamedTuple):
    """A part of the package that may hold text."""

    name: str
    location: str  # for warnings, unless the rules set one that is more exact
    rules: Rules
    declares_language: bool = False  # if so, it is written anew even if it has no text
    as_page: Callable[[str], str] | None = None  # if set, it translates the part's whole XML
    in_turn: bool = False  # if so, it is always written anew, after the parts that came before it
    names: tuple[str, ...] = ()  # of its texts, unless the rules give them others


class Editor:
    """What a format's rules translate with, during one pass.

    In the first pass there are no `translations`: each text is collected, and comes back as it is.
    """

    def __init__(self, options: FileOptions, translations: Mapping[Unit, Content] | None = None):
        self._options, self._translations = options, translations
        self.language = describe(options.target)
        self.location = ""
        self.names: tuple[KeyPath, ...] = ()  # by which a pattern may choose the next texts
        self.is_kept = False  # the next texts are no prose
        self.units: dict[Unit, str] = {}  # with their locations. A repeated text is one unit.
        self.warnings: dict[tuple[Notice, str], ReaderWarning] = {}
        self.count = TextCount(options)  # of the units
        self.work = 0  # the characters of all texts, in which a repeated one counts each time
        self.skipped = 0  # how many texts the selection has left out
        self.texts = 0  # how many were met, with those

    @property
    def is_writing(self) -> bool:
        """Whether this is the second pass, in which the translations are known."""
        return self._translations is not None

    @contextlib.contextmanager
    def naming(self, *names: str) -> Iterator[None]:
        """Inside the block, a pattern chooses the texts by these names, and by no others."""
        before, self.names = self.names, tuple((name,) for name in dict.fromkeys(names) if name)
        try:
            yield
        finally:
            self.names = before

    def _translate(self, unit: Unit, sizes: Iterable[int]) -> Content:
        """`sizes` are those of its texts. They are taken only in the first pass."""
        stopping.check()
        self.texts += 1
        if not self._options.selection.takes(unit.text, *self.names):
            self.skipped += 1
            return unit.content
        unit = unit._replace(is_kept=True) if self.is_kept else unit
        if self._translations is not None:
            return self._translations.get(unit, unit.content)
        is_new = unit not in self.units
        self.units.setdefault(unit, self.location)
        for size in sizes:
            self.count.add(size if is_new else 0)
            self.work += size
            if self.work > self._options.max_characters:
                raise too_much_text(self._options.max_characters)
        return unit.content

    def treatments(self, runs: Mapping[_Key, Run], judge: RunJudge) -> dict[_Key, Treatment]:
        """What to do with each run of a paragraph."""
        treatments = judge.treatments([*runs.values()], self._doubt)
        return dict(zip(runs, treatments, strict=True))

    def _doubt(self, message: str) -> None:
        if self._options.selection.takes("", *self.names):
            self.left_untranslated(message)

    def paragraph(self, node: Node, paragraph: Group) -> bool:
        """Translate a node whose content was read as `paragraph`. True if that changed it."""
        if (content := translate_paragraph(paragraph, self._translate)) is not None:
            node.children = content
        return content is not None

    def text(self, text: str, kept: re.Pattern[str] = LAYOUT, role: Role = Role.BREAK) -> str:
        """Translate a string. What `kept` matches stays as it is, and has this role."""
        self.paragraph(holder := Node(""), Group(split_text(text, kept, role)))
        return holder.text or text

    def page(self, xhtml: str) -> str:
        translation = self._translate(Unit(xhtml, "xhtml"), page_sizes(xhtml, "xhtml"))
        return NOT_IN_XML.sub("", words(translation))

    def element(self, node: Node) -> None:
        """Translate an element that holds only text."""
        if (translation := self.text(node.text)) != node.text:
            node.children = [translation, *node.elements()]

    def attributes(self, *names: str) -> Handler:
        def handler(node: Node) -> None:
            for name in filter(node.get, names):
                node.set(name, self.text(node.get(name)))

        return handler

    def numbering(self, name: str) -> Handler:
        """A handler that sets the location to "name 1", then to "name 2", and so on."""
        numbers = itertools.count(1)

        def handler(_: Node) -> None:
            self.location = f"{name} {next(numbers)}"

        return handler

    def declare_language(self, node: Node) -> None:
        """For an element whose text is a language tag."""
        if self.language:
            node.children = [self.language.tag]

    def left_untranslated(self, message: str) -> None:
        if not self.is_writing:
            self._warn(Notice("left_untranslated", message))

    def warn_in_writing(self, code: str, message: str) -> None:
        """Warn about what a translation did at this location. The first pass has none to judge."""
        if self.is_writing:
            self._warn(Notice(code, message), self.location)

    def _warn(self, notice: Notice, place: str = "") -> None:
        """A notice is given once for each `place`."""
        if len(self.warnings) < _MOST_WARNINGS:
            warning = ReaderWarning(notice, self.location, len(self.units))
            self.warnings.setdefault((notice, place), warning)


def read_package(package: ZipPackage, parts: Callable[[Editor], Iterable[XmlPart]]) -> Document:
    """The document whose text is in these parts. `parts` is called once for each pass."""
    reader = Editor(package.options)
    changing: set[str] = set()
    for part in parts(reader):
        before = reader.texts
        _run_rules(package, reader, part, None)
        if reader.texts > before or (part.declares_language and reader.language):
            changing.add(part.name)
    package.verify()
    package.verify()

    def write(translations: Sequence[Content], output: BinaryIO) -> list[ReaderWarning]:
        writer = Editor(package.options, dict(zip(reader.units, translations, strict=True)))
        rewrite = functools.partial(_run_rules, package, writer)
        changed = [part for part in parts(writer) if part.name in changing or part.in_turn]
        rewrites = {part.name: functools.partial(rewrite, part) for part in changed}
        package.write(output, rewrites, last=[part.name for part in changed if part.in_turn])
        order = {part.location: at for at, part in enumerate(changed)}  # not the zip file's
        return sorted(writer.warnings.values(), key=lambda each: order.get(each.location, 0))

    units = [unit._replace(location=location) for unit, location in reader.units.items()]
    return Document(units, write, reader.count.characters, list(reader.warnings.values()))


def too_much_text(limit: int) -> Exception:
    return TooMuchText(
        "document_too_large",
        f"The file has more than {limit:,} characters of text, which is the "
        "limit. Split the document, or raise the limit.",
    )


def _run_rules(
    package: ZipPackage, editor: Editor, part: XmlPart, target: IO[bytes] | None
) -> None:
    editor.location = part.location
    if not part.as_page:
        with editor.naming(*part.names):
            scan(package, part.name, part.rules, target)
        return
    scan(package, part.name, part.rules, in_utf8 := io.BytesIO())
    translation = part.as_page(in_utf8.getvalue().decode())
    if target:
        target.write(translation.encode())
