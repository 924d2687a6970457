"""The tags of one sentence, set into one translation of it."""

import bisect
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ct2serve.text.ranges import Range
from ct2serve.text.tags.letters import LetterTags
from ct2serve.text.tags.matching import Words
from ct2serve.text.tags.outline import CONTENT, INSIDE_WORD, NodeKind, TagNode
from ct2serve.text.tags.sharing import Sharing

# At the start of a line, Markdown would take these for a list, a heading, a quotation or a table.
_BLOCK_START = re.compile(r"[-+*#>=|~:]|\d+[.)]")
_SIGN_PULL = 4  # how many words a line break moves to stay after its comma


class _Insertion(NamedTuple):
    offset: int  # in the translation
    written: str
    is_space: bool = False  # it replaces the space at its offset


class PlacedTags:
    """Finds the words of a translation that each element of its source should hold.

    Every tag is written once, and inside the same elements as before. The one exception is a
    line end that only wrapped the source: it is left out where the translation has no room.
    """

    def __init__(
        self,
        sentence: TagNode,
        source: str,
        output: str,
        hints: Mapping[str, Sequence[str]],
        escape: Callable[[str], str],
    ) -> None:
        self._source, self._output, self._hints, self._escape = source, output, hints, escape
        self._words = Words(source, output)
        self.doubted: list[TagNode] = []  # their match was weak, so a second hint may help
        self.guessed: list[TagNode] = []  # they may be on the wrong words
        self.emptied: list[TagNode] = []  # they held text, and now hold none
        self.strayed: set[str] = set()  # the stand-ins that left their element, or entered one
        whole = (0, len(self._words.offsets))
        self._insertions = list(self._inside(sentence, whole, 0, len(output)))

    def add(self, tags: LetterTags) -> None:
        """Put tags round their letters, inside the elements that hold those or before them all."""
        start, end = tags.new_range(self._source, self._output)
        at = 0
        if not tags.is_outermost:
            offsets = list(itertools.accumulate((each.offset for each in self._insertions), max))
            at = (bisect.bisect_right if start < end else bisect.bisect_left)(offsets, start)
            end = min([end, *offsets[at : at + 1]])
        self._insertions[at:at] = [_Insertion(start, tags.opening), _Insertion(end, tags.closing)]

    def written(self) -> str:
        parts, done = [], 0
        for offset, written, is_space in self._insertions:
            offset = max(offset, done)
            parts += [self._escape(self._output[done:offset]), written]
            done = offset + (is_space and self._output.startswith(" ", offset))
        return "".join(parts) + self._escape(self._output[done:])

    def _inside(self, parent: TagNode, room: Range, start: int, end: int) -> Iterator[_Insertion]:
        """The markup inside a node that got the words in `room`, between these two offsets."""
        if parent.kind is NodeKind.WORD:
            yield from self._by_letters(parent, start, end)
            return
        if not parent.children:
            return
        sharing = Sharing(parent, self._without_own_signs(parent, room), self._words, self._hints)
        self.doubted += sharing.doubted
        self.guessed += sharing.guessed
        placed = self._in_order(parent, room, sharing.ranges)
        for at, ((first, last), child) in enumerate(placed):
            self._note_faults(child, first, last)
            if first < last:
                low, high = self._characters(parent, placed, at, (start, end))
                yield _Insertion(low, child.opening)
                yield from self._inside(child, (first, last), low, high)
                yield _Insertion(high, child.closing)
            else:
                offset = min(max(self._between(first, child), start), end)
                written = self._wordless(child)
                if self._stands_alone(child) and self._output[:offset][-1:] == " ":
                    written += " "
                yield _Insertion(offset, written, child.kind is NodeKind.SPACE)

    def _stands_alone(self, child: TagNode) -> bool:
        """Whether it stood between two spaces. The translation has one, so one must be added."""
        sides = self._source[: child.start][-1:] + self._source[child.end :][:1]
        return child.kind in (NodeKind.ELEMENT, NodeKind.MARK) and sides == "  "

    def _without_own_signs(self, parent: TagNode, room: Range) -> Range:
        """The room less the signs at its edges that no child held, as the `!` of `<b>Stop</b>!`."""
        low, high = room
        if parent.filler:
            held = [c for c in parent.children if c.phrase and c.kind is not NodeKind.ANCHOR]
            if self._source[parent.start : held[0].start].strip():
                while low + 1 < high and not self._words.count(low, low + 1):
                    low += 1
            if self._source[held[-1].end : parent.end].strip():
                while low + 1 < high and not self._words.count(high - 1, high):
                    high -= 1
        return low, high

    def _in_order(
        self, parent: TagNode, room: Range, ranges: Mapping[TagNode, Range]
    ) -> list[tuple[Range, TagNode]]:
        """Every child with its range, which is empty if it gets no words."""
        placed = []
        low, high = room
        reached = low
        inner = {at for first, last in ranges.values() for at in range(first + 1, last)}
        for child in parent.children:
            if child in ranges:
                placed.append((ranges[child], child))
                reached = ranges[child][1] if parent.kind is NodeKind.SENTENCE else reached
                continue
            places = [at for at in range(reached, high + 1) if at not in inner]
            if (
                parent.kind is NodeKind.SENTENCE
                or not self._source[parent.start : child.start].strip()
            ):
                places = [reached]
            elif not self._source[child.end : parent.end].strip():
                places = [high]
            elif _is_wrapping(child):
                taken = {words[0] for words, other in placed if other.kind is NodeKind.SPACE}
                places = [at for at in places if low < at < high and self._can_wrap(at)]
                places = [at for at in places if at not in taken]
            if places:
                reached = min(places, key=functools.partial(self._cost, child, room))
                placed.append(((reached, reached), child))
        return sorted(placed, key=lambda entry: entry[0])

    def _has_space_before(self, word: int) -> bool:
        offsets = self._words.offsets
        return 0 < word < len(offsets) and self._output.startswith(" ", offsets[word - 1][1])

    def _can_wrap(self, word: int) -> bool:
        starts_block = _BLOCK_START.match(self._output, self._words.offsets[word][0])
        return self._has_space_before(word) and not starts_block

    def _cost(self, child: TagNode, room: Range, word: int) -> int:
        """How badly the place before this word suits markup that holds no words."""
        cost = abs(word - self._words.at(child.start))
        if child.kind is NodeKind.SPACE:
            sign = self._source[: child.start].rstrip()[-1:]
            cost -= _SIGN_PULL * (
                word > 0 and sign in ",;:" and self._words.texts[word - 1] == sign
            )
            cost += 2 * _SIGN_PULL * ((not self._has_space_before(word)) + 2 * (word in room))
        return cost

    def _between(self, word: int, child: TagNode) -> int:
        """The offset before this word, on the same side of the space as in the source."""
        offsets = self._words.offsets
        is_after = child.kind is not NodeKind.SPACE and self._source[: child.start][-1:].isspace()
        if is_after and word < len(offsets):
            return offsets[word][0]
        return offsets[word - 1][1] if word else 0

    def _wordless(self, child: TagNode) -> str:
        """What to write for a child that got no words. If it held only a sign, that is kept."""
        if child.kind is NodeKind.ELEMENT and not CONTENT.search(child.phrase):
            return child.written(self._source, self._escape)
        inner = (each for each in child.children if not _is_wrapping(each))
        return child.opening + "".join(map(self._wordless, inner)) + child.closing

    def _characters(
        self, parent: TagNode, placed: list[tuple[Range, TagNode]], at: int, bounds: Range
    ) -> Range:
        """The offsets of a child's words in the translation, with any spaces that belong to it."""
        (first, last), child = placed[at]
        offsets, source = self._words.offsets, self._source
        low, high = offsets[first][0], offsets[last - 1][1]
        if not parent.filler:
            return low, high
        # Where the children held the spaces between them, they must in the translation too.
        before = placed[at - 1][1] if at else None
        after = placed[at + 1][1] if at + 1 < len(placed) else None
        if before is None:
            low = bounds[0] if _is_filled(parent) else low
        elif source[child.start].isspace() and first:
            low = offsets[first - 1][1]
        if after is None:
            high = bounds[1] if _is_filled(parent) else high
        elif after.phrase and last < len(offsets):
            is_next_ones = source[after.start].isspace() or not _is_filled(parent)
            if source[child.end - 1].isspace() or not is_next_ones:
                high = offsets[last][0]
        return max(low, bounds[0]), min(high, bounds[1])

    def _by_letters(self, word: TagNode, start: int, end: int) -> Iterator[_Insertion]:
        """A tag a third of the way through a word goes a third of the way through the new word."""
        size = word.end - word.start
        edges = sorted({offset for each in word.walk() for offset in (each.start, each.end)})
        offsets = {word.start: start, word.end: end}
        for at, edge in enumerate(edges[1:-1], 1):
            offset = start + round((edge - word.start) * (end - start) / size)
            if not INSIDE_WORD.match(self._source, edge):
                side = 0 if self._source[edge - 1].isspace() else 1
                offset = min((abs(s[side] - offset), s[side]) for s in self._words.offsets)[1]
            offset = min(max(offset, offsets[edges[at - 1]] + 1), end - (len(edges) - 1 - at))
            offsets[edge] = max(offset, offsets[edges[at - 1]])

        def insertions(parent: TagNode) -> Iterator[_Insertion]:
            for child in parent.children:
                low, high = offsets[child.start], offsets[child.end]
                had_text = CONTENT.search(self._source, child.start, child.end)
                if had_text and not CONTENT.search(self._output, low, high):
                    self.emptied.append(word)
                if not _is_wrapping(child):
                    yield _Insertion(low, child.opening)
                    yield from insertions(child)
                    yield _Insertion(high, child.closing)

        return insertions(word)

    def _note_faults(self, child: TagNode, first: int, last: int) -> None:
        if child.needs and not self._words.count(first, last):
            self.emptied.append(child)
        elif child.kind is not NodeKind.ANCHOR and child.phrase:
            words, own = self._words, set(self._words.stand_ins_of(child.phrase))
            if strayed := own.symmetric_difference(words.stand_ins_in(first, last)):
                self.strayed.update(words.texts[at][0] for at in strayed)
                self.guessed.append(child)


def _is_wrapping(node: TagNode) -> bool:
    """Whether it is a line end that a reader sees as a space. Two spaces make a line break."""
    written = node.opening + node.closing
    return node.kind is NodeKind.SPACE and written.isspace() and not written.startswith("  ")


def _is_filled(parent: TagNode) -> bool:
    """Whether its children hold every character of it."""
    return sum(child.end - child.start for child in parent.children) == parent.end - parent.start
