"""What must be known about a whole workbook before any of its cells is translated."""

import re

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import too_much_text
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Rules, scan, start_tags

_OF_THE_WORKBOOK = ("sharedStrings", "pivotCacheDefinition")
_OF_A_SHEET = ("comments", "threadedComment", "table", *ooxml.DRAWINGS)
_FORMULAS = (
    "x:f", "x:formula", "x:formula1", "x:formula2", "x:definedName", "xm:f",
    "x:calculatedColumnFormula", "x:totalsRowFormula",
)  # fmt: skip
# A string in quotes, or a table's column in brackets, in which ' escapes the next character.
_NAMED_TEXT = re.compile(r""""((?:[^"]|"")*+)"|\[@?((?:[^\[\]']|'.)++)\]""")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MOST_CELLS = 200_000  # whose place is remembered for warnings


def comparable(text: str, ignore_case: bool = True) -> str:
    """A text as Excel compares it."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return text.casefold() if ignore_case else text


class Workbook:
    def __init__(self, package: ZipPackage) -> None:
        self.shared_strings: str | None = None  # the part that holds the text of most cells
        self.parts: dict[str, str] = {}  # the other parts with text, each with its location
        self.first_cells: dict[int, str] = {}  # where each shared string is first used
        self.compared: set[str] = set()  # the texts that the workbook's logic depends on
        self.tables: list[tuple[str, list[str]]] = []  # each one's location and column names
        self._package, self._characters = package, 0
        self._rules = Rules(
            blocks=dict.fromkeys(_FORMULAS, self._formula),
            starts={
                "x:filter": lambda node: self._keep(node.get("val")),
                "x:customFilter": lambda node: self._keep(node.get("val")),
                "x:cacheField": lambda node: self._keep(node.get("name")),
            },
        )
        self._read(ooxml.main_part(package, "x:workbook"))

    def _read(self, main: str) -> None:
        package = self._package
        by_id = {relation.id: relation.part for relation in ooxml.relations(package, main)}
        scan(package, main, self._rules)
        sheets = {
            by_id[node.get("r:id")]: f"sheet {quoted(node.get('name'))}"
            for node in start_tags(package, main, "x:sheet")
            if node.get("r:id") in by_id
        }
        seen = {main, *sheets}
        for sheet, location in sheets.items():
            self._read_sheet(sheet, location)
            for _, kind, name in ooxml.related(package, sheet, _OF_A_SHEET, seen):
                self.parts[name] = location
                if kind == "table":
                    self._read_table(name, location)
        for _, kind, name in ooxml.related(package, main, _OF_THE_WORKBOOK, seen):
            if kind == "sharedStrings":
                self.shared_strings = name
            else:
                scan(package, name, self._rules)

    def _read_sheet(self, part: str, location: str) -> None:
        """A sheet joins `parts` only if it has text of its own. Most have only shared strings."""
        first_cells = self.first_cells
        cell = Node("")

        def enter_cell(node: Node) -> None:
            nonlocal cell
            cell = node

        def value(node: Node) -> None:
            if cell.attributes.get("t") == "s" and len(first_cells) < _MOST_CELLS:
                index = node.text.strip()
                if index.isdecimal() and len(index) < 10 and int(index) not in first_cells:
                    first_cells[int(index)] = f"{location}, cell {cell.get('r')[:10] or '?'}"

        def has_text(_: Node) -> None:
            self.parts[part] = location

        starts = dict.fromkeys(("x:is", "x:headerFooter", "x:dataValidation"), has_text)
        rules = Rules({"x:v": value}, {"x:c": enter_cell, **starts})
        scan(self._package, part, self._rules | rules)

    def _read_table(self, part: str, location: str) -> None:
        names: list[str] = []

        def column(node: Node) -> None:
            self._count(node.get("name"))
            names.append(node.get("name"))

        scan(self._package, part, self._rules | Rules(starts={"x:tableColumn": column}))
        self.tables.append((location, names))

    def _formula(self, node: Node) -> None:
        for string, column in _NAMED_TEXT.findall(node.text):
            if column:
                self._keep(re.sub("'(.)", r"\1", column))
                continue
            self._keep(string := string.replace('""', '"'))
            self._keep(string.lstrip("<>="))  # a criterion, as in COUNTIF(A:A, "<>Paid")
            if node.name == "x:formula1":  # a list of choices
                for choice in string.split(","):
                    self._keep(choice.strip())
        self._rules.apply_inside(node)

    def _keep(self, text: str) -> None:
        if (key := comparable(text)) not in self.compared:
            self._count(key)
            self.compared.add(key)

    def _count(self, text: str) -> None:
        self._characters += len(text) + 1
        if self._characters > self._package.options.max_characters:
            raise too_much_text(self._package.options)
