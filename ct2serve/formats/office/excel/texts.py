"""Translates the cells, so that their shared strings and all copies of their texts still agree."""

import itertools
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.excel.agreement import Agreement, passes_as, warn_of_mismatch
from ct2serve.formats.office.excel.areas import column_letters
from ct2serve.formats.office.excel.cells import (
    Cell,
    add_after,
    holders_in,
    row_rules,
    text_in,
    whole_number,
    xml_of,
)
from ct2serve.formats.office.excel.comparing import comparable, unescaped
from ct2serve.formats.office.excel.fitting import Fitter
from ct2serve.formats.office.excel.sheet import Sheet
from ct2serve.formats.office.excel.styles import Styles
from ct2serve.formats.office.excel.uses import Fate, Use, Uses
from ct2serve.formats.office.excel.workbook import Workbook
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.runs import read_runs
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.prose.shapes import is_prose
from ct2serve.text.scripts import LETTER
from ct2serve.text.unit import Role

_LONGEST_CELL = 32_767  # Excel does not open a file with a longer one
_MOST_COPIED, _LONGEST_COPY = 200_000, 255  # of the texts that are remembered for their copies
_REASONS = {
    Fate.NAMED: "a formula, filter, list of choices or pivot table refers to that text",
    Fate.READ: "a formula or pivot table takes it apart, measures it, sorts it or groups by it",
    Fate.AGREED: "it is compared with a cell whose text stays as it is",
}


class _Version(NamedTuple):
    """A shared string as some of its cells need it."""

    position: int  # among the strings of the new file
    use: Use
    sheet: Sheet  # the first of those cells
    row: int
    column: int


class Plan:
    """What the first pass over the cells finds out for the second."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook, self.uses = workbook, Uses(workbook)
        self.agreement = Agreement(workbook, self.uses)
        self._firsts: dict[int, _Version] = {}  # by shared string. Most have only one version.
        self._others: dict[int, dict[Hashable, _Version]] = defaultdict(dict)
        self.added = 0  # shared strings, which go after the file's own
        self.translated: dict[str, Use] = {}  # in some cell
        self.kept: set[str] = set()  # in some cell

    def version(self, index: int, use: Use, sheet: Sheet, cell: Cell) -> _Version:
        """Cells share a version if they fare alike."""
        if index not in self._firsts:
            self._firsts[index] = _Version(index, use, sheet, cell.row, cell.column)
        first, key = self._firsts[index], (use.fate, use.patterns)
        if key == (first.use.fate, first.use.patterns):
            return first
        if key not in (others := self._others[index]):
            self.workbook.hold(len(cell.text))
            position, self.added = len(self.workbook.strings) + self.added, self.added + 1
            others[key] = _Version(position, use, sheet, cell.row, cell.column)
        return others[key]

    def versions(self, index: int) -> list[_Version]:
        first = self._firsts.get(index)
        return [first, *self._others.get(index, {}).values()] if first else []

    def note(self, text: str, use: Use) -> None:
        if len(text) > _LONGEST_COPY or len(self.translated) + len(self.kept) >= _MOST_COPIED:
            return
        if use.is_translated:
            self.translated.setdefault(text, use)
        else:
            self.kept.add(text)


class Texts:
    """One pass. The sheets must be read before the shared strings, and written after them."""

    def __init__(self, plan: Plan, editor: Editor) -> None:
        self._plan, self._workbook, self._editor = plan, plan.workbook, editor
        self._agreed = plan.agreement.settle(editor) if editor.is_writing else {}
        self._new_strings: dict[int, str] = {}  # those that have changed

    def sheet_rules(self, sheet: Sheet, styles: Styles | None) -> Rules:
        fitter = styles and Fitter(sheet, styles, self._editor)

        def row(node: Node, _: int, cells: list[Cell]) -> None:
            new_texts = [self._cell(sheet, cell) if cell.text else "" for cell in cells]
            if fitter:
                fitter.fit(node, cells, new_texts)

        return row_rules(sheet.index, self._workbook.strings, row)

    def shared_string_rules(self) -> Rules:
        plan, indices = self._plan, itertools.count()
        added: dict[int, str] = {}

        def totals(node: Node) -> None:
            if count := whole_number(node.get("uniqueCount")):
                node.set("uniqueCount", str(count + plan.added))

        def string(node: Node) -> None:
            index = next(indices)
            versions = plan.versions(index)
            copies = [node, *(node.copy() for _ in versions[1:])]
            for (new_index, use, sheet, *cell), copy in zip(versions, copies, strict=False):
                self._editor.location, text = sheet.locate(*cell), self._workbook.strings[index]
                if (new := self._string(copy, text, use)) != text:
                    self._new_strings[new_index] = new
                if copy is not node:
                    added[new_index] = xml_of(copy)
            if index == len(self._workbook.strings) - 1:
                add_after(node, [added[at] for at in sorted(added)])

        return Rules({"x:si": string}, {"x:sst": totals})

    def as_in_cell(self, sheet: Sheet, row: int, column: int, text: str) -> str:
        """The new text of that cell, for a table's copy of it."""
        self._editor.location = sheet.locate(row, column)
        return self._text(text, self._plan.uses.of(sheet, row, column, text))

    def copy(self, text: str) -> str:
        """The new text of a chart's copy of some cell."""
        if use := self._plan.translated.get(text):
            names, new = self._editor.names, self._text(text, use)
            self._editor.names = names
            return new
        return text if text in self._plan.kept else self._editor.text(text)

    def _cell(self, sheet: Sheet, cell: Cell) -> str:
        """Returns its new text."""
        editor, text = self._editor, cell.text
        use = self._plan.uses.of(sheet, cell.row, cell.column, text)
        editor.location = sheet.locate(cell.row, cell.column)
        if cell.is_computed:
            return self._stored_result(sheet, cell, use) if editor.is_writing else text
        if not editor.is_writing:
            self._plan.note(text, use)
            self._tell_of_unchosen(sheet, cell, use)
        if cell.shared is None:
            return self._string(cell.holder, text, use)
        index = self._plan.version(cell.shared, use, sheet, cell).position
        if index != cell.shared:
            cell.holder.children = [str(index)]
        return self._new_strings.get(index, text)

    def _tell_of_unchosen(self, sheet: Sheet, cell: Cell, use: Use) -> None:
        if use.fate is Fate.SKIPPED:
            self._workbook.package.options.selection.takes(cell.text, *use.names)  # it counts them
        elif use.fate is Fate.HIDDEN and LETTER.search(cell.text):
            what = "" if sheet.is_hidden else f"column {column_letters(cell.column)} of the "
            self._editor.left_untranslated(
                f"Text in the hidden {what}{sheet.location} was not translated, because no formula "
                "shows it. To translate hidden text too, give --field '*'."
            )

    def _stored_result(self, sheet: Sheet, cell: Cell, use: Use) -> str:
        """A file stores each formula's last result, which not every program computes anew."""
        plan, logic, text = self._plan, self._workbook.logic, cell.text
        if cell.shared is not None or not logic.echoes.has(sheet.index, cell.row, cell.column):
            return text
        if use.fate is Fate.AGREED:
            new = self._agreed.get(unescaped(text), text)
        elif text in plan.translated and text not in plan.kept and text not in logic.own_texts:
            new = self.copy(text)
        else:
            return text
        _replace(cell.holder, text, new)
        return new

    def _string(self, node: Node, text: str, use: Use) -> str:
        """Translate a string in place, and return its new text. Runs keep their formatting,
        unless the text must agree with others."""
        if len(holders_in(node)) > 1 and use.fate is Fate.TRANSLATED:
            self._editor.names, before = use.names, node.copy().children
            self.rich_text(node)
            if self._passes(text, text_in(node), use):
                return text_in(node)
            node.children = before
            return text
        _replace(node, text, new := self._text(text, use))
        return new

    def rich_text(self, node: Node) -> None:
        if plain := node.find("x:t"):
            self._editor.element(plain)
        else:
            self._editor.paragraph(node, read_runs(node, Role.BREAK))

    def _text(self, text: str, use: Use) -> str:
        editor, fate = self._editor, use.fate
        editor.names = use.names
        if fate is Fate.TRANSLATED:
            return new if self._passes(text, new := editor.text(text), use) else text
        if fate is Fate.AGREED and not self._plan.agreement.is_pinned(text):
            return (
                self._agreed.get(unescaped(text), text) if editor.is_writing else editor.text(text)
            )
        if fate is Fate.CODE:
            editor.is_kept = True
            editor.text(text)
            editor.is_kept = False
        elif fate in _REASONS and LETTER.search(text) and is_prose(text):
            editor.left_untranslated(
                f"{quoted(text)} was not translated, because {_REASONS[fate]}."
            )
        return text

    def _passes(self, text: str, new: str, use: Use) -> bool:
        """Whether the formulas' tests give the same answers for the translation."""
        if use.patterns is not None and new != text:
            is_literal = comparable(new) in self._workbook.logic.marks.literals
            if is_literal or not LETTER.search(new) or not passes_as(text, new, use.patterns):
                warn_of_mismatch(self._editor, text)
                return False
        return len(new) <= _LONGEST_CELL


def _replace(string: Node, text: str, new: str) -> None:
    if new == text:
        return
    first, *others = holders_in(string)
    first.children = [new]
    for holder in others:
        holder.children = []
    if first is not string or new != new.strip():
        first.set("xml:space", "preserve")
    string.remove("x:rPh")  # readings of Japanese text, which point into the old text
