"""Which item is which, in two versions of a list.

Equal items are matched first. They divide both versions into gaps, and within a gap an item is
matched with one that resembles it, or else by its place. What is left is reported, never guessed.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

_SIMILAR = 0.5  # the share of their runs of three letters that two texts have in common
_CLEARLY = 0.15  # by how much a resemblance must exceed the next best
_SIMILAR_ELSEWHERE = 0.6
_MOST_COMPARISONS = 250_000

Pairs = dict[int, int]  # the new place of an item, by its old one


class Item(NamedTuple):
    checksum: str
    kind: str
    start: str  # its first words


class Gap(NamedTuple):
    old: list[int]
    new: list[int]


class Alignment(NamedTuple):
    pairs: Pairs
    moved: set[int]  # the old items that are no longer in their order
    unsettled: list[Gap]  # old items that are gone, with new ones that may have come from them
    twins: list[list[int]]  # equal old items, of which it is not known which are gone


def align(old: Sequence[Item], new: Sequence[Item], guarded: Collection[int] = ()) -> Alignment:
    """A `guarded` old item is matched by its place only if it is alone there."""
    return _Aligner(old, new, guarded).run()


def similarity(one: str, other: str) -> float:
    return _overlap(_runs(one), _runs(other))


def _runs(text: str) -> frozenset[str]:
    text = f" {text.casefold()} "
    return frozenset(text[at : at + 3] for at in range(len(text) - 2))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _in_order(pairs: Pairs) -> Pairs:
    """The most pairs that do not cross."""
    ends: list[int] = []  # for each length, the old item that ends the best run of that length
    before: dict[int, int | None] = {}
    for old in sorted(pairs):
        length = bisect.bisect_left(ends, pairs[old], key=pairs.__getitem__)
        before[old] = ends[length - 1] if length else None
        ends[length : length + 1] = [old]
    run, last = [], ends[-1] if ends else None
    while last is not None:
        run.append(last)
        last = before[last]
    return {old: pairs[old] for old in reversed(run)}


class _Aligner:
    def __init__(self, old: Sequence[Item], new: Sequence[Item], guarded: Collection[int]) -> None:
        self._old, self._new, self._guarded = old, new, guarded
        self._pairs: Pairs = {}
        self._taken: set[int] = set()
        self._placed: set[int] = set()  # the old items that were matched by their place alone
        self._twins: list[list[int]] = []

    def run(self) -> Alignment:
        whole = Gap(list(range(len(self._old))), list(range(len(self._new))))
        self._match_equal(whole)
        self._add(self._equal_in_turn(self._open(whole)))  # repeated items that have moved
        waiting, unsettled = list(self._gaps(whole, self._pairs)), []
        while waiting:
            gap = waiting.pop()
            if found := self._changed(gap):
                self._add(found)
                waiting += self._gaps(gap, found)
            else:
                unsettled.append(self._open(gap))
        unsettled += self._resembling_elsewhere(self._open(whole).new)
        moved = self._pairs.keys() - _in_order(self._pairs)
        if moved:  # then the gaps do not show which items stood in one place
            gone, new = self._open(whole)
            unsettled.append(Gap([at for at in gone if at in self._guarded], new))
        return Alignment(self._pairs, moved, unsettled, self._twins)

    def _add(self, pairs: Pairs) -> None:
        self._pairs |= pairs
        self._taken.update(pairs.values())

    def _open(self, gap: Gap) -> Gap:
        """Its items that have no match yet."""
        old = [at for at in gap.old if at not in self._pairs]
        return Gap(old, [at for at in gap.new if at not in self._taken])

    def _gaps(self, whole: Gap, pairs: Pairs) -> Iterator[Gap]:
        """What lies between those of the pairs that are in order, if both sides have open items."""
        places = [
            (bisect.bisect_left(whole.old, old), bisect.bisect_left(whole.new, new))
            for old, new in _in_order(pairs).items()
        ]
        edges = [(-1, -1), *places, (len(whole.old), len(whole.new))]
        for (old, new), (old_end, new_end) in itertools.pairwise(edges):
            gap = Gap(whole.old[old + 1 : old_end], whole.new[new + 1 : new_end])
            if all(self._open(gap)):
                yield gap

    def _match_equal(self, whole: Gap) -> None:
        waiting = [whole]
        while waiting:
            gap = self._open(waiting.pop())
            if found := self._unique(gap) or self._equal_in_place(gap):
                self._add(found)
                for old in sorted(found.keys() - _in_order(found)):
                    self._take_neighbours(old)
                waiting += self._gaps(gap, found)
            else:
                self._add(self._equal_in_turn(gap))

    def _unique(self, gap: Gap) -> Pairs:
        old, new = _by_checksum(self._old, gap.old), _by_checksum(self._new, gap.new)
        return {old[key][0]: new[key][0] for key in old if len(old[key]) == len(new[key]) == 1}

    def _equal_in_place(self, gap: Gap) -> Pairs:
        pairs = zip(*gap, strict=True) if len(gap.old) == len(gap.new) else ()
        return {old: new for old, new in pairs if self._is_equal(old, new)}

    def _equal_in_turn(self, gap: Gap) -> Pairs:
        pairs, new = Pairs(), _by_checksum(self._new, gap.new)
        for key, old in _by_checksum(self._old, gap.old).items():
            pairs.update(zip(old, new[key], strict=False))
            if 0 < len(new[key]) < len(old):
                self._twins.append(old)
        return pairs

    def _take_neighbours(self, moved: int) -> None:
        """A section that has moved takes its repeated items along, such as a heading "Example"."""
        for step in (1, -1):
            old, new = moved + step, self._pairs[moved] + step
            while old not in self._pairs and new not in self._taken and self._is_equal(old, new):
                self._add({old: new})
                old, new = old + step, new + step

    def _is_equal(self, old: int, new: int) -> bool:
        is_there = 0 <= old < len(self._old) and 0 <= new < len(self._new)
        return is_there and self._old[old].checksum == self._new[new].checksum

    def _changed(self, gap: Gap) -> Pairs:
        """Nothing, if the items' places say one thing and their words another."""
        resembling, placed = self._resembling(self._open(gap)), self._by_place(gap)
        if placed and not resembling.items() <= placed.items():
            return {}
        self._placed.update(placed.keys() - resembling.keys())
        return placed or resembling

    def _scores(self, gap: Gap) -> list[list[float]]:
        """How much each old item resembles each new one. It is empty if there are too many."""
        if len(gap.old) * len(gap.new) > _MOST_COMPARISONS:
            return []
        new = [_runs(self._new[at].start) for at in gap.new]
        old = (_runs(self._old[at].start) for at in gap.old)
        return [[_overlap(runs, other) for other in new] for runs in old]

    def _resembling(self, gap: Gap) -> Pairs:
        rows, pairs = self._scores(gap), Pairs()
        columns = list(zip(*rows, strict=True))
        for row, scores in enumerate(rows):
            column = scores.index(best := max(scores))
            rivals = _without(scores, column), _without(columns[column], row)
            # An item that is still in its place need only be the best.
            margin = 0 if row == column and len(rows) == len(columns) else _CLEARLY
            if best >= _SIMILAR and best > max(itertools.chain(*rivals), default=0) + margin:
                pairs[gap.old[row]] = gap.new[column]
        return pairs

    def _by_place(self, gap: Gap) -> Pairs:
        old, new = self._open(gap)
        if [self._old[at].kind for at in old] != [self._new[at].kind for at in new]:
            return {}
        is_alone = len(gap.old) == len(gap.new) == 1
        is_safe = is_alone or not any(at in self._guarded for at in old)
        return dict(zip(old, new, strict=True)) if is_safe else {}

    def _resembling_elsewhere(self, new: list[int]) -> Iterator[Gap]:
        """A guarded item may have been both moved and changed, if it seems to be gone or has only
        a place in common with its match. That match is then undone."""
        loose = [at for at in sorted(self._guarded) if at not in self._pairs or at in self._placed]
        for old, scores in zip(loose, self._scores(Gap(loose, new)), strict=False):
            if scores and max(scores) >= _SIMILAR_ELSEWHERE:
                self._pairs.pop(old, None)
                yield Gap([old], [new[scores.index(max(scores))]])


def _by_checksum(items: Sequence[Item], places: Iterable[int]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for at in places:
        found[items[at].checksum].append(at)
    return found


def _without(scores: Sequence[float], at: int) -> Iterable[float]:
    return itertools.chain(scores[:at], scores[at + 1 :])
