"""A text as the pipeline reads it, with the way back to what was written.

Every protected span and every tag is one character of the reading, so layout, sentences and
chunks are plain offsets, and whatever is not translated is copied from what was written:

    written   See <b>R&amp;D</b> at {url}.
    reading   See TR&DT at W.                (T for TAG, W for WORD)
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ct2serve.text.stopping import stoppable

# Noncharacters, which Unicode sets aside for a program's own use.
WORD = "\ufdd0"  # a span that plays a word's part, such as a URL
ORDERED = "\ufdd1"  # one that must not pass another of its kind, such as `%s`
ORNAMENT = "\ufdd2"  # one that a sentence does not need at its edge, such as an emoji
TAG = "\ufdd3"  # markup that the model never sees

# Inside one sentence each span has a character of its own, from the block of its kind.
FIRST_STAND_IN = {WORD: 0xF0000, ORNAMENT: 0xF0000, ORDERED: 0xF1000}
FIRST_FOREIGN = 0xF2000  # words that the model cannot read
STAND_IN = "[\U000f0000-\U000f2fff]"
ORDERED_STAND_IN = "[\U000f1000-\U000f1fff]"
RESERVED = re.compile("[\ufdd0-\ufdd3\U000f0000-\U000f2fff]")
LINE_END = re.compile(r"\r\n?|\n")


class Span(NamedTuple):
    """A range of a passage that is to be read as one character."""

    start: int
    end: int
    reading: str
    written: str | None = None  # to write in its place; by default, what was there
    opener: int | None = None  # for a closing tag, the start of the span that it closes


@dataclass(frozen=True, slots=True)
class Passage:
    """A text's reading, and what was written for each character of it.

    A tag that is its own partner is a mark: it holds nothing, as a comment does not.
    """

    reading: str
    cells: Sequence[str]  # what was written for each character of the reading
    partners: dict[int, int] = field(default_factory=dict)  # the two tags of a pair, both ways
    escape: Callable[[str], str] = str  # makes new text safe to write

    def written(self, start: int, end: int) -> str:
        cells = self.cells[start:end]
        return cells if isinstance(cells, str) else "".join(cells)

    def lines(self, offsets: Iterable[int]) -> Iterator[int]:
        """For each offset of the reading, in rising order, its line in what was written."""
        line, done = 1, 0
        for offset in offsets:
            line += len(LINE_END.findall(self.written(done, offset)))
            done = offset
            yield line

    def replace(self, spans: Iterable[Span]) -> "Passage":
        """Read each span as one character. They come in order, and do not overlap.

        A tag inside a span that has its own `written` is kept, after the span. An empty span
        adds a character to the reading for which nothing was written.
        """
        reading: list[str] = []
        cells: list[str] = []
        moved: dict[int, int] = {}
        pairs = dict(self.partners)

        def copy(start: int, end: int) -> None:
            if self.partners:
                tags = (at for at in range(start, end) if at in self.partners)
                moved.update({at: len(cells) + at - start for at in tags})
            reading.append(self.reading[start:end])
            cells.extend(self.cells[start:end])

        done = 0
        for span in stoppable(spans):
            copy(done, span.start)
            done = span.end
            if span.reading == TAG:
                moved[span.start] = len(cells)
            if span.opener is not None:
                pairs[span.start], pairs[span.opener] = span.opener, span.start
            reading.append(span.reading)
            cells.append(self.written(span.start, done) if span.written is None else span.written)
            for at in range(span.start, done) if span.written is not None else ():
                if at in self.partners or self.reading[at] == TAG:
                    copy(at, at + 1)
        if not reading:
            return self
        copy(done, len(self.reading))
        partners = {moved[a]: moved[b] for a, b in pairs.items() if a in moved and b in moved}
        return Passage("".join(reading), cells, partners, self.escape)


def read_plain(text: str) -> Passage:
    typed = (Span(*found.span(), ORNAMENT) for found in RESERVED.finditer(text))
    return Passage(text, text).replace(typed)
