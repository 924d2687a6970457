"""What every kind of file comes down to: units of text, and a way to write the file again."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Format

# The location of a unit that has the file's own lines. Its warnings are located by their line.
WHOLE_FILE = "the file"

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class Unit(NamedTuple):
    """A text of a file that is translated as a whole."""

    text: str
    format: Format
    location: str  # what a warning shows a person, such as "line 3", "cue 12" or "slide 2"
    first_line: int | None = None  # if it is a run of the file's lines, the number of the first

    def locate(self, notice: Notice) -> str:
        """Where in the file a warning about this unit applies."""
        first = 1 if self.location == WHOLE_FILE else self.first_line
        return f"line {first + notice.line - 1}" if first and notice.line else self.location


@dataclass(frozen=True)
class FileOptions:
    """What a format's reader is told, apart from the file itself."""

    target: str  # the language of the translations, in its usual spelling, such as de-AT
    source: str | None = None  # the language of the file, if the request names it
    encoding: str = "utf-8"  # of a text file. The output is always UTF-8.
    fuzzy: bool = False  # mark new gettext translations for review
    translate_attributes: bool = True  # of an HTML file
    join_lines: bool = False  # a paragraph of plain text is one unit
    raw: bool = False  # every line of plain text is one unit
    max_characters: int = 5_000_000  # of all its units together
    max_unpacked_bytes: int = 2**29  # of a zipped document
    max_parts: int = 10_000  # files inside a zipped document


@dataclass(frozen=True)
class Document:
    """A file that was read. Its source must stay open until `write` has run."""

    units: Sequence[Unit]
    write: Callable[[Sequence[str], BinaryIO], None]  # takes one translation for each unit
    options: Mapping[str, Any] = field(default_factory=dict)  # the `TextOptions` that it needs
    warnings: Sequence[tuple[str, Notice]] = ()  # of the reader itself, each with its location


@dataclass(frozen=True)
class TextDocument:
    """The same for a text format, whose module need not deal with bytes."""

    units: Sequence[Unit]
    render: Callable[[Sequence[str]], str]  # the whole file, from one translation for each unit
    options: Mapping[str, Any] = field(default_factory=dict)
    warnings: Sequence[tuple[str, Notice]] = ()

    @property
    def texts(self) -> list[str]:
        return [unit.text for unit in self.units]

    @property
    def format(self) -> Format:
        """How its texts are marked up, in a format where that is the same for all."""
        return self.units[0].format if self.units else "text"

    def encoded(self) -> Document:
        """This document, written as UTF-8."""

        def write(translations: Sequence[str], output: BinaryIO) -> None:
            output.write(self.render(translations).encode())

        return Document(self.units, write, self.options, self.warnings)


class Part(NamedTuple):
    """A file comes as one part, except plain text, which may be endless and comes in many."""

    document: Document
    size: int  # the bytes of the file that it was read from
    characters: int


def split_lines(text: str) -> list[tuple[str, str]]:
    """Each line with its own line end. A form feed or U+2028 ends no line."""
    return _LINE.findall(text)[:-1]


def malformed(kind: str, line: int, problem: str) -> BadRequest:
    return BadRequest("invalid_document", f"Line {line} of the {kind} file {problem}")
