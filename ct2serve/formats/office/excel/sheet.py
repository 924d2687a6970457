"""What one pass over a sheet finds out: its layout, its columns' headings, and its formulas."""

import bisect
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.excel.areas import LAST_COLUMN, Area, areas_in, column_letters
from ct2serve.formats.office.excel.cells import Cell, array_of, is_on, row_rules, whole_number
from ct2serve.formats.office.excel.comparing import unescaped
from ct2serve.formats.office.excel.formulas import shape
from ct2serve.formats.office.excel.logic import Logic
from ct2serve.formats.office.excel.references import Place, Table
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.prose.columns import ColumnTally

SIZE_OF_A_COLUMN = 40  # what is known of one takes as much memory as this many characters
_ROWS_TO_FIND_HEADINGS = 20
_LONGEST_HEADING = 255
_USUAL_WIDTH, _USUAL_HEIGHT = 9.14, 15.0


@dataclass(eq=False, slots=True)
class Column:
    """A column of a table, or what a sheet's column has outside its tables."""

    heading: str = ""
    heading_row: int = 0
    table: Table | None = None
    tally: ColumnTally = field(default_factory=ColumnTally)


@dataclass(eq=False)
class Sheet:
    index: int
    name: str
    part: str
    is_hidden: bool
    has_text: bool = False
    tables: list[Table] = field(default_factory=list)
    columns: dict[int, Column] = field(default_factory=dict)  # outside its tables
    table_columns: dict[int, list[Column]] = field(default_factory=dict)  # from top to bottom
    spans: list["Span"] = field(default_factory=list)
    merged: dict[tuple[int, int], Area] = field(default_factory=dict)  # by their first cell
    usual_width: float = _USUAL_WIDTH  # in digits of the workbook's font
    usual_height: float = _USUAL_HEIGHT  # in points
    has_fixed_height: bool = False

    @property
    def location(self) -> str:
        return f"sheet {quoted(self.name)}"

    def locate(self, row: int, column: int) -> str:
        return f"{self.location}, cell {column_letters(column)}{row}"

    def add_table(self, table: Table) -> None:
        self.tables.append(table)
        heading_row = table.area.top if table.has_headings else 0
        for number, name in zip(table.area.columns, table.columns, strict=False):
            column = Column(unescaped(name), heading_row, table)
            bisect.insort(self.table_columns.setdefault(number, []), column, key=_top)

    def column_at(self, row: int, number: int) -> Column:
        if columns := self.table_columns.get(number):
            column = columns[bisect.bisect_right(columns, row, key=_top) - 1]
            if column.table and column.table.area.top <= row <= column.table.area.bottom:
                return column
        if number not in self.columns:
            self.columns[number] = Column()
        return self.columns[number]

    def hides(self, number: int) -> bool:
        """Columns that are folded into an outline are meant to be opened, and do not count."""
        at = bisect.bisect_right(self.spans, number, key=lambda span: span.first) - 1
        span = self.spans[at] if at >= 0 else None
        return bool(span and number <= span.last and span.is_hidden and not span.is_folded)


class Span(NamedTuple):
    """Columns that look alike."""

    first: int
    last: int
    width: float
    is_hidden: bool
    is_folded: bool


@dataclass(slots=True)
class Run:
    """Cells below one another that have copies of one formula."""

    formula: str
    shape: str
    place: Place
    array: Area | None = None  # if it is one array formula, the cells that it fills


def measure(written: str, default: float) -> float:
    """A width, a height or a font's size."""
    try:
        return size if 0 < (size := float(written)) < 1000 else default
    except ValueError:
        return default


def _top(column: Column) -> int:
    return column.table.area.top if column.table else 0


class Survey:
    """Fills in a `Sheet`. `hold` is told the size of each text that stays in memory, and `has_room`
    says whether one more formula or area of that size may."""

    def __init__(
        self,
        sheet: Sheet,
        logic: Logic,
        hold: Callable[[int], None],
        has_room: Callable[[int], bool],
    ) -> None:
        self.runs: list[Run] = []
        self._sheet, self._logic, self._hold, self._has_room = sheet, logic, hold, has_room
        self._last_runs: dict[int, Run] = {}  # by column
        self._shared: dict[str, tuple[str, int, int]] = {}  # with the cell that each is written for
        self._first_rows: list[list[tuple[int, int, str]]] | None = []
        self._width = 0

    def rules(self, strings: list[str]) -> Rules:
        def has_text(_: Node) -> None:
            self._sheet.has_text = True

        starts = {
            "x:col": self._span,
            "x:mergeCell": self._merge,
            "x:sheetFormatPr": self._usual_sizes,
            **dict.fromkeys(("x:headerFooter", "x:dataValidation", "x14:dataValidation"), has_text),
        }
        return row_rules(self._sheet.index, strings, self._row) | Rules(starts=starts)

    def finish(self) -> None:
        self._find_headings()
        self._sheet.spans.sort()
        self._hold(SIZE_OF_A_COLUMN * len(self._sheet.columns))
        self._logic.extents[self._sheet.index] = Area(self._sheet.index, right=self._width)

    def _row(self, _: Node, row: int, cells: list[Cell]) -> None:
        texts = []
        for cell in cells:
            self._width = max(self._width, cell.column)
            if cell.formula:
                self._formula(cell, cell.formula)
            if cell.text:
                self._sheet.has_text = True
            if cell.text and not cell.is_computed:
                texts.append((row, cell.column, cell.text[:_LONGEST_HEADING]))
                if self._logic.add_text(self._area(cell), cell.text):
                    self._hold(len(cell.text))
        if self._first_rows is None:
            self._tally(texts)
        elif texts:
            self._first_rows.append(texts)
            if len(self._first_rows) == _ROWS_TO_FIND_HEADINGS:
                self._find_headings()

    def _find_headings(self) -> None:
        """They are in the first row that has nearly as many texts as any. That passes over titles.

        The first column does not count, since its heading is often left out.
        """
        rows, self._first_rows = self._first_rows, None
        if not rows:
            return
        first = min(number for texts in rows for _, number, _ in texts)
        sizes = [sum(number > first for _, number, _ in texts) for texts in rows]
        headings = next(
            t for t, size in zip(rows, sizes, strict=True) if 3 * size >= 2 * max(sizes)
        )
        for row, number, text in headings:
            if not (column := self._sheet.column_at(row, number)).table:
                column.heading, column.heading_row = unescaped(text), row
                self._hold(len(text))
        self._tally([*itertools.chain(*rows)])

    def _tally(self, texts: list[tuple[int, int, str]]) -> None:
        for row, number, text in texts:
            if row > (column := self._sheet.column_at(row, number)).heading_row:
                column.tally.add(text)

    def _formula(self, cell: Cell, node: Node) -> None:
        formula, row, column = node.text, cell.row, cell.column
        is_shared = node.attributes.get("t") == "shared"
        if is_shared and not formula:  # only the first of its cells spells it out
            formula, row, column = self._shared.get(node.get("si"), ("", 0, 0))
        if not formula:
            return
        array = array_of(self._sheet.index, node)
        if array and array.top == array.bottom and array.left == array.right:
            array = None
        form = f"\0{node.get('si')}" if is_shared else shape(formula, row)
        last = self._last_runs.get(cell.column)
        if last and last.shape == form and last.place.area.bottom == cell.row - 1 and not array:
            last.place = last.place._replace(area=last.place.area._replace(bottom=cell.row))
        elif self._has_room(len(formula)):
            run = Run(formula, "" if array else form, Place(self._area(cell), row, column), array)
            self.runs.append(run)
            self._last_runs[cell.column] = run
            self._width = max(self._width, array.right if array else 0)
            if is_shared:
                self._shared[node.get("si")] = formula, row, column
        else:
            self._logic.give_up(self._area(cell))

    def _area(self, cell: Cell) -> Area:
        return Area(self._sheet.index, cell.row, cell.column, cell.row, cell.column)

    def _span(self, node: Node) -> None:
        first, last = whole_number(node.get("min")), whole_number(node.get("max"))
        width = measure(node.get("width"), self._sheet.usual_width)
        is_folded = whole_number(node.get("outlineLevel")) > 0
        if len(self._sheet.spans) < LAST_COLUMN:
            self._sheet.spans.append(Span(first, last, width, is_on(node.get("hidden")), is_folded))
            self._hold(1)

    def _merge(self, node: Node) -> None:
        area = next(areas_in(self._sheet.index, node.get("ref")), None)
        if area and self._has_room(0):
            self._sheet.merged[area.top, area.left] = area

    def _usual_sizes(self, node: Node) -> None:
        base = measure(node.get("baseColWidth"), 8) + _USUAL_WIDTH - 8
        self._sheet.usual_width = measure(node.get("defaultColWidth"), base)
        self._sheet.usual_height = measure(node.get("defaultRowHeight"), _USUAL_HEIGHT)
        self._sheet.has_fixed_height = is_on(node.get("customHeight"))
