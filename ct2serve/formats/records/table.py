"""CSV and TSV. Only the chosen cells are written anew, so the file keeps its own dialect."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from ct2serve.formats import plain
from ct2serve.formats.decoding import not_text, read_blocks
from ct2serve.formats.document import (
    NO_RECORDS,
    WHOLE_FILE,
    Document,
    FileOptions,
    ReaderWarning,
)
from ct2serve.formats.patterns import Field
from ct2serve.formats.records.choice import choose, name_taken
from ct2serve.formats.records.layout import Layout, find_layout
from ct2serve.formats.records.lines import BYTE_ORDER_MARK, Lines, encoded, undecodable
from ct2serve.formats.records.rows import Cell, Row, read_rows
from ct2serve.formats.records.series import Outcome, Record, Text, documents, has_surrogate
from ct2serve.text import stopping
from ct2serve.text.notices import Notice

_SAMPLE_SIZE, _SAMPLE_LINES = 2**20, 2000  # the most that is read to find the layout
_NULLS = {"", "NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "\\N"}  # as programs write them
_FORMULA_START = re.compile(r"\s*+[=+\-@]")
_FORMULA = "The cell starts with `=`, so it was kept as a formula."


class _Entry(NamedTuple):
    row: Row
    is_header: bool = False
    is_copied: bool = False  # it does not have the table's columns


def read_csv(file: BinaryIO, name: str, options: FileOptions, gzipped: bool) -> Iterator[Document]:
    return _read(Lines(file, name, options, gzipped), options, ".csv", ",;\t|")


def read_tsv(file: BinaryIO, name: str, options: FileOptions, gzipped: bool) -> Iterator[Document]:
    return _read(Lines(file, name, options, gzipped), options, ".tsv", "\t")


def _read(lines: Lines, options: FileOptions, suffix: str, delimiters: str) -> Iterator[Document]:
    with lines.file:
        may_be_plain = options.records == NO_RECORDS and not lines.gzipped
        if may_be_plain and suffix == ".tsv":  # a pipe's lines are then answered as they come
            lines.file.start_again()
            yield from _as_plain_text(lines, options, suffix)
            return
        layout = find_layout(_sample(lines), delimiters, options.records.fields)
        lines.file.start_again()
        if may_be_plain and not (layout and layout.is_table):
            yield from _as_plain_text(lines, options, suffix)
            return
        table = _Table(layout or Layout(delimiters[0], [], None, False), lines, options)
        yield from documents(table.records(lines), table.write, lines.bytes_read, options)


def _sample(lines: Iterable[str]) -> list[str]:
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_SIZE or len(sample) == _SAMPLE_LINES:
            break
    return sample


def _as_plain_text(lines: Lines, options: FileOptions, suffix: str) -> Iterator[Document]:
    message = (
        f"A {suffix} file is read as plain text unless its columns are named with --field or "
        "`fields`, so its headings, keys and separators may change too."
    )
    warnings = [ReaderWarning(Notice("read_as_plain_text", message), WHOLE_FILE, 0)]
    for document in plain.read(read_blocks(lines.file, lines.name, options.encoding), options):
        yield dataclasses.replace(document, warnings=warnings)
        warnings = []


class _Table:
    def __init__(self, layout: Layout, lines: Lines, options: FileOptions) -> None:
        self._layout, self._options, names = layout, options, layout.names
        if any(map(has_surrogate, names)):
            raise not_text(lines.name, lines.encoding, (layout.header or 0) + 1)
        self._chosen: dict[int, str] = {}  # the names of the chosen columns, by their index
        self._skipped: list[int] = []
        if names:
            choice = choose(options.records, [[Field((each,)) for each in names]], lines.name)
            self._chosen = {at: each for at, each in enumerate(names) if choice.takes((each,))}
            if wider := choice.unskipped:
                others = (at for at in range(len(names)) if at not in self._chosen)
                self._skipped = [at for at in others if wider.takes((names[at],))]
        self._suffix, self._details = options.records.suffix, options.records.details
        added = [each.strip() + self._suffix for each in self._chosen.values() if self._suffix]
        if taken := {*added, self._details} & set(map(str.strip, names)):
            raise name_taken(str(min(taken, key=str)))
        # Without the mark, a spreadsheet would read the UTF-8 in the file's old encoding.
        is_marked = lines.has_mark or lines.encoding != "utf-8"
        self._mark = BYTE_ORDER_MARK if is_marked else ""

    def records(self, lines: Iterable[str]) -> Iterator[Record[_Entry]]:
        delimiter, names, header, _ = self._layout
        for index, row in enumerate(read_rows(lines, delimiter, len(names))):
            self._options.check_dataset_size(index * len(names))  # a short row may be filled up
            texts = [cell.text for cell in row.cells]
            record = Record(f"row {index + 1}", _Entry(row), sum(map(len, texts)) + 64 * len(texts))
            # Files that were joined have their headings more than once.
            if index == header or (texts == names and len(names) > 1):
                record.source = _Entry(row, is_header=True)
            elif not names or index < (header or 0) or (len(texts) == 1 and not row.reach):
                record.source = _Entry(row, is_copied=True)
            elif row.problem or row.reach > len(names):
                record.source = _Entry(row, is_copied=True)
                record.problem = row.problem or (
                    f"It has {row.reach} cells, and the file has {len(names)} column(s). "
                    f"A cell that holds {delimiter!r} needs quotation marks around it."
                )
            elif any(map(has_surrogate, texts)):
                record.problem = undecodable(self._options)
            else:
                cells = [(at, texts[at]) for at in self._chosen if at < len(texts)]
                record.texts = [Text((names[at],), text) for at, text in cells if _is_text(text)]
                record.warnings = [Text((names[at],), _FORMULA) for at, t in cells if t[:1] == "="]
                record.skipped = [texts[at] for at in self._skipped if at < len(texts)]
            yield record

    def write(self, done: list[tuple[Record[_Entry], Outcome]], output: BinaryIO) -> None:
        rows = (
            self._layout.delimiter.join(self._cells(record.source, outcome)) + record.source.row.end
            for record, outcome in done
        )
        output.write(encoded(self._mark + "".join(rows)))
        self._mark = ""

    def _cells(self, entry: _Entry, outcome: Outcome) -> list[str]:
        cells, width = list(entry.row.cells), len(self._layout.names)
        if entry.is_copied:
            return [cell.written for cell in cells]
        if self._suffix or self._details:
            cells += [Cell("")] * (width - len(cells))
        translations, written = iter(outcome.translations or ()), []
        for at, cell in stopping.stoppable(enumerate(cells[:width])):
            if at not in self._chosen:
                written.append(cell.written)
                continue
            new: str | None
            if entry.is_header:
                new = (
                    self._spelled(cell.text.rstrip() + self._suffix, cell) if self._suffix else None
                )
            elif outcome.translations is None or cell.text.startswith("="):
                new = None
            else:
                new = self._spelled(next(translations) if _is_text(cell.text) else cell.text, cell)
            written += [cell.written, new or ""] if self._suffix else [new or cell.written]
        if self._details:
            details = json.dumps(outcome.details, ensure_ascii=False)
            written.append(self._spelled(self._details if entry.is_header else details, Cell("")))
        return written + [cell.written for cell in cells[width:]]

    def _spelled(self, text: str, like: Cell) -> str:
        """The text as a cell, which is quoted if `like` is, or if it must be."""
        if text == like.text:
            return like.written
        if (sign := _formula_sign(text)) and sign != _formula_sign(like.text):
            text = "'" + text
        delimiter = self._layout.delimiter
        if delimiter == "\t":  # only a quotation mark at the start of a cell can be misread
            has_quotes = text.lstrip(" ")[:1] == '"' != like.written.lstrip(" ")[:1]
        else:
            has_quotes = '"' in text
        if like.is_quoted or has_quotes or any(each in text for each in (delimiter, "\r", "\n")):
            quoted = '"' + text.replace('"', '""') + '"'
            return (
                like.written.replace(like.written.strip(" "), quoted) if like.is_quoted else quoted
            )
        return text


def _is_text(cell: str) -> bool:
    return not cell.startswith("=") and cell.strip() not in _NULLS


def _formula_sign(text: str) -> str | None:
    """The text's start, up to a sign with which a spreadsheet may begin a formula."""
    return found[0] if (found := _FORMULA_START.match(text)) else None
