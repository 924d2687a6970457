"""A formula as a tree, as far as is needed to see what it does with texts.

    IF(A1="Paid",B1&C1)     Call("IF", Call("=", A1, "Paid"), Call("&", B1, C1))

All arithmetic is one call named "+", since its order makes no difference to a text.
"""

import re
from typing import NamedTuple

_CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}"
_IN_BRACKETS = r"(?:[^\[\]']|'.)"  # an apostrophe escapes the next character
_TOKEN = re.compile(
    rf"""
    (?P<text>"(?:[^"]|"")*+")
    | (?P<error>\#[A-Z][A-Z/0_]*+[!?]?)
    | (?P<sheet>(?:'(?:[^']|'')*+'|(?!{_CELL}:)(?:\[\d++\])?[\w.]*+(?::[\w.]++)?)!)
    | (?P<area>
        (?:{_CELL}(?::{_CELL})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}|\$?[0-9]{{1,7}}:\$?[0-9]{{1,7}})
        (?![\w.(\[]))
    | (?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[Ee][+-]?[0-9]++)?(?![\w.]))
    | (?P<call>[\w.\\]++\()
    | (?P<table>[\w.\\]*+\[(?:{_IN_BRACKETS}|\[{_IN_BRACKETS}*+\])*+\])
    | (?P<name>[\w.\\][\w.\\?]*+)
    | (?P<sign><>|<=|>=|[-+*/^&=<>%:,;(){{}}@\#])
    | (?P<space>\s++)
    | (?P<unknown>.+)
    """,
    re.VERBOSE | re.DOTALL,
)
_MOVING_ROW = re.compile(r"(?<![$0-9])[0-9]+")
_PREFIX = re.compile(r"^(?:_XL(?:FN|WS)\.)+")  # of the functions that are newer than the format
COMPARISONS = ("=", "<>", "<", ">", "<=", ">=")
_LEVELS = (COMPARISONS, ("&",), ("+", "-", "*", "/", "^"), (":",))  # the loosest first
_LONGEST = 2**15  # Excel allows 8,192 characters, to which a file adds prefixes
_ENDS = (",", ";", ")", "}", "")


class Leaf(NamedTuple):
    kind: str  # text, number, error, area, table or name; empty for an argument that is left out
    text: str = ""
    sheet: str = ""


class Call(NamedTuple):
    name: str  # a function's, or a sign. "," lists the items of an array or of a union.
    arguments: tuple["Expression", ...]


Expression = Leaf | Call
OMITTED = Leaf("")


class UnreadableFormula(Exception):
    """A formula is malformed, or is too large to be followed."""


def parse(formula: str) -> Expression:
    if len(formula) > _LONGEST:
        raise UnreadableFormula
    tokens = [(m.lastgroup or "", m[0]) for m in _TOKEN.finditer(formula.strip().lstrip("="))]
    return _Parser([token for token in tokens if token[0] != "space"]).list_up_to("")


def shape(formula: str, row: int) -> str:
    """What a formula has in common with its copies in other rows."""

    def relative(token: re.Match[str]) -> str:
        if token.lastgroup != "area":
            return token[0]
        return _MOVING_ROW.sub(lambda number: f"<{int(number[0]) - row}>", token[0])

    return _TOKEN.sub(relative, formula) if len(formula) <= _LONGEST else formula


def number_of(expression: Expression) -> float | None:
    """Its value, if it is a constant. An argument that is left empty counts as 0."""
    match expression:
        case Leaf("number", text):
            return float(text)
        case Leaf("name", name) | Call(name, ()):
            return {"TRUE": 1, "FALSE": 0}.get(name.upper())
    return 0 if expression == OMITTED else None


class _Parser:
    def __init__(self, tokens: list[tuple[str, str]]) -> None:
        self._tokens = [("sign", ""), *reversed(tokens)]

    def list_up_to(self, end: str) -> Expression:
        items = self._items(end)
        return items[0] if len(items) == 1 else Call(",", items)

    def _items(self, end: str) -> tuple[Expression, ...]:
        items: list[Expression] = []
        while True:
            items.append(OMITTED if self._next() in _ENDS else self._operation(0))
            if (sign := self._take()[1]) == end:
                return () if items == [OMITTED] else tuple(items)
            if sign not in (",", ";"):
                raise UnreadableFormula

    def _operation(self, level: int) -> Expression:
        if level == len(_LEVELS):
            return self._operand()
        operands, name = [self._operation(level + 1)], ""
        while self._next() in _LEVELS[level]:
            if name in COMPARISONS:
                operands = [Call(name, tuple(operands))]
            sign = self._take()[1]
            name = sign if sign in COMPARISONS else _LEVELS[level][0]
            operands.append(self._operation(level + 1))
        return Call(name, tuple(operands)) if name else operands[0]

    def _operand(self) -> Expression:
        operand = self._atom()
        while True:
            if self._next() in ("%", "#"):
                self._take()
            elif self._next() == "(":  # a function that the formula has made is called
                operand = Call("LAMBDA", (operand, self._atom()))
            elif self._tokens[-1][0] in ("sheet", "area", "table", "name"):  # an intersection
                operand = Call(",", (operand, self._atom()))
            else:
                return operand

    def _atom(self) -> Expression:
        kind, text = self._take()
        sheet = ""
        if kind == "sheet":
            sheet = text[1:-2].replace("''", "'") if text.startswith("'") else text[:-1]
            kind, text = self._take()
        if kind == "call":
            return Call(_PREFIX.sub("", text[:-1].upper()), self._items(")"))
        if kind == "text":
            return Leaf(kind, text[1:-1].replace('""', '"'))
        if kind not in ("sign", "unknown"):
            return Leaf(kind, text, sheet)
        if text in ("(", "{"):
            return self.list_up_to(")" if text == "(" else "}")
        if text in ("+", "@"):
            return self._atom()
        if text == "-":
            operand = self._atom()
            if isinstance(operand, Leaf) and operand.kind == "number":
                return Leaf("number", str(-float(operand.text)))
            return Call("+", (operand,))
        raise UnreadableFormula

    def _next(self) -> str:
        """The next token, if it is a sign. The formula's end is the empty string."""
        kind, text = self._tokens[-1]
        return text if kind == "sign" else kind

    def _take(self) -> tuple[str, str]:
        return self._tokens.pop() if len(self._tokens) > 1 else self._tokens[0]
