"""What a formula does with the texts that it is given.

The rule is that a function reads them, so that its result may depend on every letter. The tables
here hold the exceptions: functions that ignore a text, pass it on, or compare it with another.
"""

import enum
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ct2serve.formats.office.excel.areas import LAST_COLUMN, LAST_ROW, Area, hull
from ct2serve.formats.office.excel.comparing import split_criterion
from ct2serve.formats.office.excel.formulas import (
    COMPARISONS,
    OMITTED,
    Call,
    Expression,
    Leaf,
    number_of,
    parse,
)
from ct2serve.formats.office.excel.references import Names, Place, moved, part_of


class Unseen(enum.Enum):
    """A text that only computing the workbook would show."""

    MADE = enum.auto()  # a formula has put it together, or it is in another workbook
    ANYWHERE = enum.auto()  # it is in a cell whose address is computed


# Where the text of a result may come from: cells, or the formula's own texts. A number has none.
Value = frozenset[Area | str | Unseen]
NUMBER: Value = frozenset()
MADE: Value = frozenset({Unseen.MADE})


class Need(enum.Enum):
    """What must hold of some texts, if a result is to stay the same."""

    SPELLING = enum.auto()  # each stays as it is
    NUMBER = enum.auto()  # one that can be read as a number or a date stays as it is
    NAME = enum.auto()  # it is the heading by which a formula names a column
    EQUALITY = enum.auto()  # those of two values stay equal, or stay different
    MATCH = enum.auto()  # the same, but the second may have wildcards and operators
    ORDER = enum.auto()  # those of two values keep their alphabetical order


class Demand(NamedTuple):
    need: Need
    first: Value
    second: Value = NUMBER


# A letter for each argument, of which those after the bar repeat. The text is ignored (i), taken as
# a number (n), passed on (p), made a part of a new text (m), or read (r).
_SIGNATURES = {
    "|i": """AGGREGATE AND AREAS AVERAGE AVERAGEA COLUMN COLUMNS CORREL COUNT COUNTA COUNTBLANK
        FALSE FORECAST FREQUENCY INTERCEPT IRR ISBLANK ISERR ISERROR ISFORMULA ISLOGICAL ISNA
        ISNONTEXT ISNUMBER ISREF ISTEXT LARGE MAX MAXA MEDIAN MIN MINA MODE N NA NOT NOW NPV OR
        PERCENTILE PERCENTILE.INC PRODUCT QUARTILE QUARTILE.INC RANK RANK.AVG RANK.EQ ROW ROWS
        SLOPE SMALL STDEV STDEV.P STDEV.S STDEVP SUBTOTAL SUM SUMPRODUCT SUMSQ TODAY TRUE TYPE VAR
        VAR.P VAR.S VARP XIRR XNPV""",
    "|n": """+ ABS CEILING DATE DAY EDATE EOMONTH FLOOR HOUR INT MINUTE MOD MONTH PMT ROUND
        ROUNDDOWN ROUNDUP TIME TRUNC WEEKDAY WEEKNUM YEAR""",
    "|p": ", ANCHORARRAY HSTACK IFERROR IFNA LOWER PROPER SINGLE T TRANSPOSE UPPER VSTACK",
    "i|p": "CHOOSE IF",
    "|ip": "IFS",
    "p|ip": "FILTER",
    "p|i": "CHOOSECOLS CHOOSEROWS DROP TAKE TOCOL TOROW",
    "|m": "& CLEAN CONCAT CONCATENATE REPT TEXTJOIN TRIM",
    "r|p": "HYPERLINK",
}
_ROLES = {name: roles for roles, names in _SIGNATURES.items() for name in names.split()}
# The argument at which their pairs of a range and a criterion start.
_WITH_CRITERIA = {
    **dict.fromkeys(("AVERAGEIF", "COUNTIF", "COUNTIFS", "SUMIF"), 0),
    **dict.fromkeys(("AVERAGEIFS", "MAXIFS", "MINIFS", "SUMIFS"), 1),
}


def union(values: Iterable[Value]) -> Value:
    return NUMBER.union(*values)


class Evaluation:
    """Follows the texts through one formula, and gathers its demands."""

    def __init__(self, names: Names, place: Place, spend: Callable[[int], None]) -> None:
        self._names, self._place, self._spend = names, place, spend
        self._variables: dict[str, Value] = {}
        self.demands: list[Demand] = []

    def value(self, expression: Expression) -> Value:
        value = self._leaf(expression) if isinstance(expression, Leaf) else self._call(expression)
        self._spend(1 + len(value))
        return value

    def _demand(self, need: Need, first: Value, second: Value = NUMBER) -> None:
        self.demands.append(Demand(need, first, second))

    def _leaf(self, leaf: Leaf) -> Value:
        if leaf.kind == "text":
            return frozenset({leaf.text})
        if leaf.kind not in ("area", "table", "name") or number_of(leaf) is not None:
            return NUMBER
        if (variable := self._variables.get(leaf.text.lower())) is not None:
            return variable
        if areas := self._areas(leaf):
            return frozenset({hull(areas)})
        if leaf.kind == "area" and (sheets := self._names.sheets_of(leaf, self._place)):
            return frozenset(hull(moved(leaf.text, sheet, self._place)) for sheet in sheets)
        if definition := self._names.definition(leaf, self._place):
            return self._defined(leaf.text, definition)
        return MADE

    def _defined(self, name: str, definition: str) -> Value:
        """A name's references are written as from the cell A1. It may use itself."""
        self._spend(len(definition))
        place, self._place = self._place, self._place._replace(row=1, column=1)
        self._variables[name.lower()] = MADE
        value = self._variables[name.lower()] = self.value(parse(definition))
        self._place = place
        return value

    def _areas(self, expression: Expression, place: Place | None = None) -> list[Area]:
        """If it is a plain reference, its cells as seen from each end of the formula's place."""
        if not isinstance(expression, Leaf) or expression.text.lower() in self._variables:
            return []
        here = place or self._place
        if expression.kind == "area":
            sheets = self._names.sheets_of(expression, here)
            return moved(expression.text, sheets[0], here) if len(sheets) == 1 else []
        if expression.kind in ("table", "name"):
            self._spend(len(self._names.tables) if expression.text.startswith("[") else 1)
            if table := self._names.table_of(expression, here):
                area, headings = part_of(table, expression.text)
                self._demand(Need.NAME, frozenset(headings))
                return [area]
            if not place and (definition := self._names.definition(expression, here)):
                self._spend(len(definition))
                return self._areas(parse(definition), here._replace(row=1, column=1))
        return []

    def _call(self, call: Call) -> Value:
        name, arguments = call
        if name in COMPARISONS:
            return self._comparison(name, *arguments)
        if name in _WITH_CRITERIA:
            return self._criteria(arguments, _WITH_CRITERIA[name])
        if (special := self._special(name, arguments)) is not None:
            return special
        definition = self._names.definition(Leaf("name", name), self._place)
        if definition and name.lower() not in self._variables:
            self._demand(Need.SPELLING, self._defined(name, definition))
        once, _, repeated = _ROLES.get(name, "|r").partition("|")
        results = [NUMBER if name in _ROLES else MADE]
        for role, argument in zip(
            itertools.chain(once, itertools.cycle(repeated)), arguments, strict=False
        ):
            value = self.value(argument)
            if role in "pm":
                results += [value, MADE] if role == "m" else [value]
            elif role != "i":
                self._demand(Need.NUMBER if role == "n" else Need.SPELLING, value)
        return union(results)

    def _special(self, name: str, arguments: Sequence[Expression]) -> Value | None:
        """None if the function has no rule of its own, or not these arguments."""
        value = self.value
        match name, arguments:
            case ("VLOOKUP" | "HLOOKUP", [wanted, table, index, *rest]):
                part = Area.column if name == "VLOOKUP" else Area.row
                self._look_up(wanted, self._part(table, part, 1), _constants(rest) == [0])
                return self._ignoring([index, *rest], self._part(table, part, number_of(index)))
            case ("MATCH", [wanted, among, *rest]):
                self._look_up(wanted, value(among), _constants(rest) == [0])
                return self._ignoring(rest, NUMBER)
            case ("XMATCH", [wanted, among, *modes]):
                self._look_up(wanted, value(among), _is_exact(modes))
                return self._ignoring(modes, NUMBER)
            case ("XLOOKUP", [wanted, among, *rest]):
                self._look_up(wanted, value(among), _is_exact(rest[2:]))
                return self._ignoring(rest[2:], union(map(value, rest[:2])))
            case ("LOOKUP", [wanted, among, *rest]):
                self._look_up(wanted, keys := value(among), is_exact=False)
                return union(map(value, rest)) if rest else keys
            case ("INDEX", [table, *indices]):
                column = number_of(indices[1]) if len(indices) == 2 else None
                return self._ignoring(indices, self._part(table, Area.column, column))
            case ("SWITCH", [subject, *cases]):
                self._demand(Need.EQUALITY, value(subject), union(map(value, cases[:-1:2])))
                return union(map(value, [*cases[1::2], *cases[len(cases) // 2 * 2 :]]))
            case ("UNIQUE", [items, *rest]):
                self._demand(Need.EQUALITY, texts := value(items), texts)
                return self._ignoring(rest, texts)
            case ("ISNUMBER" | "ISERROR", [Call("SEARCH", (Leaf("text", wanted), within))]):
                self._demand(Need.MATCH, value(within), frozenset({f"*{wanted}*"}))
                return NUMBER
            case ("LET", [*bindings, result]):
                outer = dict(self._variables)
                for variable, meaning in zip(bindings[::2], bindings[1::2], strict=False):
                    if isinstance(variable, Leaf):
                        self._variables[variable.text.lower()] = value(meaning)
                found, self._variables = value(result), outer
                return found
            case ("INDIRECT", [Leaf("text", address)]):
                place, self._place = self._place, Place.of(self._place.area.row(0).column(0))
                found, self._place = value(parse(address)), place
                return found
            case ("INDIRECT", _):
                self._demand(Need.SPELLING, union(map(value, arguments)))
                return frozenset({Unseen.ANYWHERE})
            case ("OFFSET", [start, _, _, *_]):
                if areas := self._areas(start):
                    found = frozenset({hull(_offset(a, arguments[1:]) for a in areas)})
                else:
                    found = frozenset(
                        Area(s.sheet) if isinstance(s, Area) else s for s in value(start)
                    )
                return self._ignoring(arguments[1:], found)
            case (":", _):
                found = union(map(value, arguments))
                areas = [each for each in found if isinstance(each, Area)]
                return found | {hull(areas)} if areas else found
        return None

    def _ignoring(self, arguments: Iterable[Expression], result: Value) -> Value:
        """An argument that gives a number may still compare texts on the way."""
        for argument in arguments:
            self.value(argument)
        return result

    def _part(
        self, table: Expression, part: Callable[[Area, int], Area], number: float | None
    ) -> Value:
        """One column or row of a table, or all of it if it is not known which."""
        if number and 1 <= number <= LAST_ROW and (areas := self._areas(table)):
            return frozenset({hull(part(area, int(number) - 1) for area in areas)})
        return self.value(table)

    def _look_up(self, wanted: Expression, among: Value, is_exact: bool) -> None:
        self._demand(Need.MATCH if is_exact else Need.ORDER, among, self.value(wanted))

    def _comparison(self, sign: str, left: Expression, right: Expression) -> Value:
        match left:
            case Call("LEN", arguments) if number_of(right) == 0:  # it only asks if there is text
                return self._ignoring(arguments, NUMBER)
        need = Need.EQUALITY if sign in ("=", "<>") else Need.ORDER
        self._demand(need, self.value(left), self.value(right))
        return NUMBER

    def _criteria(self, arguments: Sequence[Expression], start: int) -> Value:
        pairs = list(zip(arguments[start::2], arguments[start + 1 :: 2], strict=False))
        for cells, criterion in pairs:
            need = Need.MATCH
            match criterion:
                case Call("&", (Leaf("text", sign), rest)) if not split_criterion(sign)[1]:
                    need, criterion = need if sign in ("", "=", "<>") else Need.ORDER, rest
            self._demand(need, self.value(cells), self.value(criterion))
        return self._ignoring([*arguments[:start], *arguments[start + 2 * len(pairs) :]], NUMBER)


def _constants(arguments: Sequence[Expression]) -> list[float | None]:
    return [number_of(argument) for argument in arguments]


def _is_exact(modes: Sequence[Expression]) -> bool:
    """Of XLOOKUP and XMATCH: it takes no nearest match, and makes no binary search."""
    match_mode, search_mode, *_ = [*_constants(modes), 0, 0]
    return match_mode in (0, 2) and search_mode in (0, 1, -1)


def _offset(area: Area, arguments: Sequence[Expression]) -> Area:
    """All that OFFSET may give. A step or a size that is computed may reach any row or column."""
    down, across, height, width, *_ = [*arguments, OMITTED, OMITTED]

    def span(start: int, end: int, step: Expression, size: Expression, last: int) -> list[int]:
        shift, length = number_of(step), number_of(size)
        if shift is None or length is None or not (abs(shift) < last and 0 <= length <= last):
            return [1, last]
        end = start + int(length) - 1 if length else end
        return [max(1, start + int(shift)), end + int(shift)]

    top, bottom = span(area.top, area.bottom, down, height, LAST_ROW)
    left, right = span(area.left, area.right, across, width, LAST_COLUMN)
    return Area(area.sheet, top, left, bottom, right)
