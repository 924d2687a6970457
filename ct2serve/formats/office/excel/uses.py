"""What becomes of the text in one cell. The same text may fare differently in another."""

import enum
import re
from typing import NamedTuple

from ct2serve.formats.office.excel.areas import column_letters
from ct2serve.formats.office.excel.comparing import comparable, is_special
from ct2serve.formats.office.excel.sheet import SIZE_OF_A_COLUMN, Column, Sheet
from ct2serve.formats.office.excel.workbook import Workbook
from ct2serve.text.unit import KeyPath

# A text that arithmetic may take for a number, a date or a time, such as "5 March 2024".
_NUMBER_LIKE = re.compile(r"(?=\D*+\d)[\W\d]*+(?:[^\W\d]++[\W\d]*+){1,2}")
_COLUMN_LETTER = re.compile(r"(?:^|\.)([A-Za-z]{1,3}):\1$", re.IGNORECASE)


class Fate(enum.Enum):
    TRANSLATED = enum.auto()
    AGREED = enum.auto()  # it is translated together with the texts that it is compared with
    SKIPPED = enum.auto()  # by the user
    HIDDEN = enum.auto()
    CODE = enum.auto()  # its column shows that it is no prose
    NAMED = enum.auto()  # a formula spells it out
    READ = enum.auto()  # a formula depends on its spelling


class Use(NamedTuple):
    fate: Fate
    names: tuple[KeyPath, ...]
    # If formulas test it against texts of their own, those of them that have wildcards.
    patterns: tuple[re.Pattern[str], ...] | None = None

    @property
    def is_translated(self) -> bool:
        return self.fate in (Fate.TRANSLATED, Fate.AGREED)


class Uses:
    def __init__(self, workbook: Workbook) -> None:
        options = workbook.package.options
        self._marks, self._selection = workbook.logic.marks, options.selection
        self._hold = workbook.hold
        self._takes_hidden = bool(options.records.fields)  # the user has said what to translate
        # A column is named `C:C` only for a pattern that spells that out, and so not for `c*`.
        patterns = (*options.records.fields, *options.records.skip)
        self._lettered = {m[1].upper() for each in patterns if (m := _COLUMN_LETTER.search(each))}
        self._columns: dict[Column, tuple[tuple[KeyPath, ...], bool]] = {}

    def names(self, sheet: Sheet, row: int, number: int) -> tuple[KeyPath, ...]:
        """By which a pattern may choose a cell."""
        if self._selection.takes_all:
            return ()
        return self._chosen(sheet, sheet.column_at(row, number), number)[0]

    def of(self, sheet: Sheet, row: int, number: int, text: str) -> Use:
        column, marks, cell = sheet.column_at(row, number), self._marks, (sheet.index, row, number)
        names, is_chosen = self._chosen(sheet, column, number)
        is_tested, is_compared = marks.tested.has(*cell), marks.compared.has(*cell)
        is_hidden = (sheet.is_hidden or sheet.hides(number)) and not self._takes_hidden
        if not is_chosen:
            return Use(Fate.SKIPPED, names)
        if is_hidden and not (is_compared or marks.shown.has(*cell)):
            return Use(Fate.HIDDEN, names)
        if row > column.heading_row and column.tally.is_code(text):
            return Use(Fate.CODE, names)
        if marks.named.has(*cell) or (is_tested and comparable(text) in marks.literals):
            return Use(Fate.NAMED, names)
        if (
            marks.read.has(*cell)
            or (marks.criteria.has(*cell) and is_special(text))
            or (marks.as_numbers.has(*cell) and _NUMBER_LIKE.fullmatch(text))
        ):
            return Use(Fate.READ, names)
        is_heading = column.table is not None and row == column.heading_row
        fate = Fate.AGREED if is_compared or is_heading else Fate.TRANSLATED
        if not is_tested:
            return Use(fate, names)
        return Use(fate, names, tuple(p for p, cells in marks.patterns.items() if cells.has(*cell)))

    def _chosen(
        self, sheet: Sheet, column: Column, number: int
    ) -> tuple[tuple[KeyPath, ...], bool]:
        if self._selection.takes_all:
            return (), True
        if column not in self._columns:
            own = [column.heading] if column.heading.strip() else []
            if (letters := column_letters(number)) in self._lettered:
                own.append(f"{letters}:{letters}")
            names = ((sheet.name,), *((n,) for n in own), *((sheet.name, n) for n in own))
            self._hold(SIZE_OF_A_COLUMN)
            self._columns[column] = names, self._selection.takes("", *names)
        return self._columns[column]
