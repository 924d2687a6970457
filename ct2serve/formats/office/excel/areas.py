"""Rectangles of cells, and sets of them that stay small however many rows a sheet has."""

import bisect
import functools
import re
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
# A cell such as $B2, or one end of whole columns or rows. A dollar sign fixes what follows it.
CORNER = re.compile(r"(?:(\$?)([A-Za-z]{1,3}))?(?:(\$?)([0-9]{1,7}))?")
_MOST_EDGES = 2**16


class Area(NamedTuple):
    """Rows and columns count from 1, and both ends belong to it."""

    sheet: int  # its place in the workbook
    top: int = 1
    left: int = 1
    bottom: int = LAST_ROW
    right: int = LAST_COLUMN

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def column(self, offset: int) -> "Area":
        return self._replace(left=self.left + offset, right=self.left + offset)

    def row(self, offset: int) -> "Area":
        return self._replace(top=self.top + offset, bottom=self.top + offset)


def hull(areas: Iterable[Area]) -> Area:
    """The smallest area that holds all of these, which must be on one sheet."""
    sheets, tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(sheets[0], min(tops), min(lefts), max(bottoms), max(rights))


@functools.lru_cache(LAST_COLUMN)
def column_number(letters: str) -> int:
    return functools.reduce(lambda total, letter: 26 * total + ord(letter) - 64, letters.upper(), 0)


def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(65 + last)


def areas_in(sheet: int, written: str) -> Iterator[Area]:
    """The areas of an attribute such as `A1:B5 D:D`. What is no area is passed over."""
    for each in written.split():
        first, _, last = each.partition(":")
        start, end = CORNER.fullmatch(first), CORNER.fullmatch(last or first)
        if start and end:
            top, bottom = sorted((int(start[4] or 1), int(end[4] or LAST_ROW)))
            left, right = sorted(map(column_number, (start[2] or "A", end[2] or "XFD")))
            yield Area(sheet, top, left, bottom, min(right, LAST_COLUMN))


class CellSet:
    """For each column, the rows at which a run of its members starts and at which it has ended.

    In a column with very many runs, a new one joins the run above it, with the cells between them.
    """

    def __init__(self) -> None:
        self._edges: dict[tuple[int, int], array[int]] = {}
        self.sheets: set[int] = set()

    def add(self, area: Area) -> None:
        self.sheets.add(area.sheet)
        for column in area.columns:
            if (edges := self._edges.get((area.sheet, column))) is None:
                edges = self._edges[area.sheet, column] = array("i")
            first = bisect.bisect_left(edges, area.top)
            if len(edges) >= _MOST_EDGES and first % 2 == 0 and first:
                first -= 1
            last = bisect.bisect_right(edges, area.bottom + 1)
            new = [area.top] * (first % 2 == 0) + [area.bottom + 1] * (last % 2 == 0)
            edges[first:last] = array("i", new)

    def has(self, sheet: int, row: int, column: int) -> bool:
        edges = self._edges.get((sheet, column))
        return edges is not None and bisect.bisect_right(edges, row) % 2 == 1

    def meets(self, area: Area) -> bool:
        for column in area.columns:
            edges = self._edges.get((area.sheet, column), ())
            at = bisect.bisect_right(edges, area.top)
            if at % 2 or (at < len(edges) and edges[at] <= area.bottom):
                return True
        return False
