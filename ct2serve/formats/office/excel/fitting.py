"""Makes a text that has grown fit its cell. No font is at hand, so all widths are estimates.

A text runs on into the empty cells beside it, and is cut off at the first that is filled. One that
would now be cut off is set to shrink. If that would make it too small, it wraps in a taller row.
"""

import bisect
import functools
import itertools
import math
import unicodedata
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.excel.areas import LAST_COLUMN
from ct2serve.formats.office.excel.cells import (
    Cell,
    add_after,
    copy_of,
    is_on,
    whole_number,
    xml_of,
)
from ct2serve.formats.office.excel.sheet import Sheet, measure
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Handler, Rules, scan

# Widths are in digits of the workbook's first font, as those of columns are.
_WIDTHS = {**dict.fromkeys("fijlrtI .,:;'!|()/-", 0.6), **dict.fromkeys("mwMW", 1.6)}
_CAPITAL, _IDEOGRAPH, _BOLD, _PADDING, _INDENT = 1.2, 2.0, 1.07, 0.7, 1.3
_ERROR = 1.25  # a source that seems wider than its room by no more than this may well have fitted
_SMALLEST = 0.65  # of its font's size, to which a text may shrink
_LINE, _TALLEST_ROW = 1.35, 409.0  # a line's height in font sizes, and a row's in points
_MOST_STYLES = 64_000  # Excel opens no more
_SHRINK, _WRAP = "shrinkToFit", "wrapText"


class Style(NamedTuple):
    size: float = 11.0
    is_bold: bool = False
    horizontal: str = ""
    indent: int = 0
    wraps: bool = False
    is_left_alone: bool = False  # it shrinks already, or is turned or repeated


class Styles:
    """The workbook's cell styles, and the copies of them that shrink or wrap."""

    def __init__(self, package: ZipPackage, part: str | None) -> None:
        self._styles: list[Style] = []
        self._added: dict[tuple[int, str], int] = {}
        fonts: list[Style] = []

        def font(node: Node) -> None:
            size, bold = node.find("x:sz") or Node(""), node.find("x:b")
            if len(fonts) < _MOST_STYLES:
                is_bold = bool(bold and is_on(bold.get("val") or "1"))
                fonts.append(Style(measure(size.get("val"), Style().size), is_bold))

        def style(node: Node) -> None:
            index, layout = whole_number(node.get("fontId")), node.find("x:alignment") or Node("")
            size, is_bold, *_ = fonts[index] if index < len(fonts) else Style()
            horizontal, indent = layout.get("horizontal"), whole_number(layout.get("indent"))
            wraps = is_on(layout.get(_WRAP)) or horizontal in ("justify", "distributed")
            is_left_alone = (
                (is_on(layout.get(_SHRINK)) and not wraps)
                or whole_number(layout.get("textRotation")) > 0
                or horizontal == "fill"
            )
            if len(self._styles) < _MOST_STYLES:
                self._styles.append(Style(size, is_bold, horizontal, indent, wraps, is_left_alone))

        if part:
            scan(package, part, Rules({"x:font": font}) | _cell_style_rules(style))
        self.usual_size = (fonts or [Style()])[0].size

    def __getitem__(self, index: int) -> Style:
        return self._styles[index] if index < len(self._styles) else Style()

    def change(self, cell: Node, setting: str) -> bool:
        """Give the cell a copy of its style with this setting. False if there can be none."""
        key, count = (whole_number(cell.get("s")), setting), len(self._styles) + len(self._added)
        if key not in self._added and (key[0] >= len(self._styles) or count >= _MOST_STYLES):
            return False
        cell.set("s", str(self._added.setdefault(key, count)))
        return True

    def rules(self) -> Rules:
        """They add the copies, so they must run after all sheets are written."""
        indices = itertools.count()
        copies: dict[int, str] = {}

        def totals(node: Node) -> None:
            if self._added:
                node.set("count", str(len(self._styles) + len(self._added)))

        def style(node: Node) -> None:
            index = next(indices)
            for setting in (_SHRINK, _WRAP):
                if new_index := self._added.get((index, setting)):
                    (copy := copy_of(node)).set("applyAlignment", "1")
                    copy.ensure("x:alignment").set(setting, "1")
                    copies[new_index] = xml_of(copy)
            if index == len(self._styles) - 1:
                add_after(node, [copies[at] for at in sorted(copies)])

        return _cell_style_rules(style, totals)


def _cell_style_rules(style: Handler, totals: Handler = lambda _: None) -> Rules:
    """Named styles are the same element as those of cells, in another list."""
    is_of_cells = False

    def enter(node: Node) -> None:
        nonlocal is_of_cells
        if is_of_cells := node.name == "x:cellXfs":
            totals(node)

    starts = dict.fromkeys(("x:cellXfs", "x:cellStyleXfs"), enter)
    return Rules({"x:xf": lambda node: is_of_cells and style(node)}, starts)


class Fitter:
    def __init__(self, sheet: Sheet, styles: Styles, editor: Editor) -> None:
        self._sheet, self._styles, self._editor = sheet, styles, editor
        # Where each span of columns starts, with the width of all before it and that of each in it.
        self._steps = [(1, 0.0, sheet.usual_width)]
        for first, last, width, is_hidden, _ in sheet.spans:
            if self._steps[-1][0] <= first <= last:
                self._steps.append((first, self._edge(first), 0.0 if is_hidden else width))
                self._steps.append((last + 1, self._edge(last + 1), sheet.usual_width))

    def fit(self, row: Node, cells: list[Cell], new_texts: list[str]) -> None:
        if self._sheet.is_hidden:
            return
        filled = [0, *(cell.column for cell in cells), LAST_COLUMN + 1]
        height = measure(row.get("ht"), self._sheet.usual_height)
        for at, (cell, new) in enumerate(zip(cells, new_texts, strict=True)):
            if new != cell.text and (
                what := self._fit(row, height, cell, new, filled[at : at + 3])
            ):
                self._editor.location = self._sheet.locate(cell.row, cell.column)
                message = f"{quoted(new)} is longer than its source, and would be cut off. {what}"
                self._editor.warn_in_writing("text_grew", message)

    def _fit(self, row: Node, height: float, cell: Cell, new: str, filled: list[int]) -> str | None:
        """Returns what was done, if the text would have been cut off."""
        style = self._styles[whole_number(cell.node.get("s"))]
        merged = self._sheet.merged.get((cell.row, cell.column))
        left, right = (
            self._edge(cell.column),
            self._edge((merged.right if merged else cell.column) + 1),
        )
        scale = style.size / self._styles.usual_size * (_BOLD if style.is_bold else 1)
        own = (right - left - _PADDING - style.indent * _INDENT) / scale
        if style.is_left_alone or own < 1:
            return None
        done = "Its row was made taller."
        if style.wraps:
            if _lines(new, own) <= _lines(cell.text, own):
                return None
        else:
            before, after = left - self._edge(filled[0] + 1), self._edge(filled[2]) - right
            beside = {"right": before, "center": 2 * min(before, after)}.get(
                style.horizontal, after
            )
            room, old, width = (
                own + (0 if merged else beside / scale),
                _width(cell.text),
                _width(new),
            )
            if width <= max(room, old) or old > room * _ERROR:
                return None
            shrinks = own / width >= _SMALLEST or (" " not in new.strip() and 2 * own >= width)
            if not self._styles.change(cell.node, _SHRINK if shrinks else _WRAP):
                return "Widen its column."
            if shrinks:
                return "It was set to shrink."
            done = "It was set to wrap."
        rows_below = merged.bottom - merged.top if merged else 0
        needed = min(_lines(new, own) * style.size * _LINE - rows_below * height, _TALLEST_ROW)
        is_fixed = is_on(row.get("customHeight")) or self._sheet.has_fixed_height
        if needed > measure(row.get("ht"), height):
            row.set("ht", f"{needed:.1f}")
            if is_fixed or merged:  # Excel fits a row to its cells, but not to merged ones
                row.set("customHeight", "1")
        return done if not style.wraps or ((is_fixed or merged) and needed > height) else None

    def _edge(self, column: int) -> float:
        """The width of all the columns before this one."""
        first, before, width = self._steps[bisect.bisect_right(self._steps, (column, math.inf)) - 1]
        return before + (column - first) * width


def _width(text: str) -> float:
    return sum(map(_character_width, text))


@functools.lru_cache(4096)
def _character_width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cc", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return _IDEOGRAPH
    return _WIDTHS.get(character, _CAPITAL if character.isupper() else 1)


def _lines(text: str, room: float) -> int:
    """How many lines it has when it wraps."""
    lines = 0
    for paragraph in text.split("\n"):
        used = math.inf
        for width in map(_width, paragraph.split(" ")):
            if (used := used + _WIDTHS[" "] + width) > room:
                lines, used = lines + max(1, math.ceil(width / room)), width % room
    return lines
