"""Change parts of a text file, and copy the rest character for character."""

import array
import bisect
import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import BinaryIO, NamedTuple

from ct2serve.formats.document import Document, FileOptions, Findings, ReaderWarning, TextCount
from ct2serve.formats.notes import note_for
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.notices import Notice
from ct2serve.text.ranges import Range, edited
from ct2serve.text.unit import Content, Unit, spelled, words

_LINES_AT_ONCE = 4096


class _Edit(NamedTuple):
    start: int
    end: int
    units: range  # the units whose translations `write` takes
    write: Callable[..., str]


class _Notes(NamedTuple):
    start: int
    end: int
    parts: Mapping[int, str]
    write: Callable[[list[str]], str]

    def new_text(self, translations: Sequence[Content], findings: Findings) -> str:
        notes = (
            note_for(notice, words(translations[at]), part)
            for at, part in self.parts.items()
            if at in findings
            for notice in findings[at].warnings
        )
        return self.write(list(dict.fromkeys(notes)))


class Edits:
    """The changes to one file. A reader notes them as it finds them, and returns `document()`.

    No file is ever written from a parsed tree, so its comments, order and layout cannot change.
    Ranges may come in any order, but must not overlap. Units can be added only if it has the
    file's `options`, since they count against its limit.
    """

    def __init__(self, text: str, options: FileOptions | None = None) -> None:
        self.text = text
        self._count = TextCount(options) if options else None
        self._is_only_read = bool(options and options.is_only_read)
        self._line_starts = array.array("q", [0])  # as far as they have been asked for
        self._later_starts = map(re.Match.end, LINE_END.finditer(text))
        self.newline = found[0] if (found := LINE_END.search(text)) else "\n"
        self._units: list[Unit] = []
        self._replaced: set[int] = set()
        self._edits: list[_Edit | _Notes] = []
        self._warnings: list[ReaderWarning] = []

    def line(self, offset: int) -> int:
        while self._line_starts[-1] < offset and (
            more := [*itertools.islice(self._later_starts, _LINES_AT_ONCE)]
        ):
            stopping.check()
            self._line_starts.extend(more)
        return bisect.bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line(offset) - 1]

    def replace(self, start: int, end: int, new: str) -> None:
        self.fill(start, end, [], lambda: new)

    def add_unit(self, start: int, end: int, unit: Unit, write: Callable[[Content], str]) -> None:
        """Replace a range with `write(translation)`, unless it has no letter or is unchanged."""
        if any(map(str.isalpha, unit.text)):
            self._replaced.update(self.fill(start, end, [unit], write))

    def fill(self, start: int, end: int, units: Iterable[Unit], write: Callable[..., str]) -> range:
        """Replace a range with `write(*translations)`, which gets one for each unit. Returns the
        indices of the units."""
        stopping.check()
        first = len(self._units)
        for unit in units:
            assert self._count, "A reader must give its options to Edits."
            self._count.add(len(unit.text))
            self._units.append(unit)
        indices = range(first, len(self._units))
        if not (indices and self._is_only_read):
            self._edits.append(_Edit(start, end, indices, write))
        return indices

    def add_notes(
        self, start: int, end: int, parts: Mapping[int, str], write: Callable[[list[str]], str]
    ) -> None:
        """Replace a range with `write(notes)`, which gets a line for each warning about an entry.

        `parts` has the index of each of the entry's units, with a name for it if it needs one.
        """
        self._edits.append(_Notes(start, end, parts, write))

    def warn(self, location: str, notice: Notice) -> None:
        stopping.check()
        self._warnings.append(ReaderWarning(notice, location, len(self._units)))

    def render(self, translations: Sequence[Content], findings: Findings | None = None) -> str:
        new = (
            (e.start, e.end, self._new_text(e, translations, findings or {}))
            for e in self._ordered()
        )
        return edited(self.text, new)

    def _new_text(
        self, edit: _Edit | _Notes, translations: Sequence[Content], findings: Findings
    ) -> str:
        if isinstance(edit, _Notes):
            return edit.new_text(translations, findings)
        is_unchanged = any(
            at in self._replaced and spelled(translations[at]) == spelled(self._units[at].content)
            for at in edit.units
        )
        if is_unchanged:
            return self.escaped(self.text[edit.start : edit.end])
        return self.escaped(edit.write(*(translations[at] for at in edit.units)))

    def escaped(self, new: str) -> str:
        """A format may change all that is written for a range, even a text that stays."""
        return new

    def _ordered(self) -> Iterable[_Edit | _Notes]:
        return stopping.stoppable(sorted(self._edits, key=lambda edit: (edit.start, edit.end)))

    def _places(self) -> list[Range]:
        contents, growth = [unit.content for unit in self._units], 0
        places = [(0, 0)] * len(contents)
        for edit in self._ordered():
            start = edit.start + growth
            growth += len(self._new_text(edit, contents, {})) - (edit.end - edit.start)
            for index in edit.units if isinstance(edit, _Edit) else ():
                places[index] = start, edit.end + growth
        return places

    def document(self) -> Document:
        def write(
            translations: Sequence[Content], output: BinaryIO, findings: Findings | None = None
        ) -> None:
            output.write(self.render(translations, findings).encode())

        return Document(
            self._units,
            write,
            self._count.characters if self._count else 0,
            self._warnings,
            write_with_findings=write,
            replaced=self._replaced,
            places=self._places,
        )
