"""Glossaries as CSV and TSV files, in the ways that spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.bundle.language_tags import language_names
from ct2serve.text.protect.glossary import entry_problem

_HEADERS = (("source", "target"), ("term", "translation"))
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')  # Excel's
_FIRST_ROWS = 20  # in which the separator and a header are looked for


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def header_columns(self) -> list[int] | None:
        """If the row is a header, where it has the term and the translation."""
        names = [cell.lower() for cell in self.cells]
        pairs = (pair for pair in _HEADERS if set(pair) <= set(names))
        return next(([*map(names.index, pair)] for pair in pairs), None)


def parse_glossary(text: str, delimiter: str) -> dict[str, str]:
    """Rows of a term and its translation. A `source,target` header may name other columns too."""
    text = text.removeprefix("\ufeff")
    if declared := _SEPARATOR_LINE.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    elif delimiter == ",":
        # Spreadsheets also save .csv with tabs, or with semicolons where numbers have commas.
        delimiter = max("\t,;", key=lambda each: _fit(text, each))
    rows, columns = _table(list(_rows(text, delimiter)))
    terms: dict[str, str] = {}
    for line, row in rows:
        cells = [row[column] for column in columns if column < len(row)]
        if len(cells) < 2 or any(cells[2:]):
            separator = "a tab" if delimiter == "\t" else repr(delimiter)
            expected = f"Expected a term and its translation, with {separator} between them."
            if len(cells) > 2:
                expected += " Other columns need a header that names source and target."
            raise _invalid(line, f"{quoted(delimiter.join(row))}. {expected}")
        term = " ".join(cells[0].split())
        if problem := entry_problem(term, cells[1], terms):
            raise _invalid(line, problem)
        terms[term] = cells[1]
    return terms


def _invalid(line: int, problem: str) -> BadRequest:
    return BadRequest("invalid_glossary", f"Line {line} of the glossary has {problem}")


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    # A quotation mark is an ordinary character in TSV.
    quote = None if delimiter == "\t" else '"'
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() if quote else _unquoted(cell.strip()) for cell in row]
            if any(cells):
                yield _Row(reader.line_num, cells)
    except csv.Error as error:
        raise _invalid(reader.line_num, f"a row that cannot be read ({error}).") from None


def _unquoted(cell: str) -> str:
    """A spreadsheet may put a whole cell of TSV in quotation marks, as it does in CSV."""
    return cell[1:-1].replace('""', '"') if re.fullmatch('"(?:[^"]|"")+"', cell) else cell


def _fit(text: str, delimiter: str) -> tuple[bool, int, bool]:
    """How well a separator suits the first rows: it finds a header, or the most pairs."""
    try:
        rows = list(itertools.islice(_rows(text, delimiter), _FIRST_ROWS))
    except BadRequest:
        rows = []
    pairs = sum(row.filled == 2 for row in rows)
    return any(row.header_columns for row in rows), pairs, not pairs and delimiter == ","


def _is_title(rows: list[_Row], header: _Row) -> bool:
    """Rows above a header are a title, unless they look like terms and no empty row follows."""
    has_terms = any(row.filled > 1 and not row.cells[0].startswith("#") for row in rows)
    return not has_terms or rows[-1].line < header.line - 1


def _names_two_languages(row: _Row) -> bool:
    """A first row such as `English,German` is a header: no term has such a translation."""
    names = [cell for cell in row.cells if cell]
    if len(set(names)) != 2 or not all(name.istitle() and name.isascii() for name in names):
        return False
    return set(names) <= language_names()


def _table(rows: list[_Row]) -> tuple[list[_Row], list[int]]:
    """The rows of terms, and the columns to read. A title and empty columns are left out."""
    for index, row in enumerate(rows[:_FIRST_ROWS]):
        if (columns := row.header_columns) and _is_title(rows[:index], row):
            return rows[index + 1 :], columns
    first = next((index for index, row in enumerate(rows) if row.filled > 1), 0)
    if rows and _names_two_languages(rows[first]):
        rows = rows[first + 1 :]
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    return rows, used + [column + 1 for column in used] if len(used) == 1 else used
