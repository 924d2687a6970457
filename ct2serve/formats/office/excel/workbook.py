"""What must be known about a whole workbook before any of its cells is translated."""

from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import too_much_text
from ct2serve.formats.office.excel.areas import areas_in
from ct2serve.formats.office.excel.cells import text_in, whole_number, worded
from ct2serve.formats.office.excel.comparing import comparable
from ct2serve.formats.office.excel.conditions import Conditions
from ct2serve.formats.office.excel.logic import Logic
from ct2serve.formats.office.excel.references import Names, Place, Table
from ct2serve.formats.office.excel.sheet import Run, Sheet, Survey
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Rules, scan

_OF_THE_WORKBOOK = ("sharedStrings", "styles", "pivotCacheDefinition")
_OF_A_SHEET = ("comments", "threadedComment", "table", "pivotTable", *ooxml.DRAWINGS)
# Texts that are skipped or kept do not count towards the limit on characters, but take memory.
_HELD_FOR_EACH_CHARACTER, _COST_OF_HOLDING = 4, 8
_LOWEST_LIMIT = 2**17  # however little text an upload may have, it may hold this much
# Formulas that are no copies, rules and merged cells: their number, and their characters.
_MOST_RECORDS, _MOST_IN_RECORDS = 200_000, 10_000_000


class Workbook:
    def __init__(self, package: ZipPackage) -> None:
        self.package = package
        self.main = ooxml.main_part(package, "x:workbook")
        self.sheets: list[Sheet] = []
        self.parts: dict[str, Sheet] = {}  # the comments, drawings and tables of each sheet
        self.tables: dict[str, Table] = {}  # by their part
        self.strings: list[str] = []  # the shared ones, as `worded` gives them
        self._names = Names()
        self.logic = Logic(self._names)
        options = package.options
        upload_limit = max(options.text_limit or options.max_characters, _LOWEST_LIMIT)
        self._limit = min(options.max_characters, upload_limit)
        self._characters = self._records = self._in_records = 0
        self._conditions = Conditions(self._names, self.logic, self._has_room)
        self._runs: list[Run] = []

        self._read_main()
        seen = {self.main, *(sheet.part for sheet in self.sheets)}
        related = list(ooxml.related(package, self.main, _OF_THE_WORKBOOK, seen))
        by_kind = {kind: name for _, kind, name in related}
        self.strings_part, self.styles_part = by_kind.get("sharedStrings"), by_kind.get("styles")
        if self.strings_part:
            scan(package, self.strings_part, Rules({"x:si": self._string}))
        for sheet in self.sheets:
            self._read_sheet(sheet, seen)
        for _, kind, name in related:
            if kind == "pivotCacheDefinition":
                scan(package, name, self._conditions.pivot_cache_rules())
        self._follow_formulas()

    def hold(self, size: int) -> None:
        """Count a text that stays in memory."""
        self._characters += size + _COST_OF_HOLDING if size else 1
        if self._characters > _HELD_FOR_EACH_CHARACTER * self._limit:
            raise too_much_text(self._limit)

    def _has_room(self, size: int) -> bool:
        self._records, self._in_records = self._records + 1, self._in_records + size
        return self._records <= _MOST_RECORDS and self._in_records <= _MOST_IN_RECORDS

    def _read_main(self) -> None:
        unused = {each.id: each.part for each in ooxml.relations(self.package, self.main)}
        parts: set[str] = set()
        count = 0

        def sheet(node: Node) -> None:
            nonlocal count
            if (part := unused.pop(node.get("r:id"), None)) and part not in parts:
                parts.add(part)
                self.hold(len(name := node.get("name")))
                self._names.sheets[name.lower()] = count
                is_hidden = node.get("state") in ("hidden", "veryHidden")
                self.sheets.append(Sheet(count, name, part, is_hidden))
            count += 1

        def defined_name(node: Node) -> None:
            scope = whole_number(node.get("localSheetId")) if node.get("localSheetId") else None
            self.hold(len(node.text))
            self._names.defined[scope, node.get("name").lower()] = node.text

        scan(self.package, self.main, Rules({"x:definedName": defined_name}, {"x:sheet": sheet}))

    def _string(self, node: Node) -> None:
        self.strings.append(text := worded(text_in(node)))
        self.hold(len(text))

    def _read_sheet(self, sheet: Sheet, seen: set[str]) -> None:
        conditions = self._conditions.rules(sheet.index)
        for _, kind, name in ooxml.related(self.package, sheet.part, _OF_A_SHEET, seen):
            if kind != "pivotTable":
                self.parts[name] = sheet
            if kind == "table":
                self._read_table(name, sheet, conditions)
            elif kind in ("chart", "pivotTable"):
                scan(self.package, name, conditions)
        survey = Survey(sheet, self.logic, self.hold, self._has_room)
        scan(self.package, sheet.part, survey.rules(self.strings) | conditions)
        survey.finish()
        self._runs += survey.runs

    def _read_table(self, part: str, sheet: Sheet, conditions: Rules) -> None:
        def enter(node: Node) -> None:
            for area in areas_in(sheet.index, node.get("ref")):
                has_totals = whole_number(node.get("totalsRowCount")) > 0
                table = self.tables[part] = Table(
                    area, node.get("headerRowCount") != "0", has_totals
                )
                self._names.tables[(node.get("displayName") or node.get("name")).lower()] = table

        def column(node: Node) -> None:
            if table := self.tables.get(part):
                self.hold(len(name := node.get("name")))
                table.offsets[comparable(name)] = len(table.columns)
                table.columns.append(name)

        def formula(node: Node) -> None:
            """New rows get it, and so does the row of totals when it is turned on."""
            if (table := self.tables.get(part)) and self._has_room(len(node.text)):
                cell = table.area.column(len(table.columns) - 1).row(table.has_headings)
                self._runs.append(Run(node.text, "", Place.of(cell)))

        blocks = dict.fromkeys(("x:calculatedColumnFormula", "x:totalsRowFormula"), formula)
        own = Rules(blocks, {"x:table": enter, "x:tableColumn": column})
        scan(self.package, part, conditions | own)
        if part in self.tables:
            sheet.add_table(self.tables[part])

    def _follow_formulas(self) -> None:
        for run in self._runs:
            value = self.logic.follow(run.formula, run.place)
            self.logic.add_result(run.array or run.place.area, value)
        self._runs.clear()
        self._conditions.tell()
        self.logic.settle()
