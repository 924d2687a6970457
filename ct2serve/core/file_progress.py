"""What the caller hears while a file is translated, and what it may save in order to resume."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ct2serve.formats.document import (
    BAD_RECORD,
    Document,
    FileOptions,
    ReaderWarning,
    locate,
    locate_each,
)
from ct2serve.formats.selection import NOTHING_SKIPPED, Skipped
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment, Unit

# These warnings are given once, since every unit would repeat them.
_ABOUT_THE_FILE = (
    "pivot",
    "unsure_language",
    "other_language_replaced",
    "checker_unavailable",
    "memory_unused",
)


class FileWarning(NamedTuple):
    code: str
    message: str
    location: str  # such as "line 3" or "slide 2"


class FileSegment(NamedTuple):
    segment: Segment  # without the warnings that are about the whole file
    location: str
    source_lang: str | None  # None if it was detected
    target_lang: str


class UnitOutcome(NamedTuple):
    """What became of one unit."""

    translation: str  # with one character for each code, as `FlatContent` writes it
    warnings: tuple[Notice, ...] = ()  # all of them, those of its segments too
    segments: tuple[Segment, ...] = ()  # if the options ask for them
    quality: float | None = None  # if the options ask for it


class Totals(NamedTuple):
    """How much of a file was translated, and how much was not chosen."""

    characters: int = 0  # of the source
    skipped: Skipped = NOTHING_SKIPPED

    def plus(self, document: Document) -> "Totals":
        before, (texts, characters, unmatched) = self.skipped, document.skipped
        skipped = Skipped(before.texts + texts, before.characters + characters, unmatched)
        return Totals(self.characters + document.characters, skipped)


class Progress:
    """Follows a file's translation. Override what you need."""

    def advanced(self, size: float) -> None:
        """This many more bytes of the source are done."""

    def warned(self, warning: FileWarning) -> None:
        """Something could not be kept."""

    def listed(self, entry: FileSegment | FileWarning) -> None:
        """The next segment, if the options ask for segments, or a warning that none has brought."""

    def replay(self) -> list[UnitOutcome] | None:
        """The next block's units, if an interrupted run has saved them."""
        return None

    def save(self, units: Sequence[UnitOutcome]) -> None:
        """The units of a block that `replay` did not have."""


def own_warnings(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Those of a unit's or a segment's warnings that are not about the whole file."""
    return tuple(notice for notice in notices if notice.code not in _ABOUT_THE_FILE)


class Teller:
    """Gives `Progress` the reader's warnings and the units' together, in the order of the file."""

    def __init__(self, progress: Progress, options: FileOptions) -> None:
        self._progress, self._options = progress, options
        self._of_the_reader: deque[ReaderWarning] = deque()
        self._told: set[str] = set()
        self._bad_records: set[int] = set()  # of the present document

    def tell(self, document: Document, first: int, outcomes: Sequence[UnitOutcome]) -> None:
        """`outcomes` are those of the document's units from the index `first` on."""
        if not first:
            self._of_the_reader, self._bad_records = deque(document.warnings), set()
        for index, outcome in enumerate(outcomes, first):
            self._tell_of_reader(up_to=index)
            if document.owners and any(each.code == BAD_RECORD for each in outcome.warnings):
                if document.owners[index] in self._bad_records:  # a record counts once
                    continue
                self._bad_records.add(document.owners[index])
            if outcome.warnings or outcome.segments:
                self._tell_of_unit(document.units[index], outcome)
        self._tell_of_reader(up_to=first + len(outcomes))

    def tell_of_writing(self, warnings: Iterable[ReaderWarning]) -> None:
        for notice, location, _ in warnings:
            self._warn(notice, location, is_listed=True)

    def _tell_of_unit(self, unit: Unit, outcome: UnitOutcome) -> None:
        segments = [
            replace(each, warnings=own_warnings(each.warnings)) for each in outcome.segments
        ]
        of_segments = {notice for segment in segments for notice in segment.warnings}
        for notice in outcome.warnings:
            self._warn(notice, locate(unit, notice), is_listed=notice not in of_segments)
        languages = self._options.source, self._options.target
        for segment, location in zip(segments, locate_each(unit, segments), strict=True):
            self._progress.listed(FileSegment(segment, location, *languages))

    def _tell_of_reader(self, up_to: int) -> None:
        while self._of_the_reader and self._of_the_reader[0].position <= up_to:
            notice, location, _ = self._of_the_reader.popleft()
            self._warn(notice, location, is_listed=True)

    def _warn(self, notice: Notice, location: str, is_listed: bool) -> None:
        if notice.code in _ABOUT_THE_FILE:
            if notice.message in self._told:
                return
            self._told.add(notice.message)
        warning = FileWarning(notice.code, notice.message, location)
        self._progress.warned(warning)
        if is_listed:
            self._progress.listed(warning)
