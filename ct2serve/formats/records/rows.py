"""The rows and cells of a CSV or TSV file, each as it is written.

The `csv` module does not tell how a cell was written, which is needed to copy it. It also cannot go
back, so one stray quotation mark would swallow all the rows that follow.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ct2serve.text import stopping

_LONGEST_ROW = 2**24  # characters, for one that has several lines
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_OPENING = re.compile(r' *+"')
_SPACES = re.compile(" *+")
_BAD_QUOTES = "A quotation mark opens one of its cells, and none closes it at the cell's end."


class Cell(NamedTuple):
    written: str
    is_quoted: bool = False

    @property
    def text(self) -> str:
        stopping.check()  # every pass over a row of very many cells comes by here
        return self.written.strip(" ")[1:-1].replace('""', '"') if self.is_quoted else self.written


class Row(NamedTuple):
    cells: list[Cell]
    end: str  # its line end
    problem: str | None = None

    @property
    def reach(self) -> int:
        """The number of its cells, without the empty ones at its end."""
        filled = (at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].text.strip())
        return next(filled, 0)


def read_rows(lines: Iterable[str], delimiter: str, width: int | None = None) -> Iterator[Row]:
    """A row whose quotes do not add up is its first line alone, and the next line starts anew.

    `width` is the number of columns, if that is known.
    """
    unread, put_back = iter(lines), deque[str]()

    def next_line() -> str:
        stopping.check()
        return put_back.popleft() if put_back else next(unread, "")

    while line := next_line():
        body = line.rstrip("\r\n")
        if '"' not in line:
            yield Row(_unquoted(body, delimiter), line[len(body) :])
            continue
        taken = [line]
        row = _row(taken, iter(next_line, ""), delimiter, width)
        # Sentences between tabs are seldom quoted, so a quotation may open in one and close in the
        # next. Lines that are each a whole row show that.
        are_rows = len(taken) > 1 and all(each.count("\t") + 1 == width for each in taken)
        if not row or (delimiter == "\t" and are_rows):
            put_back.extendleft(reversed(taken[1:]))
            problem = None if delimiter == "\t" else _BAD_QUOTES
            row = Row(_unquoted(body, delimiter), line[len(body) :], problem)
        yield row


def _unquoted(line: str, delimiter: str) -> list[Cell]:
    return [*map(Cell, stopping.stoppable(line.split(delimiter)))]


def _row(taken: list[str], more: Iterator[str], delimiter: str, width: int | None) -> Row | None:
    """The row that starts with the line in `taken`, to which any further lines are added."""
    cells, line, at, size = list[Cell](), taken[0], 0, 0
    while True:
        stopping.check()
        if opening := _OPENING.match(line, at):
            pieces, inside = [], opening.end()
            while (closing := _end_of(_INSIDE_QUOTES, line, inside)) == len(line):
                pieces.append(line[at:])
                size += len(line)
                is_too_wide = width and len(cells) >= width
                if is_too_wide or size > _LONGEST_ROW or not (line := next(more, "")):
                    return None
                taken.append(line)
                at = inside = 0
            end = _end_of(_SPACES, line, closing + 1)
            if line[end : end + 1] not in (delimiter, "\r", "\n", ""):
                return None
            cells.append(Cell("".join(pieces) + line[at:end], is_quoted=True))
        else:
            end = found if (found := line.find(delimiter, at)) >= 0 else len(line.rstrip("\r\n"))
            cells.append(Cell(line[at:end]))
        if not line.startswith(delimiter, end):
            row = Row(cells, line[end:])
            return None if len(taken) > 1 and width and row.reach > width else row
        at = end + 1


def _end_of(pattern: re.Pattern[str], line: str, at: int) -> int:
    found = pattern.match(line, at)
    return found.end() if found else at
