"""Makes a text that has grown fit its cell, by the same estimate as a text on a slide.

A text runs on into the empty cells beside it, and is cut off at the first that is filled. One that
would now be cut off is set to shrink. If that would make it too small, it wraps in a taller row.
"""

import bisect
import math

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office import fitting
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.excel.areas import LAST_COLUMN
from ct2serve.formats.office.excel.cells import Cell, is_on, whole_number
from ct2serve.formats.office.excel.sheet import Sheet, measure
from ct2serve.formats.office.excel.styles import SHRINK, WRAP, Style, Styles
from ct2serve.formats.office.nodes import Node

# A column's width is given in digits of the workbook's first font.
_DIGIT = 0.56  # of the font's size
_PADDING, _INDENT = 0.7, 1.3  # in digits
_ERROR = 1.25  # a source that seems wider than its room by no more than this may well have fitted
_SMALLEST = 0.65  # of its size, to which a text of several words may shrink
_MOST_LINES = 6  # to which a text of one line may wrap
_LINE, _TALLEST_ROW = 1.35, 409.0  # a line's height in font sizes, and a row's in points
_NOT_MENDED = "Widen its column, or shorten it."


class Fitter:
    """For one sheet. All lengths are in points."""

    def __init__(self, sheet: Sheet, styles: Styles, editor: Editor) -> None:
        self._sheet, self._styles, self._editor = sheet, styles, editor
        self._digit = _DIGIT * styles.usual_size
        # Where each span of columns starts, with the width of all before it and that of each in it.
        usual = sheet.usual_width * self._digit
        self._steps = [(1, 0.0, usual)]
        for first, last, width, is_hidden, _ in sheet.spans:
            if self._steps[-1][0] <= first <= last:
                self._steps.append(
                    (first, self._edge(first), width * self._digit * (not is_hidden))
                )
                self._steps.append((last + 1, self._edge(last + 1), usual))

    def fit(self, row: Node, cells: list[Cell], new_texts: list[str]) -> None:
        if self._sheet.is_hidden:
            return
        filled = [0, *(cell.column for cell in cells), LAST_COLUMN + 1]
        height = measure(row.get("ht"), self._sheet.usual_height)
        for at, (cell, new) in enumerate(zip(cells, new_texts, strict=True)):
            if new == cell.text:
                continue
            if outcome := self._fit(row, height, cell, new, (filled[at], filled[at + 2])):
                self._editor.location = self._sheet.locate(cell.row, cell.column)
                message = f"{quoted(new)} grew, and would be cut off. {outcome}"
                self._editor.warn_in_writing("text_grew", message)

    def _fit(
        self, row: Node, height: float, cell: Cell, new: str, neighbours: tuple[int, int]
    ) -> str | None:
        """Returns what was done, if the text would have been cut off."""
        style = self._styles[whole_number(cell.node.get("s"))]
        merged = self._sheet.merged.get((cell.row, cell.column))
        left, right = (
            self._edge(cell.column),
            self._edge(merged.right + 1 if merged else cell.column + 1),
        )
        own = right - left - (_PADDING + style.indent * _INDENT) * self._digit
        if style.is_left_alone or own < style.size:
            return None
        if style.wraps:
            if (lines := _lines(new, style, own)) <= _lines(cell.text, style, own):
                return None
            is_cut_off = self._make_room(row, height, cell, lines * style.size * _LINE)
            return "Its row was made taller." if is_cut_off else None
        before, after = left - self._edge(neighbours[0] + 1), self._edge(neighbours[1]) - right
        beside = {"right": before, "center": 2 * min(before, after)}.get(style.horizontal, after)
        if not _is_newly_cut_off(cell.text, new, style, own if merged else own + beside):
            return None
        if _fits(new, style, own / (_SMALLEST if " " in new.strip() else fitting.SMALLEST)):
            return (
                "It was set to shrink." if self._styles.change(cell.node, SHRINK) else _NOT_MENDED
            )
        if (lines := _lines(new, style, own)) > _MOST_LINES or not self._styles.change(
            cell.node, WRAP
        ):
            return _NOT_MENDED
        self._make_room(row, height, cell, lines * style.size * _LINE)
        return "It was set to wrap."

    def _make_room(self, row: Node, height: float, cell: Cell, needed: float) -> bool:
        """True if the row was too low, and Excel would not have fitted it to the cell by itself."""
        merged = self._sheet.merged.get((cell.row, cell.column))
        needed = min(needed - (merged.bottom - merged.top if merged else 0) * height, _TALLEST_ROW)
        is_fixed = bool(merged or is_on(row.get("customHeight")) or self._sheet.has_fixed_height)
        if needed > measure(row.get("ht"), height):
            row.set("ht", f"{needed:.1f}")
            if is_fixed:
                row.set("customHeight", "1")
        return is_fixed and needed > height

    def _edge(self, column: int) -> float:
        """The width of all the columns before this one."""
        first, before, width = self._steps[bisect.bisect_right(self._steps, (column, math.inf)) - 1]
        return before + (column - first) * width


def _is_newly_cut_off(old: str, new: str, style: Style, room: float) -> bool:
    if _fits(new, style, room):
        return False
    if _fits(old, style, room):
        return True
    return _fits(old, style, room * _ERROR) and not _fits(new, style, room * _ERROR)


def _fits(text: str, style: Style, width: float) -> bool:
    """A cell that does not wrap shows its text in one line."""
    return _lines(text.replace("\n", " "), style, width) <= 1


def _lines(text: str, style: Style, width: float) -> int:
    paragraph = fitting.Paragraph(text, style.size, is_bold=style.is_bold)
    return round(fitting.height([paragraph], width) / fitting.line_height(style.size))
