"""A text as the pipeline reads it, with the way back to what was written.

Every protected span and every tag is one character of the reading, so layout, sentences and
chunks are plain offsets, and whatever is not translated is copied from what was written:

    written   See <b>R&amp;D</b> at {url}.
    reading   See TR&DT at W.                (T for TAG, W for WORD)
"""

import enum
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ct2serve.text.characters import TAG
from ct2serve.text.notices import Notice
from ct2serve.text.stopping import stoppable
from ct2serve.text.unit import Segment


class TagKind(enum.Enum):
    """What a reader knows about a tag. `readers/arrangement.py` decides by it."""

    CONTROL = enum.auto()  # the start of a link or a label
    STYLE = enum.auto()  # the start of bold text or the like
    OTHER = enum.auto()  # the start of another inline element
    RUN = enum.auto()  # the start of an element that never ends a sentence
    DROP_CAP = enum.auto()  # the start of an element that its class names as one
    LINE_BREAK = enum.auto()
    EMPTY = enum.auto()  # a whole element with no text, such as <x></x>
    PLACEHOLDER = enum.auto()  # an XML element that closes itself, such as <x/>
    PARTED_START = enum.auto()  # the two tags of an inline element that was found to end sentences
    PARTED_END = enum.auto()


class Span(NamedTuple):
    """A range of a passage that is to be read as one character."""

    start: int
    end: int
    reading: str
    written: str | None = None  # to write in its place; by default, what was there
    opener: int | None = None  # for a closing tag, the start of the span that it closes
    kind: TagKind | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """A text's reading, and for each character of that, what was written and where.

    A tag that is its own partner is a mark: it has no content, as a comment has none.
    """

    reading: str
    cells: Sequence[str]  # what was written for each character of the reading
    source: str  # the whole text of the unit, of which a passage may be a part
    starts: Sequence[int]  # each character's offset in the source, and then the passage's end
    partners: dict[int, int] = field(default_factory=dict)  # the two tags of a pair, both ways
    kinds: dict[int, TagKind] = field(default_factory=dict)  # by offset, in rising order
    escape: Callable[[str], str] = str  # makes new text safe to write
    is_plain: bool = False  # plain text, which may have shortcut marks and wrapped lines

    @classmethod
    def of(cls, text: str) -> "Passage":
        """A unit's whole text, with each character read as itself."""
        return cls(text, text, text, range(len(text) + 1))

    def written(self, start: int = 0, end: int | None = None) -> str:
        cells = self.cells[start:end]
        return cells if isinstance(cells, str) else "".join(cells)

    def locate(self, start: int, end: int) -> tuple[int, int, str]:
        """The range of the source from which a range of the reading comes, and its text."""
        first, last = self.starts[start], self.starts[end]
        return first, last, self.source[first:last]

    def kept(self, start: int, end: int, message: str) -> Segment:
        """The segment for a range that has words and is not translated. `message` says why."""
        first, last, source = self.locate(start, end)
        return Segment(first, last, source, source, (Notice("untranslated", message),))

    def part(self, start: int, end: int) -> "Passage":
        """A range as a passage of its own. A tag whose partner lies outside it gets no partner."""
        offsets = range(start, end) if self.partners or self.kinds else ()
        partners = {
            at - start: self.partners[at] - start
            for at in offsets
            if start <= self.partners.get(at, -1) < end
        }
        kinds = {at - start: self.kinds[at] for at in offsets if at in self.kinds}
        reading, cells = self.reading[start:end], self.cells[start:end]
        starts = self.starts[start : end + 1]
        return Passage(
            reading, cells, self.source, starts, partners, kinds, self.escape, self.is_plain
        )

    def replace(self, spans: Iterable[Span]) -> "Passage":
        """Read each span as one character. They come in order, and do not overlap.

        If a span has its own `written`, the tags inside it are kept: those that open first go
        before it, and the others after it. An empty span adds a character to the reading for
        which nothing was written.
        """
        reading: list[str] = []
        cells: list[str] = []
        starts = array("I")
        moved: dict[int, int] = {}  # the new offset of each tag
        pairs, kinds = dict(self.partners), dict(self.kinds)
        tags = self.partners.keys() | self.kinds.keys()

        def copy(start: int, end: int) -> None:
            if tags:
                moved.update(
                    {at: len(cells) + at - start for at in range(start, end) if at in tags}
                )
            reading.append(self.reading[start:end])
            cells.extend(self.cells[start:end])
            starts.extend(self.starts[start:end])

        done = 0
        for span in stoppable(spans):
            copy(done, span.start)
            done = span.end
            inside = range(span.start, done) if span.written is not None else ()
            held = [at for at in inside if self.reading[at] == TAG]
            while held and self.partners.get(held[0], -1) > held[0]:
                copy(held[0], held.pop(0) + 1)
                starts[-1] = self.starts[span.start]
            if span.reading == TAG or span.kind:
                moved[span.start] = len(cells)
            if span.opener is not None:
                pairs[span.start], pairs[span.opener] = span.opener, span.start
            if span.kind:
                kinds[span.start] = span.kind
            reading.append(span.reading)
            cells.append(self.written(span.start, done) if span.written is None else span.written)
            starts.append(self.starts[span.start])
            for at in held:
                copy(at, at + 1)
                starts[-1] = self.starts[done]
        if not reading:
            return self
        copy(done, len(self.reading))
        starts.append(self.starts[-1])
        partners = {moved[a]: moved[b] for a, b in pairs.items() if a in moved and b in moved}
        kinds = dict(sorted((moved[at], kind) for at, kind in kinds.items() if at in moved))
        text = "".join(reading)
        return Passage(
            text, cells, self.source, starts, partners, kinds, self.escape, self.is_plain
        )
