"""How a CSV or TSV file is laid out: its delimiter, and the row that holds its headings."""

import itertools
import re
import statistics
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ct2serve.formats.records.choice import has_all
from ct2serve.formats.records.rows import Row, read_rows

_ROWS_JUDGED = 200
_MOST_ROWS_ABOVE = 20  # with text in them, above the headings
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel reads this in a first line
_POSITION = re.compile(r"#\d+")


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # of the columns
    header: int | None  # the index of the row of headings, if there is one
    is_table: bool  # it has several columns, and is not prose that happens to have commas


def find_layout(lines: Sequence[str], delimiters: str, patterns: Sequence[str]) -> Layout | None:
    """The layout that fits a file's first lines best, or None if they are all empty.

    Of two delimiters that fit as well, the earlier wins.
    """
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    ranked = []
    for delimiter in declared[1] if declared else delimiters:
        numbered = itertools.islice(enumerate(read_rows(lines, delimiter)), bool(declared), None)
        filled = dict(itertools.islice((each for each in numbered if each[1].reach), _ROWS_JUDGED))
        if not filled:
            return None
        header, names = _headings(filled, patterns)
        rows = [row for index, row in filled.items() if index >= (header or 0)]
        layout = Layout(delimiter, names, header, _is_table(filled.values(), len(names)))
        fitting = sum(not row.problem and row.reach <= len(names) for row in rows) / len(filled)
        ranked.append(((has_all(patterns, names), layout.is_table, fitting, len(names)), layout))
    return max(ranked, key=lambda entry: entry[0])[1]


def _headings(rows: dict[int, Row], patterns: Sequence[str]) -> tuple[int | None, list[str]]:
    """The first row that has the names in `patterns`, and is not shorter than most, as a title is.

    Patterns such as `#2` say that the file has no headings.
    """
    if patterns and all(map(_POSITION.fullmatch, patterns)):
        width = max(statistics.multimode(len(row.cells) for row in rows.values()))
        return None, [f"#{number}" for number in range(1, width + 1)]
    usual_reach = max(statistics.multimode(row.reach for row in rows.values()))
    first_rows = itertools.islice(rows.items(), _MOST_ROWS_ABOVE + 1)
    names = {index: [cell.text for cell in row.cells] for index, row in first_rows}
    header = max(
        names, key=lambda at: (has_all(patterns, names[at]), rows[at].reach >= usual_reach)
    )
    return header, names[header]


def _is_table(rows: Collection[Row], width: int) -> bool:
    later_cells = [cell.written for row in rows for cell in row.cells[1:]]
    if sum(cell.startswith(" ") for cell in later_cells) > len(later_cells) / 2:
        return len(rows) > 1 and all(len(row.cells) == width for row in rows)  # or it is prose
    return width > 1 and sum(len(row.cells) > 1 for row in rows) > len(rows) / 2
