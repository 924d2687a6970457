"""Glossaries as CSV and TSV files."""

import csv
import io

import regex

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.text.protect.glossary import entry_problem

_HEADERS = (("source", "target"), ("term", "translation"))


def _columns(row: list[str]) -> list[int] | None:
    """If the row is a header, where it has the term and the translation."""
    names = [cell.lower() for cell in row]
    return next(([*map(names.index, pair)] for pair in _HEADERS if set(pair) <= set(names)), None)


def _unquoted(cell: str) -> str:
    """A spreadsheet may put a whole cell of TSV in quotation marks, as it does in CSV."""
    return cell[1:-1].replace('""', '"') if regex.fullmatch('"(?:[^"]|"")+"', cell) else cell


def parse_glossary(text: str, delimiter: str) -> dict[str, str]:
    """Rows of a term and its translation. A `source,target` header may name other columns too."""
    text = text.removeprefix("\ufeff")
    first = text.lstrip().partition("\n")[0]
    if delimiter == "," and "," not in first and ";" in first:
        delimiter = ";"  # as spreadsheets save CSV where the comma is the decimal sign
    lines = io.StringIO(text, newline="")
    # A quotation mark is an ordinary character in TSV.
    quote = None if delimiter == "\t" else '"'
    rows = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    separator = "a tab" if delimiter == "\t" else repr(delimiter)
    terms: dict[str, str] = {}
    problem, columns = None, None
    try:
        for row in rows:
            cells = [cell.strip() if quote else _unquoted(cell.strip()) for cell in row]
            if not any(cells):
                continue
            if columns:
                cells = [cells[column] for column in columns if column < len(cells)]
            elif not terms and (columns := _columns(cells)):
                continue
            if len(cells) < 2 or any(cells[2:]):
                problem = (
                    f"{quoted(delimiter.join(row))}. "
                    f"Expected a term and its translation, with {separator} between them."
                )
            else:
                term = " ".join(cells[0].split())
                problem = entry_problem(term, cells[1], terms)
                terms[term] = cells[1]
            if problem:
                break
    except csv.Error as error:
        problem = f"a row that cannot be read ({error})."
    if problem:
        raise BadRequest("invalid_glossary", f"Line {rows.line_num} of the glossary has {problem}")
    return terms
