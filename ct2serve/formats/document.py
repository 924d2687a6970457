"""What reading a file gives: its units of text, and a way to write the file again."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest, TooLarge
from ct2serve.formats.selection import NOTHING_SKIPPED, Selection, Skipped
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.notices import Notice
from ct2serve.text.ranges import Range
from ct2serve.text.unit import Content, Format, Segment, Unit

# The location of a unit that is a whole page. Each of its warnings names its own line.
WHOLE_FILE = "the file"

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")

# A block is what the service gets at once: enough for batches of sentences of like length.
BLOCK_UNITS, BLOCK_CHARACTERS = 500, 2**16
BAD_RECORD = "bad_record"  # the code of the warning about a record that was kept as it was


class Finding(NamedTuple):
    """What a file may say about the translation of a unit."""

    warnings: tuple[Notice, ...]
    quality: float | None = None


Findings = Mapping[int, Finding]  # by the index of their unit


class RecordOptions(NamedTuple):
    """What to translate in a file, and in a dataset also how to read it and where to write it."""

    fields: tuple[str, ...] = ()  # patterns, which `patterns.py` describes
    skip: tuple[str, ...] = ()
    text_format: Format = "text"
    suffix: str | None = None  # a translation goes beside its field, whose name it has with this
    details: str | None = None  # the name of a new field for the warnings, quality and error


NO_RECORDS = RecordOptions()


class TooMuchText(TooLarge):
    """A file has more characters than it may."""


class UnpacksTooFar(TooLarge):
    """A packed file holds more bytes than it may."""


@dataclass(frozen=True)
class FileOptions:
    """What a format's reader is told, apart from the file itself."""

    target: str  # the language of the translations, in its usual spelling, such as de-AT
    source: str | None = None  # the language of the file, if the request names it
    encoding: str | None = None  # of a text file, if it was named. The output is always UTF-8.
    fuzzy: bool = False  # mark new gettext translations for review
    join_lines: bool = False  # a paragraph of plain text is one unit
    raw: bool = False  # every line of plain text is one unit
    records: RecordOptions = NO_RECORDS
    selection: Selection = field(default_factory=Selection)  # in a file that is no dataset
    is_one_of_many: bool = False  # a pattern that names nothing here may do so in another file
    existing: str = ""  # the translation that is being updated, whose plural rule then holds
    has_checker: bool = False  # an entry's warnings then go into the file, if its format has notes
    max_characters: int = 5_000_000  # of all its units together
    max_unpacked_bytes: int = 2**29  # of a zipped document
    max_parts: int = 10_000  # files inside a zipped document
    max_dataset_bytes: int | None = None  # when unpacked. A user's own dataset may have any size.
    text_limit: int | None = None  # the characters of an upload, past which reading stops
    is_only_read: bool = False  # what it takes to write the units need not be kept

    def check_dataset_size(self, size: int) -> None:
        if self.max_dataset_bytes and size > self.max_dataset_bytes:
            limit = f"{self.max_dataset_bytes:,} bytes"
            message = f"The file unpacks to more than the limit of {limit}. Split it."
            raise UnpacksTooFar("document_too_large", message)


class TextCount:
    """The characters that one reading of a file has found so far.

    A reader adds each text as soon as it finds it, so that the reading ends at the limit or at a
    cancel. `Edits` does that for its readers. The sum is the document's `characters`.

    In some formats the units depend on the whole file. While such a reader gathers the file's
    parts, it adds to a second count what will be text whatever follows.
    """

    def __init__(self, options: FileOptions) -> None:
        self._limit = options.text_limit
        self.characters = 0

    def add(self, characters: int) -> None:
        stopping.check()
        self.characters += characters
        if self._limit is not None and self.characters > self._limit:
            message = f"The file has more than the limit of {self._limit:,} characters. Split it."
            raise TooMuchText("document_too_large", message)


class ReaderWarning(NamedTuple):
    """A warning that arose in reading or writing a file, and not in translating a unit."""

    notice: Notice
    location: str
    position: int  # how many of the document's units come before it


class Landmark(NamedTuple):
    value: Hashable
    location: str


Written = Iterable[ReaderWarning] | None  # the warnings that arose in writing a file, if any can


@dataclass(frozen=True)
class Document:
    """A file that was read. Its source must stay open until `write` has run.

    Plain text and datasets may be larger than memory, so they are read as a series of documents.
    """

    units: Sequence[Unit]
    write: Callable[[Sequence[Content], BinaryIO], Written]  # takes one translation for each unit
    characters: int  # how many count towards the limits
    warnings: Sequence[ReaderWarning] = ()
    size: int = 0  # the bytes of the file that it was read from
    # As `write`, but an entry's notes or a record's details say what was found.
    write_with_findings: Callable[[Sequence[Content], BinaryIO, Findings], Written] | None = None
    owners: Sequence[int] = ()  # in a dataset, the index of the record that each unit belongs to
    skipped: Skipped = NOTHING_SKIPPED
    replaced: Collection[int] = ()  # the indices of the units whose translation takes their place
    # What a translation must leave as it is, where units have no keys to show that: cues' times.
    outline: Sequence[Landmark] = ()
    # In a strings file, where each unit stands in what `write` makes of the units' own content.
    places: Callable[[], Sequence[Range]] | None = None

    def write_all(
        self, translations: Sequence[Content], output: BinaryIO, findings: Findings
    ) -> list[ReaderWarning]:
        """Write the file, with the findings if its format has a place for them."""
        if self.write_with_findings:
            return list(self.write_with_findings(translations, output, findings) or ())
        return list(self.write(translations, output) or ())


def locate(unit: Unit, notice: Notice) -> str:
    """Where in the file a warning about this unit applies."""
    first = _first_line(unit)
    return f"line {first + notice.line - 1}" if first and notice.line else unit.location


def locate_each(unit: Unit, segments: Iterable[Segment]) -> Iterator[str]:
    """Where in the file each of the unit's segments starts. They must be in that order."""
    line, done = _first_line(unit), 0
    for segment in segments:
        if line:
            line, done = line + len(LINE_END.findall(unit.text, done, segment.start)), segment.start
        yield f"line {line}" if line else unit.location


def _first_line(unit: Unit) -> int | None:
    return 1 if unit.location == WHOLE_FILE else unit.first_line


def split_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line with its own line end. A form feed or U+2028 ends no line."""
    return ((line[1], line[2]) for line in stopping.stoppable(_LINE.finditer(text)) if line[0])


def invalid(message: str) -> BadRequest:
    return BadRequest("invalid_document", message)


def bad_record(reason: str) -> Notice:
    return Notice(BAD_RECORD, f"The record was kept as it was. {reason}")


def malformed(kind: str, line: int, problem: str) -> BadRequest:
    return invalid(f"Line {line} of the {kind} file {problem}")
