"""Ranges of a text that are translated on their own, such as an attribute or a paragraph."""

import bisect
import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, overload

from ct2serve.text.characters import unused_characters
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import Edit, edited
from ct2serve.text.steps import Steps, T, gather
from ct2serve.text.stopping import stoppable

_ITEMS_IN_A_ROUND = 20_000


class Replacement(NamedTuple):
    """A range of a passage, and the steps that give what is to be written in its place."""

    start: int
    end: int
    steps: Steps[Draft]


def paced(items: Iterable[T]) -> Steps[list[T]]:
    """The items as a list. On a long text, rounds with no asks give other requests a turn."""
    collected: list[T] = []
    for item in stoppable(items):
        collected.append(item)
        if len(collected) % _ITEMS_IN_A_ROUND == 0:
            yield []
    return collected


def at_once(draft: Draft) -> Steps[Draft]:
    """Steps that need no model."""
    yield from ()
    return draft


def kept(passage: Passage, message: str) -> Draft:
    """A passage that stays as it is, with a warning."""
    segment = passage.kept(0, len(passage.reading), message)
    return fixed(passage.written())._replace(segments=(segment,))


def splice(passage: Passage, replacements: Iterable[Replacement]) -> Steps[Draft]:
    """Translate some ranges of a passage, and copy the rest."""
    ordered = sorted((yield from paced(replacements)), key=lambda each: each[:2])
    drafts = yield from gather(each.steps for each in ordered)

    def join(outputs: list[str]) -> str:
        edits = ((each.start, each.end, new) for each, new in zip(ordered, outputs, strict=True))
        return edited(passage.cells, edits)

    return combine(drafts, join)


class _CellsWithPlaces(Sequence[str]):
    """Cells in which the first of each range has a new text, and its others have none.

    A list of them would take eight bytes for each character of a page's markup.
    """

    def __init__(self, cells: Sequence[str], places: list[Edit]) -> None:
        self._cells, self._places = cells, places
        self._ends = [end for _, end, _ in places]

    def __len__(self) -> int:
        return len(self._cells)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[str]: ...
    def __getitem__(self, at: int | slice) -> Sequence[str]:
        if isinstance(at, int):
            at = range(len(self))[at]
            return self[at : at + 1][0]
        low, high, _ = at.indices(len(self._cells))
        index = bisect.bisect_right(self._ends, low)
        if index == len(self._places) or self._places[index][0] >= high:
            return self._cells[at]
        cells = list(self._cells[at])
        while index < len(self._places) and self._places[index][0] < high:
            start, end, new = self._places[index]
            for offset in range(max(start, low), min(end, high)):
                cells[offset - low] = new if offset == start else ""
            index += 1
        return cells


def with_inner(
    passage: Passage, inner: Iterable[Replacement], translate: Callable[[Passage], Steps[Draft]]
) -> Steps[Draft]:
    """Translate a passage whose tags or spans have words inside them, such as an `alt` text.

    The two are translated side by side. Until both are done, a number holds the place of each
    inner range, so that its translation goes wherever its tag has moved.
    """
    replacements = yield from paced(inner)
    if not replacements:
        return (yield from translate(passage))
    sign = next(unused_characters(passage.written()))
    places = (
        (start, end, f"{sign}{number}{sign}") for number, (start, end, _) in enumerate(replacements)
    )
    cells = _CellsWithPlaces(passage.cells, sorted(places))
    outer = translate(dataclasses.replace(passage, cells=cells))
    drafts = yield from gather([outer, *(each.steps for each in replacements)])
    numbered = re.compile(rf"{sign}(\d+){sign}")

    def filled(text: str, outputs: list[str]) -> str:
        return numbered.sub(lambda found: outputs[int(found[1])], text)

    whole = combine(drafts, lambda outputs: filled(outputs[0], outputs[1:]))
    best = [draft.text for draft in drafts[1:]]
    segments = (dataclasses.replace(each, text=filled(each.text, best)) for each in whole.segments)
    return whole._replace(segments=tuple(segments))
