"""Parquet files, judged by pyarrow."""

import datetime
import decimal
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ct2serve.bundle.errors import UserError
from support.dataset_files import Capitals, Pipe, translated

STRING = pa.string()
MESSAGE = pa.struct([("at", pa.timestamp("ns", "UTC")), ("text", STRING)])


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def table_of(done):
    return pq.read_table(io.BytesIO(done.data))


def shapes(text):
    """Columns of every type that can hold a text."""
    return {
        "string": pa.array([text, None, ""]),
        "large": pa.array([text, None, "1"], pa.large_string()),
        "view": pa.array([text, None, text], pa.string_view()),
        "category": pa.array([text, None, text]).dictionary_encode(),
        "list": pa.array([[text, None], None, []]),
        "large list": pa.array([[[text]], [None], None], pa.large_list(pa.list_(STRING))),
        "pair": pa.array([[text, text], [None, text], [text, None]], pa.list_(STRING, 2)),
        "map": pa.array([[("key", text)], None, []], pa.map_(STRING, STRING)),
        "chat": pa.array([[{"at": 1, "text": text}, None], None, [{}]], pa.list_(MESSAGE)),
        "nulls": pa.nulls(3),
    }


OTHERS = {
    "id": pa.array([2**63 - 1, None, 0]),
    "price": pa.array([decimal.Decimal("1.10")] * 3),
    "bytes": pa.array([b"a", b"\xff", None]),
    "note": pa.array(["kept"] * 3),
}


@pytest.mark.parametrize("wrap", [bytes, Pipe], ids=["file", "pipe"])
def test_only_the_chosen_texts_change_and_every_type_stays(wrap):
    def file(text):
        table = pa.table(shapes(text) | OTHERS, metadata={"licence": "MIT"})
        return parquet(pa.concat_tables([table] * 400), compression="zstd", row_group_size=700)

    done = translated(wrap(file("né")), ".parquet", *shapes(""))
    written, expected = table_of(done), pq.read_table(io.BytesIO(file("NÉ")))
    assert written.schema.equals(expected.schema, check_metadata=True)
    assert (written.to_pylist(), done.warnings) == (expected.to_pylist(), [])
    assert pq.read_metadata(io.BytesIO(done.data)).row_group(0).column(0).compression == "ZSTD"


def test_a_suffix_adds_a_column_or_a_member_of_the_same_type():
    source = pa.table(shapes("a"))
    written = table_of(translated(parquet(source), ".parquet", "*", suffix="_de"))
    for name, expected in shapes("A").items():
        if name != "chat":
            assert written[name].to_pylist() == source[name].to_pylist()
            assert written[f"{name}_de"].to_pylist() == expected.to_pylist()
    assert written.column_names[:3] == ["string", "string_de", "large"]
    assert written["chat"][0][0]["text_de"].as_py() == "A"


def test_bad_rows_and_details():
    texts = pa.array([b"doubt", b"poison", b"\xff", b"fine"]).view(STRING)
    done = translated(parquet(pa.table({"t": texts})), ".parquet", "t", details="qa")
    written = table_of(done)
    assert written["t"].chunk(0).view(pa.binary()).to_pylist() == [
        b"DOUBT",
        b"poison",
        b"\xff",
        b"FINE",
    ]
    details = written["qa"].to_pylist()
    assert [bool(each["error"]) for each in details] == [False, True, True, False]
    assert (details[0]["quality"], details[0]["warnings"][0]["code"]) == (0.25, "too_short")
    assert [at for _, at in done.warnings] == ["row 1, t", "row 2, t", "row 3"]


def test_pandas_gets_its_index_and_its_types_back():
    frame = pd.DataFrame({"t": ["a", None], "n": pd.array([1, None], "Int8")}, index=["x", "y"])
    done = translated(frame.to_parquet(), ".parquet", "t", suffix="_de")
    frame.insert(1, "t_de", ["A", None])
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(done.data)), frame)


def test_the_old_timestamps_of_spark_stay_as_they_are():
    table = pa.table({"t": ["a"], "until": [datetime.datetime(9999, 12, 31)]})
    done = translated(parquet(table, use_deprecated_int96_timestamps=True), ".parquet", "t")
    written = pq.ParquetFile(io.BytesIO(done.data), coerce_int96_timestamp_unit="us")
    assert written.schema.column(1).physical_type == "INT96"
    assert written.read()["until"] == table["until"]


def test_a_file_with_no_rows_keeps_its_columns():
    empty = parquet(pa.table(shapes("a")).slice(0, 0))
    written = table_of(translated(empty, ".parquet", "string", suffix="_de", details="qa"))
    assert written.num_rows == 0 and {"string_de", "qa"} < set(written.column_names)


@pytest.mark.parametrize(
    ("cut", "fields", "message"),
    [
        (None, [], r"'list\.\*'.*'chat\.\*\.text'.* no text: 'chat\.\*\.at', 'id'"),
        (None, ["chat.text"], "no text in a field 'chat.text'"),
        (None, ["bytes"], "no text in a field 'bytes'"),
        (-20, ["string"], "not a sound Parquet file"),
    ],
)
def test_refusals(cut, fields, message):
    with pytest.raises(UserError, match=message):
        translated(parquet(pa.table(shapes("a") | OTHERS))[:cut], ".parquet", *fields)


def test_an_upload_whose_values_repeat_is_held_to_what_it_unpacks_to():
    small = parquet(pa.table({"t": ["a"] * 1000, "pad": ["." * 10_000] * 1000}))
    with pytest.raises(UserError, match="unpacks to more"):
        translated(small, ".parquet", "t", translator=Capitals(max_dataset_bytes=10**6))
