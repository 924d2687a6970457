"""The styles of a workbook's cells, as far as they decide whether a text fits."""

import itertools
from typing import NamedTuple

from ct2serve.formats.office.excel.cells import add_after, is_on, whole_number, xml_of
from ct2serve.formats.office.excel.sheet import measure
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Handler, Rules, scan

SHRINK, WRAP = "shrinkToFit", "wrapText"
_MOST_STYLES = 64_000  # Excel opens no more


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
            wraps = is_on(layout.get(WRAP)) or horizontal in ("justify", "distributed")
            is_left_alone = (
                (is_on(layout.get(SHRINK)) and not wraps)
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
            for setting in (SHRINK, WRAP):
                if new_index := self._added.get((index, setting)):
                    (copy := node.copy()).set("applyAlignment", "1")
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
