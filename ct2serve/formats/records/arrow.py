"""Records in Arrow's columns. Only the arrays of chosen strings are made anew, so that no other
value passes through Python, and every type stays as it is."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from ct2serve.bundle.errors import BadRequest, install_hint
from ct2serve.formats.patterns import ANY_POSITION, Field
from ct2serve.formats.records.choice import Choice, name_taken
from ct2serve.formats.records.series import Outcome, Record, Text
from ct2serve.text import stopping
from ct2serve.text.unit import KeyPath

try:
    import pyarrow as pa
    import pyarrow.compute as pc
except ImportError:
    raise BadRequest(
        "unsupported_format",
        f"Parquet files and batches of records need pyarrow. To get it, {install_hint('parquet')}.",
    ) from None

_WARNING = pa.struct([(name, pa.string()) for name in ("code", "message", "field")])
_DETAILS = pa.struct(
    [("warnings", pa.list_(_WARNING)), ("quality", pa.float64()), ("error", pa.string())]
)

# pyarrow has no annotations.
Array: TypeAlias = Any
Batch: TypeAlias = Any
Type: TypeAlias = Any
Change = Callable[[int, KeyPath, str], str | None]  # takes a row too. None is no translation.
_Place = tuple[int, KeyPath]  # of one value: its row, and its path there


def fields_of(schema: Any) -> list[Field]:
    return [field for column in schema for field in _fields(column.type, (column.name,))]


def records_of(batch: Batch, choice: Choice, first_number: int) -> list[Record[tuple[Batch, int]]]:
    """Each row, with its batch and its index in that."""
    size = batch.nbytes // max(batch.num_rows, 1)
    rows = enumerate(_texts(batch, choice))
    records = [Record(f"row {first_number + at}", (batch, at), size, own) for at, own in rows]
    if choice.unskipped:
        for record, texts in zip(records, _texts(batch, choice.unskipped), strict=True):
            record.skipped = choice.left_out(texts)
    return records


def _texts(batch: Batch, choice: Choice) -> list[list[Text]]:
    texts: list[list[Text]] = [[] for _ in range(batch.num_rows)]
    _Editor(choice, lambda row, path, text: texts[row].append(Text(path, text))).batch(batch)
    return texts


def translated_batches(
    done: Sequence[tuple[Record[tuple[Batch, int]], Outcome]], choice: Choice
) -> Iterator[Batch]:
    for _, run in itertools.groupby(done, lambda each: id(each[0].source[0])):
        records, outcomes = zip(*run, strict=True)
        batch, first = records[0].source
        yield translated(batch.slice(first, len(records)), outcomes, choice)


def translated(batch: Batch, outcomes: Sequence[Outcome], choice: Choice) -> Batch:
    """The batch with the translations of its rows, and the columns that the options add."""
    translations = [iter(each.translations or ()) for each in outcomes]
    batch = _Editor(choice, lambda row, *_: next(translations[row], None)).batch(batch)
    if name := choice.options.details:
        if name in batch.schema.names:
            raise name_taken(name)
        batch = batch.append_column(name, pa.array([each.details for each in outcomes], _DETAILS))
    return batch


def _fields(kind: Type, path: KeyPath) -> Iterator[Field]:
    if pa.types.is_struct(kind):
        for member in kind:
            yield from _fields(member.type, (*path, member.name))
    elif item := _item_field(kind):
        yield from _fields(item.type, (*path, ANY_POSITION))
    else:
        yield Field(path, _is_text(kind), is_untyped=pa.types.is_null(kind))


def _item_field(kind: Type) -> Any:
    """That of a list's items. A map counts as the list of its values."""
    if pa.types.is_map(kind):
        return kind.item_field
    lists = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return kind.value_field if any(is_one(kind) for is_one in lists) else None


def _is_text(kind: Type) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null())


class _Editor(NamedTuple):
    """Visits the chosen strings, those of each row always in the same order."""

    choice: Choice
    change: Change

    def batch(self, batch: Batch) -> Batch:
        rows: list[_Place] = [(row, ()) for row in range(batch.num_rows)]
        fields, arrays = self._members(list(batch.schema), batch.columns, (), rows)
        return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields, batch.schema.metadata))

    def _edited(self, array: Array, path: KeyPath, places: list[_Place]) -> tuple[Array, Array]:
        """The array as it is written again, and its copy for a field with the suffix, or None."""
        kind = array.type
        if pa.types.is_struct(kind):
            fields, arrays = self._members(list(kind), array.flatten(), path, places)
            return pa.StructArray.from_arrays(arrays, fields=fields, mask=array.is_null()), None
        if _item_field(kind):
            return self._lists(array, path, places)
        if not _is_text(kind) or not self.choice.takes(path):
            return array, None
        new = self._strings(array, places)
        return (array, new) if self.choice.options.suffix else (new, None)

    def _members(
        self, fields: list[Any], arrays: list[Array], path: KeyPath, places: list[_Place]
    ) -> tuple[list[Any], list[Array]]:
        new_fields, new_arrays = [], []
        for field, array in zip(fields, arrays, strict=True):
            copy = None
            if self.choice.reaches(own := (*path, field.name)):
                inner = [(row, (*outer, field.name)) for row, outer in places]
                array, copy = self._edited(array, own, inner)
            new_fields.append(field.with_type(array.type))
            new_arrays.append(array)
            if copy is not None:
                if (name := field.name + self.choice.options.suffix) in (f.name for f in fields):
                    raise name_taken(name)
                new_fields.append(pa.field(name, copy.type))
                new_arrays.append(copy)
        return new_fields, new_arrays

    def _lists(self, array: Array, path: KeyPath, places: list[_Place]) -> tuple[Array, Array]:
        kind, is_map = array.type, pa.types.is_map(array.type)
        lists = array
        if is_map:
            entry = pa.struct([kind.key_field, kind.item_field])
            lists = array.view(pa.list_(pa.field("entries", entry, nullable=False)))
        lengths = pc.list_value_length(lists).fill_null(0).to_pylist()
        inner = [
            (row, (*outer, position))
            for (row, outer), length in zip(places, lengths, strict=True)
            for position in stopping.stoppable(range(length))
        ]
        keys, items = lists.flatten().flatten() if is_map else (None, lists.flatten())
        own, copy = self._edited(items, (*path, ANY_POSITION), inner)
        offsets, nulls = [0, *itertools.accumulate(lengths)], array.is_null()

        def of(items: Array, field: Any) -> Array:
            field = field.with_type(items.type)
            if is_map:
                new = pa.map_(kind.key_field, field, kind.keys_sorted)
                return pa.MapArray.from_arrays(offsets, keys, items, new, mask=nulls)
            large = pa.LargeListArray.from_arrays(offsets, items, pa.large_list(field), mask=nulls)
            if pa.types.is_fixed_size_list(kind):
                return large.cast(pa.list_(field, kind.list_size))
            return large.cast(pa.list_(field)) if pa.types.is_list(kind) else large

        field = _item_field(kind)
        return of(own, field), None if copy is None else of(copy, field.with_nullable(True))

    def _strings(self, array: Array, places: list[_Place]) -> Array:
        """By way of bytes, since a file may hold strings that are not valid UTF-8."""
        kind, has_suffix = array.type, bool(self.choice.options.suffix)
        if pa.types.is_null(kind):
            return pa.nulls(len(array), pa.string()) if has_suffix else array
        values = []
        sources = array.cast(pa.large_string()).view(pa.large_binary()).to_pylist()
        for source, (row, path) in stopping.stoppable(zip(sources, places, strict=True)):
            new = None
            if source is not None and self.choice.takes(path):
                new = self.change(row, path, source.decode(errors="surrogateescape"))
            values.append(new.encode() if new is not None else None if has_suffix else source)
        strings = pa.array(values, pa.large_binary()).view(pa.large_string())
        if pa.types.is_dictionary(kind):
            return strings.cast(kind.value_type).dictionary_encode().cast(kind)
        return strings.cast(kind)
