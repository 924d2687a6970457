"""How the words of a translation are shared among elements that have one parent."""

import itertools
from collections.abc import Mapping, Sequence

from ct2serve.text.ranges import Range
from ct2serve.text.tags.matching import SimilarWords, Words
from ct2serve.text.tags.outline import CONTENT, NodeKind, TagNode

_SURE = 0.6  # the likeness from which a match is not doubted
_NEAR = 3  # words


class Sharing:
    """Gives each child of an element its own range of the parent's words.

    The child with the best match chooses first, but none may take the words that the others
    need in order to hold some text. A child with no match gets the words in its position.
    """

    def __init__(
        self, parent: TagNode, room: Range, words: Words, hints: Mapping[str, Sequence[str]]
    ) -> None:
        self._parent, self._room, self._words = parent, room, words
        self._children = [child for child in parent.children if child.phrase]
        self.ranges: dict[TagNode, Range] = {}  # a child that gets no words is left out
        self.doubted: list[TagNode] = []  # their match was weak, so a second hint may help
        self.guessed: list[TagNode] = []  # nothing matched them, so they were placed by position
        matches = {
            child: words.matches(child, hints.get(child.phrase, ()), room)
            for child in self._children
            if child is not parent.filler or child.phrase in hints
        }
        self._waiting = dict.fromkeys(self._children)
        self._matched: set[TagNode] = set()
        self._taken: set[int] = set()
        # How many free words there are beyond those that the waiting children need.
        self._spare = words.count(*room) - sum(child.needs for child in self._children)
        self._share(matches)
        if parent.filler:
            self._give_out_the_rest()

    def _share(self, matches: dict[TagNode, list[SimilarWords]]) -> None:
        def rank(child: TagNode) -> tuple[float, int]:
            best = matches[child][0].score if matches[child] else 0.0
            return -round(best, 1), -len(child.phrase)

        filler, ranked = self._parent.filler, sorted(matches, key=rank)
        for child in (child for child in ranked if child.kind is not NodeKind.ANCHOR):
            match = next((m for m in matches[child] if self._fits(child, m.words)), None)
            is_sure = match and match.likeness >= _SURE
            if match and (is_sure or child is not filler):
                self._give(child, match.words)
                self._matched.add(child)
            if not is_sure and child is not filler and any(map(str.isalpha, child.phrase)):
                self.doubted.append(child)
        for child in sorted(self._waiting, key=lambda child: (not child.needs, child.start)):
            if child.kind is not NodeKind.ANCHOR and child is not filler:
                self._give(child, self._by_position(child))
                if not self._is_settled(child):
                    self.guessed.append(child)
        if filler and filler in self._waiting:
            self._give(filler, max(self._free(filler), key=lambda room: self._worth(filler, room)))
        for anchor in list(self._waiting):
            fitting = (m.words for m in matches[anchor] if self._fits(anchor, m.words))
            self._give(anchor, next(fitting, None) or self._by_position(anchor))

    def _is_settled(self, child: TagNode) -> bool:
        """Whether a child's position is enough to place it.

        It is for a sign. Where the children hold all the words, it is also for the first or last
        child whose neighbour was matched, since that child gets whatever lies beyond.
        """
        if not CONTENT.search(child.phrase):
            return True
        at, last = self._children.index(child), len(self._children) - 1
        if not self._parent.filler or at not in (0, last):
            return False
        neighbour = self._children[1 if at == 0 else -2]
        return neighbour in self._matched

    def _worth(self, filler: TagNode, room: Range) -> tuple[bool, int, float]:
        """How well a free range suits the filler. The other free ranges will go to its siblings.

        Best is one that is large enough, then one with the filler's stand-ins, and then the one
        that is longest in proportion to the sibling that would otherwise get it.
        """
        count = self._words.count(*room)
        own = set(self._words.stand_ins_of(filler.phrase)).intersection(range(*room))
        beside = (
            c for c, (first, last) in self.ranges.items() if last == room[0] or first == room[1]
        )
        longest = max((len(child.phrase) for child in beside), default=1)
        return count >= filler.needs, len(own), count / longest

    def _give(self, child: TagNode, words: Range) -> None:
        del self._waiting[child]
        self._taken.update(range(*words))
        self._spare -= self._words.count(*words) - child.needs
        if words[0] < words[1]:
            self.ranges[child] = words

    def _free(self, child: TagNode) -> list[Range]:
        """The ranges that no child has yet, and that this one may have."""
        low, high = self._room
        if self._parent.kind is NodeKind.SENTENCE:
            taken = self.ranges.items()
            low = max([low, *(last for other, (_, last) in taken if other.start < child.start)])
            high = min([high, *(first for other, (first, _) in taken if other.start > child.start)])
            return [(low, high)]
        edges = [low, *itertools.chain(*sorted(self.ranges.values())), high]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def _fits(self, child: TagNode, words: Range) -> bool:
        """Whether the range is free, is enough for the child, and leaves the others enough."""
        (first, last), count = words, self._words.count
        if not self._taken.isdisjoint(range(first, last)) or count(first, last) < child.needs:
            return False
        if self._parent.kind is not NodeKind.SENTENCE:
            return count(first, last) <= child.needs + max(self._spare, 0)
        (room,) = self._free(child)
        if first < room[0] or last > room[1]:
            return False
        at = self._children.index(child)
        sides = (self._children[:at][::-1], self._children[at + 1 :])
        before, after = (
            sum(other.needs for other in itertools.takewhile(lambda o: o not in self.ranges, side))
            for side in sides
        )
        return count(room[0], first) >= before and count(last, room[1]) >= after

    def _by_position(self, child: TagNode) -> Range:
        """The range nearest to the child's place that fits, or an empty one."""
        words = self._words
        start, end = words.at(child.start), words.at(child.end)
        if own := words.stand_ins_of(child.phrase):
            shift = min(own[0] - start, 0) or max(own[-1] + 1 - end, 0)
            start, end = min(start + shift, own[0]), max(end + shift, own[-1] + 1)
        is_sign = not CONTENT.search(child.phrase)

        def cost(candidate: Range) -> tuple[bool, int]:
            first, last = candidate
            distance = abs(first - start) + abs(last - end)
            if child.phrase[0].isalnum() and not words.count(first, first + 1):
                distance += 2 * _NEAR
            elif child.needs and " " not in child.phrase:
                # a long word seldom becomes an article, and a name keeps its capital
                distance += 3 * (len(words.texts[first]) <= 3 < len(child.phrase))
                is_name = child.start > 0 and child.phrase[0].isupper()
                distance += 2 * (is_name and not (first and words.texts[first][0].isupper()))
            return words.stand_ins_in(first, last) != own, distance

        candidates = [
            (first, last)
            for low, high in self._free(child)
            for first in range(low, high)
            for last in range(first + 1, min(first + end - start + child.needs + _NEAR, high) + 1)
            if is_sign != bool(words.count(first, last))
            and (not is_sign or abs(first - start) <= _NEAR)
        ]
        fitting = (each for each in sorted(candidates, key=cost) if self._fits(child, each))
        return next(fitting, (0, 0))

    def _give_out_the_rest(self) -> None:
        """In the source, the children held all the words. So they must in the translation."""
        order = sorted(self.ranges, key=self.ranges.__getitem__)
        if not order:
            return
        cuts = [self._room[0]]
        for left, right in itertools.pairwise(order):
            is_left = len(left.phrase) >= len(right.phrase)
            cuts.append(self.ranges[right][0] if is_left else self.ranges[left][1])
        self.ranges = dict(zip(order, itertools.pairwise([*cuts, self._room[1]]), strict=True))
