"""Records that are in memory: an Arrow table, a pandas frame, or a mapping of columns."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.patterns import Field
from ct2serve.formats.records import arrow
from ct2serve.formats.records.choice import Choice, choose, name_taken
from ct2serve.formats.records.series import Outcome, Record, documents

# isort: split
# This comes second, since `arrow` says how to get pyarrow if it is missing.
import pyarrow as pa


class BatchInMemory:
    """Once its `documents` have been written, `result` is a new batch of the same kind.

    Of a frame or a mapping, only the columns that have a chosen field are read, and made anew.
    """

    def __init__(self, batch: Any, options: FileOptions) -> None:
        self._given, self._options = batch, options
        self._table, unread = _as_table(batch, Choice(options.records))
        fields = [*arrow.fields_of(self._table.schema), *(Field((str(n),)) for n in unread)]
        self._choice = choose(options.records, [fields], "The batch")
        empty = pa.RecordBatch.from_pylist([], self._table.schema)
        self._done = [arrow.translated(empty, [], self._choice)]
        if taken := set(self._done[0].schema.names).intersection(unread):
            raise name_taken(min(taken))

    def documents(self) -> Iterator[Document]:
        def records() -> Iterator[Record[Any]]:
            index = 0
            for batch in self._table.to_batches(max_chunksize=1000):
                yield from arrow.records_of(batch, self._choice, index)
                index += batch.num_rows

        def write(done: list[tuple[Record[Any], Outcome]], _: BinaryIO) -> None:
            self._done += arrow.translated_batches(done, self._choice)

        return documents(records(), write, lambda: 0, self._options)

    def result(self) -> Any:
        table, given = pa.Table.from_batches(self._done), self._given
        if isinstance(given, pa.Table):
            return table
        if isinstance(given, pa.RecordBatch):
            return pa.concat_batches(self._done)
        changed = [
            name
            for name in table.column_names
            if name not in given or not table[name].equals(self._table[name])
        ]
        if isinstance(given, Mapping):
            return dict(given) | {name: table[name].to_pylist() for name in changed}
        frame = given.copy()
        for name in changed:
            column = table[name]
            values = column.to_pylist() if pa.types.is_nested(column.type) else column.to_pandas()
            frame[name] = getattr(values, "array", values)  # so that it is not aligned by index
            if name in given and given[name].dtype != "category":
                frame[name] = frame[name].astype(given[name].dtype)
        return frame


def _as_table(batch: Any, choice: Choice) -> tuple[Any, list[Any]]:
    """The columns that the choice may reach, and the names of the others."""
    if isinstance(batch, pa.Table | pa.RecordBatch):
        return pa.table(batch), []
    if not isinstance(batch, Mapping) and not hasattr(batch, "iloc"):
        raise BadRequest(
            "invalid_request",
            "Expected an Arrow table, a pandas DataFrame or a mapping of columns, and got "
            f"{type(batch).__name__}.",
        )
    columns = {}
    for name in filter(lambda name: isinstance(name, str) and choice.reaches((name,)), batch):
        try:
            if isinstance(batch[name], str | Mapping):
                raise TypeError("it is one value")
            columns[name] = pa.array(batch[name], from_pandas=True)
        except (pa.ArrowException, TypeError, UnicodeError) as error:
            message = f"{quoted(name)} is not a column whose values have one type: {error}."
            raise BadRequest("invalid_request", message) from None
    return pa.table(columns), [name for name in batch if name not in columns]
