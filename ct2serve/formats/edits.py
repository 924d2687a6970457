"""Change parts of a text file, and copy the rest character for character."""

import bisect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ct2serve.formats.document import TextDocument, Unit
from ct2serve.text.notices import Notice

LINE_END = re.compile(r"\r\n?|\n")


class _Edit(NamedTuple):
    start: int
    end: int
    units: range  # the units whose translations `write` takes
    write: Callable[..., str]


class Edits:
    """The changes to one file. A reader notes them as it finds them, and returns `document()`.

    No file is ever written from a parsed tree, so its comments, order and layout cannot change.
    Ranges may come in any order, but must not overlap.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(text))]
        self.newline = found[0] if (found := LINE_END.search(text)) else "\n"
        self._units: list[Unit] = []
        self._edits: list[_Edit] = []
        self._warnings: dict[str, tuple[str, Notice]] = {}

    def line(self, offset: int) -> int:
        return bisect.bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line(offset) - 1]

    def replace(self, start: int, end: int, new: str) -> None:
        self.fill(start, end, [], lambda: new)

    def translate(self, start: int, end: int, unit: Unit, write: Callable[[str], str]) -> None:
        """Replace a value with its translation. One that comes back unchanged is not respelled."""
        if any(map(str.isalpha, unit.text)):
            self.fill(
                start,
                end,
                [unit],
                lambda new: self.text[start:end] if new == unit.text else write(new),
            )

    def fill(self, start: int, end: int, units: Sequence[Unit], write: Callable[..., str]) -> None:
        """Replace a range with `write(*translations)`, which gets one for each unit."""
        first = len(self._units)
        self._units += units
        self._edits.append(_Edit(start, end, range(first, len(self._units)), write))

    def warn(self, location: str, notice: Notice) -> None:
        """Only the first warning with each code is kept."""
        self._warnings.setdefault(notice.code, (location, notice))

    def render(self, translations: Sequence[str]) -> str:
        parts, done = [], 0
        for start, end, units, write in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self.text[done:start], write(*(translations[at] for at in units))]
            done = end
        return "".join(parts) + self.text[done:]

    def document(self, **options: Any) -> TextDocument:
        return TextDocument(self._units, self.render, options, list(self._warnings.values()))
