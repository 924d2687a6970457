"""What every kind of file comes down to: units of text, and a way to write the file again."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest
from ct2serve.text.task import Format

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class Unit(NamedTuple):
    """A text of a file that is translated as a whole."""

    text: str
    format: Format
    location: str  # what a warning shows a person, such as "line 3", "cue 12" or "slide 2"


@dataclass(frozen=True)
class FileOptions:
    """What a format's reader is told, apart from the file itself."""

    target: str  # the language of the translations, in its usual spelling, such as de-AT
    source: str | None = None  # the language of the file, if the request names it
    encoding: str = "utf-8"  # of a text file. The output is always UTF-8.
    fuzzy: bool = False  # mark new gettext translations for review
    max_characters: int = 5_000_000  # of all its units together
    max_unpacked_bytes: int = 2**29  # of a zipped document
    max_parts: int = 10_000  # files inside a zipped document


@dataclass(frozen=True)
class Document:
    """A file that was read. Its source must stay open until `write` has run."""

    units: Sequence[Unit]
    write: Callable[[Sequence[str], BinaryIO], None]  # takes one translation for each unit
    options: Mapping[str, Any] = field(default_factory=dict)  # the `TextOptions` that it needs


@dataclass(frozen=True)
class TextDocument:
    """The same for a text format, whose module need not deal with bytes."""

    units: Sequence[Unit]
    render: Callable[[Sequence[str]], str]  # the whole file, from one translation for each unit
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def texts(self) -> list[str]:
        return [unit.text for unit in self.units]

    @property
    def format(self) -> Format:
        """How its texts are marked up, in a format where that is the same for all."""
        return self.units[0].format if self.units else "text"


def split_lines(text: str) -> list[tuple[str, str]]:
    """Each line with its own line end. A form feed or U+2028 ends no line."""
    return _LINE.findall(text)[:-1]


def malformed(kind: str, line: int, problem: str) -> BadRequest:
    return BadRequest("invalid_document", f"Line {line} of the {kind} file {problem}")
