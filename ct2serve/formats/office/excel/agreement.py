"""Translations that leave equal texts equal, and different ones different.

A model may give `Paid` and `PAID` two translations, and `Cost` and `Costs` one. That changes the
result of a formula that compares cells, and Excel does not open a table with two columns of one
name. So the texts of each such group are settled together, and `Costs` becomes `Kosten (Costs)`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.excel.cells import Cell, row_rules
from ct2serve.formats.office.excel.comparing import comparable, is_special, unescaped
from ct2serve.formats.office.excel.sheet import Sheet
from ct2serve.formats.office.excel.uses import Fate, Use, Uses
from ct2serve.formats.office.excel.workbook import Workbook
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.xmlstream import scan
from ct2serve.text.scripts import LETTER
from ct2serve.text.stopping import stoppable

_LONGEST = 255  # of a table's heading, and of a text that a lookup can find
_COMPARED = -1  # the group of all cells that formulas compare. Each table's headings are another.


@dataclass(slots=True)
class _Equals:
    """Texts that differ only in letter case."""

    use: Use
    cell: tuple[Sheet, int, int]
    spellings: dict[str, str] = field(default_factory=dict)  # by their unescaped form
    groups: set[int] = field(default_factory=set)
    patterns: tuple[re.Pattern[str], ...] = ()


def heading_of(name: str) -> str:
    """The text of a heading's cell. Its table spells a line end as an escape."""
    return re.sub("(?i)_x000a_", "\n", name)


def passes_as(text: str, new: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    """Whether each wildcard pattern matches both or neither."""
    old, new = comparable(text), comparable(new)
    return all(bool(each.match(old)) == bool(each.match(new)) for each in patterns)


def warn_of_mismatch(editor: Editor, text: str) -> None:
    editor.warn_in_writing(
        "left_untranslated",
        f"{quoted(text)} was not translated, because a formula, filter or table would not take "
        "its translation as it takes that text.",
    )


class Agreement:
    def __init__(self, workbook: Workbook, uses: Uses) -> None:
        self._workbook, self._uses = workbook, uses
        self._equals: dict[str, _Equals] = {}
        self._pinned: set[str] = set()  # a compared cell keeps them, so the others must too
        self._sources: dict[int, set[str]] = defaultdict(set)  # of each group, in folded case
        self._sources[_COMPARED] = {each.casefold() for each in workbook.logic.marks.literals}
        tables = [(sheet, table) for sheet in workbook.sheets for table in sheet.tables]
        for group, (sheet, table) in enumerate(tables):
            for column, name in zip(table.area.columns, table.columns, strict=False):
                if table.has_headings:
                    self._add(group, sheet, table.area.top, column, heading_of(name))
        for sheet in workbook.sheets:
            if sheet.index in workbook.logic.marks.compared.sheets:
                self._add_compared(sheet)

    def is_pinned(self, text: str) -> bool:
        return comparable(text) in self._pinned

    def settle(self, editor: Editor) -> dict[str, str]:
        """The new texts, by the unescaped old ones. This needs the translations."""
        taken = {group: set(sources) for group, sources in self._sources.items()}
        settled: dict[str, str] = {}
        for key, equals in stoppable(self._equals.items()):
            if key in self._pinned:
                continue
            sheet, row, column = equals.cell
            editor.names, editor.location = equals.use.names, sheet.locate(row, column)
            text = min(equals.spellings.values(), key=str.isupper)  # capitals translate worst
            new = editor.text(text)
            in_use = [taken[group] for group in equals.groups if comparable(new) != key]
            while any(comparable(new).casefold() in texts for texts in in_use):
                new = f"{new.rstrip()} ({text})"
            if new != text and not _can_stand_for(text, new, equals):
                warn_of_mismatch(editor, text)
                continue
            for texts in in_use:
                texts.add(comparable(new).casefold())
            for plain, spelling in equals.spellings.items():
                wordings = (editor.text(spelling), new.upper() if plain.isupper() else new, new)
                settled[plain] = next(w for w in wordings if comparable(w) == comparable(new))
        return settled

    def _add_compared(self, sheet: Sheet) -> None:
        compared = self._workbook.logic.marks.compared

        def row(_: Node, number: int, cells: list[Cell]) -> None:
            for cell in cells:
                is_typed = cell.text and not cell.is_computed
                if is_typed and compared.has(sheet.index, number, cell.column):
                    self._add(_COMPARED, sheet, number, cell.column, cell.text)

        scan(
            self._workbook.package, sheet.part, row_rules(sheet.index, self._workbook.strings, row)
        )

    def _add(self, group: int, sheet: Sheet, row: int, column: int, text: str) -> None:
        key, use = comparable(text), self._uses.of(sheet, row, column, text)
        if key.casefold() not in self._sources[group]:
            self._workbook.hold(len(key))
            self._sources[group].add(key.casefold())
        if use.fate is not Fate.AGREED:
            if group == _COMPARED:
                self._pinned.add(key)
            return
        equals = self._equals.setdefault(key, _Equals(use, (sheet, row, column)))
        if unescaped(text) not in equals.spellings:
            self._workbook.hold(len(text))
            equals.spellings[unescaped(text)] = text
        equals.groups.update([group] if use.patterns is None else [group, _COMPARED])
        equals.patterns += tuple(p for p in use.patterns or () if p not in equals.patterns)


def _can_stand_for(text: str, new: str, equals: _Equals) -> bool:
    """A lookup takes `42` and `TRUE` for no text, and `Paid?` for a pattern."""
    if len(new) > _LONGEST or not passes_as(text, new, equals.patterns):
        return False
    is_plain = LETTER.search(new) and new.strip().lower() not in ("true", "false")
    return _COMPARED not in equals.groups or bool(is_plain and is_special(new) <= is_special(text))
