"""Which cells the workbook's results depend on, and in what way.

A text may pass through several formulas before one compares it or takes it apart. So each demand is
traced back through them, to the cells in which the text was typed. Where that is uncertain, more
cells are marked than is needed, and never fewer.
"""

import bisect
import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ct2serve.formats.office.excel.areas import Area, CellSet
from ct2serve.formats.office.excel.comparing import (
    comparable,
    is_special,
    split_criterion,
    wildcard_pattern,
)
from ct2serve.formats.office.excel.formulas import UnreadableFormula, parse
from ct2serve.formats.office.excel.functions import (
    MADE,
    NUMBER,
    Demand,
    Evaluation,
    Need,
    Unseen,
    Value,
    union,
)
from ct2serve.formats.office.excel.references import Names, Place
from ct2serve.text.scripts import LETTER
from ct2serve.text.stopping import check

# These bound the time and the memory. What lies past them gets a warning.
_MOST_STEPS = 5_000_000
_STEPS_OF_A_RECORD = 10  # for what is held in memory until the end
_MOST_PATTERNS = 100
_MOST_DOUBTS = 1000

_COMPUTED_ADDRESS = (
    "This formula compares or reads a text at an address that it computes, so it may give another "
    "result now. Check it, or skip the cells that it leads to."
)
_UNREADABLE = "This formula could not be read, so it may give another result now. Check it."
_TOO_MANY = (
    "The workbook has too many different formulas to follow them all, so some may give another "
    "result now. Check them, or skip the columns that they compare."
)


class Marks:
    """What the formulas need of the cells with text."""

    def __init__(self) -> None:
        self.read = CellSet()  # their spelling counts
        self.as_numbers = CellSet()
        self.named = CellSet()  # headings by which a formula names a column
        self.criteria = CellSet()  # a wildcard or an operator in them counts
        self.compared = CellSet()  # with other cells
        self.tested = CellSet()  # against `literals`, and perhaps against `patterns`
        self.shown = CellSet()  # a formula, a list of choices or a chart shows their text
        self.literals: set[str] = set()  # as `comparable` gives them
        self.patterns: dict[re.Pattern[str], CellSet] = {}


class Logic:
    """Is told of a workbook's texts and formulas, and then works out its `marks`."""

    def __init__(self, names: Names) -> None:
        self.marks = Marks()
        self.echoes = CellSet()  # formulas whose result may have another cell's text
        self.own_texts: set[str] = set()  # those that stand in a formula and may be its result
        self.doubts: dict[Area, str] = {}  # why the formula that starts there may differ
        self.extents: dict[int, Area] = {}  # of each sheet, the area that is in use
        self._names, self._steps = names, 0
        self._has_given_up = False
        self._texts = CellSet()
        # In each column, the texts that a lookup takes for a pattern, and the rows that they span.
        self._special: dict[tuple[int, int], dict[str, Area]] = defaultdict(dict)
        self._results: dict[tuple[int, int], list[tuple[int, int, Value]]] = defaultdict(list)
        self._reaches: dict[tuple[int, int], list[int]] = {}  # the lowest row of those so far
        self._demands: dict[Demand, Area] = {}  # with the cells that make each
        self._origins: dict[Area, Value] = {}

    def add_text(self, cell: Area, text: str) -> bool:
        """True if the text is now held in memory."""
        self._texts.add(cell)
        if not is_special(text):
            return False
        known = self._special[cell.sheet, cell.left]
        first = known.get(text, cell)
        known[text] = first._replace(
            top=min(first.top, cell.top), bottom=max(first.bottom, cell.top)
        )
        return first is cell

    def follow(self, formula: str, place: Place) -> Value:
        """Note a formula's demands. Call this once all texts and extents are known."""
        with self._doubting(place.area):
            self._spend(len(formula) // _STEPS_OF_A_RECORD)
            evaluation = Evaluation(self._names, place, self._spend)
            value = evaluation.value(parse(formula))
            for demand in evaluation.demands:
                self.demand(demand, place.area)
            return value
        return NUMBER

    def demand(self, demand: Demand, source: Area) -> None:
        is_pair = demand.need in (Need.EQUALITY, Need.MATCH, Need.ORDER)
        if demand.first and (demand.second or not is_pair) and demand not in self._demands:
            with self._doubting(source):
                self._spend(_STEPS_OF_A_RECORD)
                self._demands[demand] = source

    def add_result(self, area: Area, value: Value) -> None:
        """These cells may hold a text that comes from `value`."""
        with self._doubting(area):
            for column in self._clipped(area).columns if value else ():
                self._spend(_STEPS_OF_A_RECORD)
                self._results[area.sheet, column].append((area.top, area.bottom, value))
            self.own_texts.update(each for each in value if isinstance(each, str))
            if self.show(value):
                self.echoes.add(self._clipped(area))

    def show(self, value: Value) -> bool:
        """True if it may be the text of a cell."""
        areas = [self._clipped(each) for each in value if isinstance(each, Area)]
        for area in areas if self._steps <= _MOST_STEPS else ():
            self._steps += len(area.columns)
            self.marks.shown.add(area)
        return bool(areas)

    def give_up(self, area: Area) -> None:
        if not self._has_given_up:
            self.doubts[area], self._has_given_up = _TOO_MANY, True

    def settle(self) -> None:
        self._steps = 0
        for key, results in self._results.items():
            results.sort(key=lambda result: result[0])
            self._reaches[key] = list(itertools.accumulate((result[1] for result in results), max))
        for demand, source in self._demands.items():
            with self._doubting(source):
                self._meet(demand, source)
        self._texts, self._demands, self._origins, self._reaches = CellSet(), {}, {}, {}
        self._results.clear()

    def _meet(self, demand: Demand, source: Area) -> None:
        need, marks = demand.need, self.marks
        if need is Need.NAME:
            return self._mark(marks.named, demand.first)
        first, second = self._traced(demand.first), self._traced(demand.second)
        both = first | second
        if need is Need.NUMBER and Unseen.MADE not in first:
            return self._mark(marks.as_numbers, first)
        is_pair = need not in (Need.SPELLING, Need.NUMBER)
        if is_pair and not (_has_words(first) and _has_words(second, need is Need.MATCH)):
            return None
        if Unseen.ANYWHERE in both:
            self._doubt(source, _COMPUTED_ADDRESS)
        if need is Need.MATCH:
            second = self._with_criteria(first, second)
        if not is_pair or need is Need.ORDER or Unseen.MADE in first | second:
            return self._mark(marks.read, both)
        for one, other in ((first, second), (second, first)):
            if any(isinstance(each, Area) for each in other):
                self._mark(marks.compared, one)
            if literals := {comparable(each) for each in other if isinstance(each, str)}:
                marks.literals.update(filter(LETTER.search, literals))
                self._mark(marks.tested, one)
        return None

    def _with_criteria(self, among: Value, criteria: Value) -> Value:
        """Note the wildcards among the criteria. Returns them with what follows their operators."""
        texts = {each for each in criteria if isinstance(each, str)}
        for area in (each for each in criteria if isinstance(each, Area)):
            for column in area.columns:
                special = self._special.get((area.sheet, column), {})
                self._spend(1 + len(special))
                for text, rows in special.items():
                    if rows.top <= area.bottom and area.top <= rows.bottom:
                        texts.add(text)
                        self._mark(self.marks.criteria, [area])
        patterns = self.marks.patterns
        for operator, rest in sorted(map(split_criterion, texts)):
            if operator not in ("", "=", "<>"):
                if LETTER.search(rest):
                    return criteria | MADE
            elif is_special(rest):
                if (pattern := wildcard_pattern(rest)) not in patterns:
                    if len(patterns) == _MOST_PATTERNS:
                        return criteria | MADE
                    patterns[pattern] = CellSet()
                self._mark(patterns[pattern], among)
        return criteria | texts | {split_criterion(text)[1] for text in texts}

    def _traced(self, value: Value) -> Value:
        """The same value, with only areas in which text was typed."""
        traced = union(self._origin(s) if isinstance(s, Area) else frozenset({s}) for s in value)
        self._spend(len(traced))
        return traced

    def _origin(self, start: Area) -> Value:
        found: set[Area | str | Unseen] = set()
        waiting, seen = [start], {start}
        for area in waiting:
            if (known := self._origins.get(area)) is not None:
                self._spend(len(known))
                found |= known
                continue
            clipped = self._clipped(area)
            self._spend(1 + len(clipped.columns))
            if self._texts.meets(clipped):
                found.add(clipped)
            for source in itertools.chain.from_iterable(self._results_in(clipped)):
                if not isinstance(source, Area):
                    found.add(source)
                elif source not in seen:
                    seen.add(source)
                    waiting.append(source)
        return self._origins.setdefault(start, frozenset(found) or NUMBER)

    def _results_in(self, area: Area) -> Iterator[Value]:
        for key in ((area.sheet, column) for column in area.columns):
            results = self._results.get(key, [])
            for at in range(bisect.bisect_left(self._reaches.get(key, []), area.top), len(results)):
                top, bottom, value = results[at]
                if top > area.bottom:
                    break
                self._spend(len(value))
                if bottom >= area.top:
                    yield value

    def _mark(self, cells: CellSet, value: Iterable[Area | str | Unseen]) -> None:
        for area in (each for each in value if isinstance(each, Area)):
            self._spend(len(area.columns))
            cells.add(area)

    def _clipped(self, area: Area) -> Area:
        """An area outside the cells in use has no columns."""
        extent = self.extents.get(area.sheet)
        if not extent or area.top > area.bottom:
            return area._replace(right=0)
        return area._replace(right=min(area.right, extent.right))

    def _spend(self, steps: int) -> None:
        check()
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise UnreadableFormula

    @contextlib.contextmanager
    def _doubting(self, area: Area) -> Iterator[None]:
        try:
            yield
        except (UnreadableFormula, RecursionError):
            if self._steps > _MOST_STEPS:
                self.give_up(area)
            else:
                self._doubt(area, _UNREADABLE)

    def _doubt(self, area: Area, message: str) -> None:
        if len(self.doubts) < _MOST_DOUBTS:
            self.doubts.setdefault(area, message)


def _has_words(value: Value, with_wildcards: bool = False) -> bool:
    """No translation equals a text without letters, such as "" or "-"."""
    return any(
        not isinstance(each, str) or LETTER.search(each) or (with_wildcards and is_special(each))
        for each in value
    )
