"""Parquet, read and written a few rows at a time."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import WHOLE_FILE, Document, FileOptions, ReaderWarning, invalid
from ct2serve.formats.records import arrow
from ct2serve.formats.records.arrow import Batch
from ct2serve.formats.records.choice import Choice, choose
from ct2serve.formats.records.series import Outcome, Record, documents
from ct2serve.text import stopping
from ct2serve.text.notices import Notice

# isort: split
# These come second, since `arrow` says how to get pyarrow if it is missing.
import pyarrow as pa
import pyarrow.parquet as pq

_BUFFER_BYTES = 2**20  # for each column that is being read
_BATCH_BYTES, _BATCH_ROWS = 2**22, 1000
_ITEM_BYTES = 4  # of a small number, or of the offset of a string
_ROW_GROUP_BYTES = 2**23  # of the output, in memory
# The writer's name for each codec that it has. Any other becomes Snappy.
_CODECS = {"UNCOMPRESSED": "NONE"} | {name: name for name in ("BROTLI", "GZIP", "LZ4", "ZSTD")}


def read(file: BinaryIO, name: str, options: FileOptions, gzipped: bool) -> Iterator[Document]:
    with ExitStack() as stack:
        if not file.seekable():  # the index is at the end
            shutil.copyfileobj(file, copy := stack.enter_context(tempfile.TemporaryFile()))
            file = copy
        size = file.seek(0, io.SEEK_END)
        try:
            yield from _documents(_opened(file), size, name, options)
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):
                raise
            raise invalid(f"{name} is not a sound Parquet file: {error}") from None


def _opened(file: BinaryIO) -> Any:
    # Spark's old timestamps would overflow as nanoseconds, for a date such as 9999-12-31.
    return pq.ParquetFile(
        file, buffer_size=_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )


def _documents(source: Any, size: int, name: str, options: FileOptions) -> Iterator[Document]:
    choice = choose(options.records, [arrow.fields_of(source.schema_arrow)], name)
    writer, rows_read = _Writer(source, choice), 0

    def records() -> Iterator[Record[tuple[Batch, int]]]:
        nonlocal rows_read
        for batch in _batches(source, options):
            for record in arrow.records_of(batch, choice, rows_read + 1):
                rows_read += 1
                yield record

    def bytes_read() -> int:
        return size * rows_read // max(source.metadata.num_rows, 1)

    yield Document([], lambda *_: None, 0, list(_lost_types(source)))
    yield from documents(records(), writer.add, bytes_read, options)
    yield Document([], lambda _, output: writer.finish(output), 0)


def _lost_types(source: Any) -> Iterator[ReaderWarning]:
    """pyarrow reads a type that it does not know, such as a geometry, as plain bytes."""
    pq.write_metadata(source.schema_arrow, trial := io.BytesIO())
    for old, new in zip(source.schema, pq.read_metadata(trial).schema, strict=False):
        if new.logical_type.type == "NONE" != old.logical_type.type and "BYTE" in new.physical_type:
            message = (
                f"The column {quoted(old.path)} keeps its bytes but loses its type, "
                f"{old.logical_type.type}, which pyarrow does not write."
            )
            yield ReaderWarning(Notice("type_changed", message), WHOLE_FILE, 0)


def _batches(source: Any, options: FileOptions) -> Iterator[Batch]:
    groups = [source.metadata.row_group(at) for at in range(source.num_row_groups)]
    options.check_dataset_size(sum(group.total_byte_size for group in groups))
    if options.max_dataset_bytes:
        options.check_dataset_size(_size_of_lists(source, groups))
    unpacked = 0
    for index, group in enumerate(groups):
        stored = max(group.total_byte_size, 1)
        rows = min(_BATCH_BYTES * group.num_rows // stored, _BATCH_ROWS)
        if limit := options.max_dataset_bytes:  # a value that is stored once may be in every row
            rows = min(rows, limit // stored)
        for batch in source.iter_batches(max(rows, 1), [index], use_threads=False):
            options.check_dataset_size(unpacked := unpacked + batch.nbytes)
            yield batch


def _size_of_lists(source: Any, groups: list[Any]) -> int:
    """At least what their items take. One row may hold millions, which are stored as one."""
    return sum(
        group.column(at).num_values * max(column.length, _ITEM_BYTES)
        for at, column in enumerate(source.schema)
        if column.max_repetition_level
        for group in stopping.stoppable(groups)
    )


class _Sink(io.RawIOBase):
    """Holds what pyarrow writes, which it may still do after an error has closed the output."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)


class _Writer:
    """Keeps the source's schema, metadata and compression."""

    def __init__(self, source: Any, choice: Choice) -> None:
        self._choice, self._sink = choice, _Sink()
        self._batches: list[Batch] = []
        self._size = 0
        empty = pa.RecordBatch.from_pylist([], source.schema_arrow)
        first_column = source.metadata.row_group(0).column(0) if source.num_row_groups else None
        codec = first_column.compression if first_column else "SNAPPY"
        self._file = pq.ParquetWriter(
            self._sink,
            arrow.translated(empty, [], choice).schema,
            compression=_CODECS.get(codec, "SNAPPY"),
            use_deprecated_int96_timestamps=any(c.physical_type == "INT96" for c in source.schema),
        )

    def add(self, done: list[tuple[Record[tuple[Batch, int]], Outcome]], output: BinaryIO) -> None:
        for batch in arrow.translated_batches(done, self._choice):
            self._batches.append(batch)
            self._size += batch.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._write_row_group()
            self._pass_on(output)

    def finish(self, output: BinaryIO) -> None:
        self._write_row_group()
        self._file.close()
        self._pass_on(output)

    def _write_row_group(self) -> None:
        if self._batches:
            self._file.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._size = [], 0

    def _pass_on(self, output: BinaryIO) -> None:
        output.writelines(self._sink.pieces)
        self._sink.pieces.clear()
