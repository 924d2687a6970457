"""What depends on texts outside the formulas of cells: conditional formats, validations, filters,
pivot tables and charts. Each becomes the formulas or the demands that it amounts to."""

import functools
import itertools
from collections.abc import Callable, Iterator

from ct2serve.formats.office.excel.areas import Area, areas_in, hull
from ct2serve.formats.office.excel.cells import whole_number
from ct2serve.formats.office.excel.functions import NUMBER, Demand, Need, Value
from ct2serve.formats.office.excel.logic import Logic
from ct2serve.formats.office.excel.references import Names, Place
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.xmlstream import Handler, Rules
from ct2serve.text.stopping import stoppable

_FORMULAS = ("x:formula", "x:formula1", "x:formula2", "xm:f")
_MOST_AREAS = 1000  # a rule that has more counts as having one around them all


class Conditions:
    """Gathers them while the parts are read, and tells the logic once all sheets are known."""

    def __init__(self, names: Names, logic: Logic, has_room: Callable[[int], bool]) -> None:
        self._names, self._logic, self._has_room = names, logic, has_room
        self._waiting: list[Callable[[], object]] = []
        self._pivot_items: set[str] = set()

    def tell(self) -> None:
        for step in stoppable(self._waiting):
            step()
        self._waiting.clear()

    def rules(self, sheet: int) -> Rules:
        """For a sheet's part, and for those of its tables, charts and pivot tables."""
        corner = Area(sheet, 1, 1, 1, 1)
        filtered = column = corner

        def enter_filter(node: Node) -> None:
            nonlocal filtered
            filtered = next(areas_in(sheet, node.get("ref")), corner)

        def enter_column(node: Node) -> None:
            nonlocal column
            column = filtered.column(whole_number(node.get("colId")))._replace(top=filtered.top + 1)

        def criterion(node: Node) -> None:
            need = Need.MATCH if node.name == "x:customFilter" else Need.EQUALITY
            need = Need.ORDER if "Than" in node.get("operator") else need
            self._demand(need, column, node.get("val"))

        def chart_data(node: Node) -> None:
            self._later(corner, len(node.text), self._charts, node.text, Place.of(corner))

        def pivot_table(node: Node) -> None:
            for area in areas_in(sheet, node.get("ref")):
                self._later(area, 0, self._shows_pivot, area._replace(top=1))  # with its filters

        blocks: dict[str, Handler] = {"c:f": chart_data}
        for prefix in ("x", "x14"):
            blocks[f"{prefix}:conditionalFormatting"] = lambda node: self._formats(sheet, node)
            blocks[f"{prefix}:dataValidation"] = lambda node: self._validation(sheet, node)
        starts = {
            "x:autoFilter": enter_filter,
            "x:filterColumn": enter_column,
            "x:location": pivot_table,
            **dict.fromkeys(("x:filter", "x:customFilter"), criterion),
        }
        return Rules(blocks, starts)

    def pivot_cache_rules(self) -> Rules:
        """A pivot table names its columns, and stores the items by which it groups and filters."""
        source: list[Area] = []
        offset, has_items = -1, False

        def enter_source(node: Node) -> None:
            sheet = self._names.sheets.get(node.get("sheet").lower(), 0)
            place = Place.of(Area(sheet, 1, 1, 1, 1))
            if table := self._names.tables.get(node.get("name").lower()):
                source[:] = [table.area]
            elif not node.get("r:id"):  # which would lead to another workbook
                value = self._logic.follow(node.get("ref") or node.get("name"), place)
                source[:] = [each for each in value if isinstance(each, Area)][:1]

        def enter_field(node: Node) -> None:
            nonlocal offset, has_items
            offset, has_items = offset + 1, False
            for area in source:
                self._demand(Need.EQUALITY, area.row(0), node.get("name"))
            remember(node.get("name"))

        def item(node: Node) -> None:
            nonlocal has_items
            for area in source if not has_items else ():
                self._demand(Need.SPELLING, area.column(offset))
            has_items = True
            remember(node.get("v"))

        def remember(text: str) -> None:
            if text not in self._pivot_items and self._has_room(len(text)):
                self._pivot_items.add(text)

        starts = {"x:worksheetSource": enter_source, "x:cacheField": enter_field, "x:s": item}
        return Rules(starts=starts)

    def _charts(self, formula: str, place: Place) -> None:
        self._logic.show(self._logic.follow(formula, place))

    def _shows_pivot(self, cells: Area) -> None:
        demand = Demand(Need.EQUALITY, frozenset({cells}), self._all_pivot_items)
        self._logic.demand(demand, cells)

    @functools.cached_property
    def _all_pivot_items(self) -> Value:
        return frozenset(self._pivot_items)

    def _formats(self, sheet: int, node: Node) -> None:
        places = list(_places(sheet, node))
        cells = frozenset(place.area for place in places)
        for rule in node.descendants("x:cfRule", "x14:cfRule") if places else ():
            if rule.get("type") in ("duplicateValues", "uniqueValues"):
                first = places[0].area
                self._later(
                    first, 0, self._logic.demand, Demand(Need.EQUALITY, cells, cells), first
                )
            need = Need.EQUALITY if rule.get("operator") in ("equal", "notEqual") else Need.ORDER
            for formula in rule.descendants(*_FORMULAS):
                self._follow(formula.text, places, need if rule.get("type") == "cellIs" else None)

    def _validation(self, sheet: int, node: Node) -> None:
        places = list(_places(sheet, node))
        for formula in (each.text for each in node.descendants(*_FORMULAS)):
            if node.get("type") != "list":
                self._follow(formula, places, None)
                continue
            for place in places:
                if not self._later(place.area, len(formula), self._choices, formula, place):
                    return

    def _choices(self, formula: str, place: Place) -> None:
        """A cell with a list of choices may come to hold any of them, even if it is empty now."""
        choices = frozenset(
            choice.strip() if isinstance(choice, str) else choice
            for each in self._logic.follow(formula, place)
            for choice in (each.split(",") if isinstance(each, str) else [each])
        )
        self._logic.add_result(place.area, choices)
        self._logic.demand(Demand(Need.EQUALITY, frozenset({place.area}), choices), place.area)

    def _follow(self, formula: str, places: list[Place], need: Need | None) -> None:
        """With a `need`, the cells are compared with the formula's result."""

        def follow(place: Place) -> None:
            value = self._logic.follow(formula, place)
            if need:
                self._logic.demand(Demand(need, frozenset({place.area}), value), place.area)

        for place in places:
            if not self._later(place.area, len(formula), follow, place):
                return

    def _demand(self, need: Need, cells: Area, text: str = "") -> None:
        demand = Demand(need, frozenset({cells}), frozenset({text}) if text else NUMBER)
        self._later(cells, len(text), self._logic.demand, demand, cells)

    def _later(self, source: Area, size: int, step: Callable[..., object], *given: object) -> bool:
        if has_room := self._has_room(size):
            self._waiting.append(functools.partial(step, *given))
        else:
            self._logic.give_up(source)
        return has_room


def _places(sheet: int, node: Node) -> Iterator[Place]:
    """A rule's formula is written for the top left cell of all its areas."""
    written = node.get("sqref") or "".join(each.text for each in node.descendants("xm:sqref"))
    if areas := list(itertools.islice(areas_in(sheet, written), _MOST_AREAS)):
        whole = functools.reduce(lambda *both: hull(both), areas_in(sheet, written))
        for area in areas if len(areas) < _MOST_AREAS else [whole]:
            yield Place(area, whole.top, whole.left)
