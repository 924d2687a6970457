"""A sheet's cells, read a row at a time, and the shared strings that hold most of their text."""

from collections.abc import Callable
from typing import NamedTuple

from ct2serve.formats.office.excel.areas import (
    CORNER,
    LAST_COLUMN,
    Area,
    CellSet,
    areas_in,
    column_number,
)
from ct2serve.formats.office.excel.comparing import is_special
from ct2serve.formats.office.nodes import Node, to_xml
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.scripts import LETTER

_NOTHING = Node("")
_ERRORS = ("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!")  # pasted as text
_WIDEST_ARRAY = 256  # bounds the work for one formula


class Cell(NamedTuple):
    """A cell that is not empty."""

    node: Node
    row: int
    column: int
    text: str  # empty for a number, and for a text that `worded` leaves out
    holder: Node  # the element with its value: an inline string, or else `v`
    shared: int | None  # the index of its shared string
    formula: Node | None
    is_computed: bool  # by its own formula, or by that of an array


def whole_number(written: str, default: int = 0) -> int:
    written = written.strip()
    return int(written) if written.isdecimal() and len(written) < 10 else default


def is_on(written: str) -> bool:
    return written in ("1", "true")


def worded(text: str) -> str:
    """The text, or nothing if it has no letter to translate and no wildcard to heed."""
    return text if (LETTER.search(text) or is_special(text)) and text not in _ERRORS else ""


def holders_in(string: Node) -> list[Node]:
    """The elements with the text of a string, which has several if it has runs."""
    if string.name == "x:v":
        return [string]
    return [t for parent in (string, *string.descendants("x:r")) if (t := parent.find("x:t"))]


def text_in(string: Node) -> str:
    return "".join(holder.text for holder in holders_in(string))


def xml_of(node: Node) -> str:
    return "".join(to_xml(node))


def add_after(node: Node, xml: list[str]) -> None:
    """Give new siblings to an element that is being streamed. It can then no longer be changed."""
    if xml:
        node.children = [xml_of(node), *xml]
        node.full_name = ""


def row_rules(
    sheet: int, strings: list[str], handler: Callable[[Node, int, list[Cell]], None]
) -> Rules:
    """The handler gets each row with its number and cells. A file need not state the numbers."""
    arrays, number = CellSet(), 0

    def row(node: Node) -> None:
        nonlocal number
        number, column = whole_number(node.attributes.get("r", ""), number + 1), 0
        cells = []
        for element in node.elements():
            address = CORNER.fullmatch(element.attributes.get("r", ""))
            column = column_number(address[2]) if address and address[2] else column + 1
            if element.children and column <= LAST_COLUMN and (cell := read(element, column)):
                cells.append(cell)
        handler(node, number, cells)

    def read(node: Node, column: int) -> Cell | None:
        inside = {child.name: child for child in node.elements()}
        formula, holder = inside.get("x:f"), inside.get("x:is") or inside.get("x:v") or _NOTHING
        if not (formula or holder.children):
            return None
        if formula and (area := array_of(sheet, formula)):
            arrays.add(area)
        kind, text, shared = node.attributes.get("t"), "", None
        if kind == "s":
            if (index := whole_number(holder.text, len(strings))) < len(strings):
                text, shared = strings[index], index
        elif kind == "str" or "x:is" in inside:
            text = worded(text_in(holder))
        is_computed = bool(formula) or (kind == "str" and arrays.has(sheet, number, column))
        return Cell(node, number, column, text, holder, shared, formula, is_computed)

    return Rules({"x:row": row})


def array_of(sheet: int, formula: Node) -> Area | None:
    """The cells that a formula fills, if it is an array formula."""
    if formula.attributes.get("t") != "array":
        return None
    area = next(areas_in(sheet, formula.get("ref")), None)
    return area and area._replace(right=min(area.right, area.left + _WIDEST_ARRAY))
