"""What must be known about a whole workbook before any of its cells is translated."""

import re
from dataclasses import dataclass, field

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import FileOptions
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import too_much_text
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import Package
from ct2serve.formats.office.xmlstream import Rules, scan

_OF_A_SHEET = ("comments", "threadedComment", "table", *ooxml.DRAWINGS)
_FORMULAS = (
    "x:f", "x:formula", "x:formula1", "x:formula2", "x:definedName", "xm:f",
    "x:calculatedColumnFormula", "x:totalsRowFormula",
)  # fmt: skip
# A string in quotes, or a table's column in brackets, in which ' escapes the next character.
_NAMED_TEXT = re.compile(r""""((?:[^"]|"")*+)"|\[@?((?:[^\[\]']|'.)++)\]""")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MOST_CELLS = 200_000  # whose place is remembered for warnings


@dataclass
class Workbook:
    shared_strings: str | None = None  # the part that holds the text of most cells
    parts: dict[str, str] = field(default_factory=dict)  # the others with text, and their location
    first_cells: dict[int, str] = field(default_factory=dict)  # where a shared string is first used
    compared: set[str] = field(default_factory=set)  # texts that the workbook's logic depends on
    tables: list[tuple[str, list[str]]] = field(default_factory=list)  # location, column names


def comparable(text: str, ignore_case: bool = True) -> str:
    """A text as Excel compares it."""
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return text.casefold() if ignore_case else text


def survey(package: Package, options: FileOptions) -> Workbook:
    main = ooxml.main_part(package, "x:workbook")
    relations = ooxml.relations(package, main)
    surveyor = _Surveyor(package, options)
    by_id = {relation.id: relation.part for relation in relations}
    sheets: dict[str, str] = {}

    def add_sheet(node: Node) -> None:
        if part := by_id.get(node.get("r:id")):
            sheets[part] = f"sheet {quoted(node.get('name'))}"

    scan(package, main, surveyor.rules | Rules(starts={"x:sheet": add_sheet}))
    seen = {main, *sheets}
    for sheet, location in sheets.items():
        surveyor.read_sheet(sheet, location)
        for _, kind, name in ooxml.related(package, sheet, _OF_A_SHEET, seen):
            surveyor.workbook.parts[name] = location
            if kind == "table":
                surveyor.read_table(name, location)
    for _, kind, name in ooxml.related(
        package, main, ("sharedStrings", "pivotCacheDefinition"), seen
    ):
        if kind == "sharedStrings":
            surveyor.workbook.shared_strings = name
        else:
            scan(package, name, surveyor.rules)
    return surveyor.workbook


class _Surveyor:
    def __init__(self, package: Package, options: FileOptions) -> None:
        self._package, self._options = package, options
        self._characters = 0
        self.workbook = Workbook()
        self.rules = Rules(
            blocks=dict.fromkeys(_FORMULAS, self._formula),
            starts={
                "x:filter": lambda node: self._keep(node.get("val")),
                "x:customFilter": lambda node: self._keep(node.get("val")),
                "x:cacheField": lambda node: self._keep(node.get("name")),
            },
        )

    def read_sheet(self, part: str, location: str) -> None:
        """Most sheets hold no text of their own, and are then not read again."""
        first_cells = self.workbook.first_cells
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
            self.workbook.parts[part] = location

        starts = dict.fromkeys(("x:is", "x:headerFooter", "x:dataValidation"), has_text)
        scan(self._package, part, self.rules | Rules({"x:v": value}, {"x:c": enter_cell, **starts}))

    def read_table(self, part: str, location: str) -> None:
        names: list[str] = []

        def column(node: Node) -> None:
            self._count(node.get("name"))
            names.append(node.get("name"))

        scan(self._package, part, self.rules | Rules(starts={"x:tableColumn": column}))
        self.workbook.tables.append((location, names))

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
        self.rules.apply_inside(node)

    def _keep(self, text: str) -> None:
        if (key := comparable(text)) not in self.workbook.compared:
            self._count(key)
            self.workbook.compared.add(key)

    def _count(self, text: str) -> None:
        self._characters += len(text) + 1
        if self._characters > self._options.max_characters:
            raise too_much_text(self._options)
