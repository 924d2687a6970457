"""`translate_records` and `translate_file` on datasets, and the manual's recipes."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ct2serve
from support import recipes
from support.toy_datasets import sentences, write_jsonl

ENGLISH, GERMAN = "The dog is small.", "Das Hund ist klein."


@pytest.fixture(scope="module")
def translator(bundle):
    with ct2serve.Translator(bundle) as opened:
        yield opened


def chats(text):
    return {"id": [1, 2, 3], "chat": [[{"role": "man", "text": text}], None, []]}


@pytest.mark.parametrize("kind", [dict, pa.table, pa.record_batch, pd.DataFrame])
def test_a_batch_comes_back_as_its_own_kind_and_is_not_changed(translator, kind):
    batch = kind(chats(ENGLISH))
    done = translator.translate_records(batch, fields="chat.*.text")
    assert type(done) is type(batch)
    for given, text in (batch, ENGLISH), (done, GERMAN):
        assert given == chats(text) if kind is dict else given.equals(kind(chats(text)))


def test_a_frame_keeps_its_index_its_types_and_what_arrow_cannot_hold(translator):
    def frame(text):
        columns = {
            "a": pd.array([text, None], "string"),
            "b": pd.Categorical([None, text]),
            "c": [text, np.nan],
            7: [1, "mixed"],
        }
        return pd.DataFrame(columns, index=[5, 5])

    done = translator.translate_records(frame(ENGLISH), fields=["a", "b", "c"])
    pd.testing.assert_frame_equal(done, frame(GERMAN))
    added = translator.translate_records(frame(ENGLISH), fields="a", suffix="_de", details="qa")
    assert (added["a_de"].iloc[0], added["qa"].iloc[1]["error"]) == (GERMAN, None)


def test_rows_keep_their_order_over_many_blocks_and_chunks(translator):
    texts = sentences(1500)
    table = pa.table({"t": pa.chunked_array([texts[:1100], [], texts[1100:]])})
    done = translator.translate_records(table, fields="t")
    assert done["t"].to_pylist() == [each.text for each in translator.translate(texts)]


@pytest.mark.parametrize("column", [[], [None], np.array([None])], ids=str)
def test_a_batch_without_text_gets_its_new_columns(translator, column):
    done = translator.translate_records({"t": column}, fields="t", suffix="_de")
    assert done["t_de"] == [None] * len(column)


def test_a_bad_record_is_kept_and_logged_with_its_index(translator, caplog):
    texts = [ENGLISH, "dog " * 5000]
    assert translator.translate_records({"t": texts}, fields="t", raw=True)["t"] == [
        GERMAN,
        texts[1],
    ]
    assert "In row 1, t of the batch: The record was kept" in caplog.text


@pytest.mark.parametrize(
    ("batch", "options", "message"),
    [
        ({"t": ["a"], "u": [1]}, {}, "Its fields are 't', 'u'"),
        ({"t": ["a"]}, {"fields": "x"}, "no text in a field 'x'"),
        ({"t": ["a", 1]}, {"fields": "t"}, "'t' is not a column whose values have one type"),
        ({"t": "one record"}, {"fields": "t"}, "it is one value"),
        ({"t": ["a"], "t_de": [1]}, {"fields": "t", "suffix": "_de"}, "'t_de' already"),
        (["a"], {"fields": "t"}, "got list"),
        ({"t": ["a"]}, {"field": "t"}, "Did you mean 'fields'"),
    ],
)
def test_mistakes(translator, batch, options, message):
    with pytest.raises(ct2serve.Error, match=message):
        translator.translate_records(batch, **options)


def test_a_file_counts_its_bad_records(translator, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [ENGLISH] * 3, bad_every=2)
    done = translator.translate_file(source, tmp_path / "out.jsonl.gz", fields=["text"])
    first, bad, _ = gzip.decompress(done.path.read_bytes()).decode().splitlines()
    assert (json.loads(first)["text"], bad) == (GERMAN, source.read_text().splitlines()[1])
    assert (done.bad_records, done.warnings[0].location) == (1, "line 2")


@pytest.mark.parametrize("library", ["pandas", "datasets"])
def test_the_manuals_recipe(bundle, tmp_path, library):
    written = recipes.run(library, bundle, tmp_path)
    assert [(each["text"], each["text_de"]) for each in written] == recipes.EXPECTED
