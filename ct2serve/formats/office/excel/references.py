"""The cells that a formula's references, defined names and table columns stand for."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ct2serve.formats.office.excel.areas import (
    CORNER,
    LAST_COLUMN,
    LAST_ROW,
    Area,
    column_number,
    hull,
)
from ct2serve.formats.office.excel.comparing import comparable
from ct2serve.formats.office.excel.formulas import Leaf

_TABLE_ITEM = re.compile(r"\[@?((?:[^\[\]']|'.)++)\]", re.DOTALL)


class Place(NamedTuple):
    """Where a formula applies. It is written for one cell, and moves with each of `area`."""

    area: Area
    row: int
    column: int

    @classmethod
    def of(cls, area: Area) -> "Place":
        return cls(area, area.top, area.left)


@dataclass
class Table:
    area: Area
    has_headings: bool
    has_totals: bool
    columns: list[str] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)  # of its columns, by comparable name


@dataclass
class Names:
    """All that a formula can name. The keys are in small letters."""

    sheets: dict[str, int] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    defined: dict[tuple[int | None, str], str] = field(default_factory=dict)  # by their sheet too

    def sheets_of(self, leaf: Leaf, place: Place) -> range:
        """One sheet, several as in `Jan:Dec!A1`, or none if they are in another workbook."""
        if not leaf.sheet:
            return range(place.area.sheet, place.area.sheet + 1)
        found = [self.sheets.get(name, -1) for name in leaf.sheet.lower().split(":")]
        return range(min(found), max(found) + 1) if min(found) >= 0 else range(0)

    def definition(self, leaf: Leaf, place: Place) -> str | None:
        name = leaf.text.lower()
        if leaf.sheet.startswith("[") and leaf.sheet != "[0]":  # which is this workbook
            return None
        own = (self.defined.get((sheet, name)) for sheet in self.sheets_of(leaf, place))
        return next(own, None) or self.defined.get((None, name))

    def table_of(self, leaf: Leaf, place: Place) -> Table | None:
        """A formula inside a table need not name it."""
        if name := leaf.text.partition("[")[0]:
            return self.tables.get(name.lower())
        return next((t for t in self.tables.values() if _holds(t.area, place.area)), None)


def moved(written: str, sheet: int, place: Place) -> list[Area]:
    """What a reference such as `$A2:B2` stands for in the first and the last cell of its place."""
    corners = [corner for each in written.split(":") if (corner := CORNER.fullmatch(each))]
    rows = [(int(c[4]), not c[3]) for c in corners if c[4]]
    columns = [(column_number(c[2]), not c[1]) for c in corners if c[2]]
    _, top, left, bottom, right = place.area
    down = _spans(rows, top - place.row, bottom - place.row, LAST_ROW)
    across = _spans(columns, left - place.column, right - place.column, LAST_COLUMN)
    return [Area(sheet, r[0], c[0], r[1], c[1]) for r, c in zip(down, across, strict=True)]


def _spans(ends: list[tuple[int, bool]], first: int, last: int, size: int) -> list[tuple[int, int]]:
    """Each end is a number, and whether it moves. One that leaves the sheet enters it again."""
    starts, stops = (
        [(number - 1 + shift * moves) % size + 1 for number, moves in ends]
        for shift in (first, last)
    )
    if not ends or any(start > stop for start, stop in zip(starts, stops, strict=True)):
        return [(1, size)] * 2
    return [(min(starts), max(starts)), (min(stops), max(stops))]


def part_of(table: Table, written: str) -> tuple[Area, list[Area]]:
    """The cells of a reference such as `Orders[[#All],[Price]]`, and the headings that it names."""
    items = [re.sub("'(.)", r"\1", item) for item in _TABLE_ITEM.findall(written)]
    keys = [comparable(item) for item in items]
    offsets = (table.offsets.get(key, table.offsets.get(key.strip())) for key in keys)
    columns = [table.area.column(offset) for offset in offsets if offset is not None]
    area = hull(columns) if columns else table.area
    if "#headers" in keys and "#data" not in keys:
        area = area.row(0)
    elif not {"#all", "#headers"}.intersection(keys):
        area = area._replace(top=area.top + table.has_headings)
    return area, [column.row(0) for column in columns if table.has_headings]


def _holds(outer: Area, inner: Area) -> bool:
    in_rows = outer.top <= inner.bottom and inner.top <= outer.bottom
    return outer.sheet == inner.sheet and in_rows and inner.left in outer.columns
