"""Columns of Arrow, pandas, NumPy and `datasets`, their nulls, and the index of a bad text."""

import asyncio
import pickle

import datasets
import numpy
import pandas
import pyarrow
import pytest

import ct2serve
from ct2serve.core.engine import runtime

DOG, HUND = "The dog is small.", "Das Hund ist klein."
GATE, TOR = "The gate is open.", "Das Tor ist offen."
CELLS = [DOG, None, "", GATE]

COLUMNS = {
    "list": CELLS,
    "string": pyarrow.array(CELLS),
    "large_string": pyarrow.array(CELLS, pyarrow.large_string()),
    "string_view": pyarrow.array(CELLS, pyarrow.string_view()),
    "dictionary": pyarrow.array(CELLS).dictionary_encode(),
    "chunked": pyarrow.chunked_array([CELLS[:1], [], CELLS[1:]]),
    "slice": pyarrow.array([GATE, *CELLS])[1:],
    "series": pandas.Series(CELLS, index=[9, 7, 5, 3]),
    "series of objects": pandas.Series(CELLS, dtype=object),
    "series with NA": pandas.Series(CELLS, dtype="string"),
    "series of categories": pandas.Series(CELLS, dtype="category"),
    "numpy": numpy.array([DOG, numpy.float32("nan"), "", GATE], dtype=object),
    "masked": numpy.ma.array([DOG, DOG, "", GATE], mask=[0, 1, 0, 0]),
    "datasets": datasets.Dataset.from_dict({"text": CELLS})["text"],
}


@pytest.fixture(scope="module")
def translator(bundle):
    with ct2serve.Translator(bundle, device="cpu", beam_size=1) as opened:
        yield opened


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_null_gives_none_at_its_place(translator, kind):
    results = translator.translate(COLUMNS[kind])
    assert [each and each.text for each in results] == [HUND, None, "", TOR]


def test_a_lone_cell_and_a_column_of_nulls_are_taken_too(translator):
    assert translator.translate(pyarrow.scalar(DOG)).text == HUND
    assert translator.translate(None) is translator.translate(pandas.NA) is None
    assert translator.translate(pyarrow.nulls(2)) == [None, None]
    with pytest.raises(ct2serve.Error, match="en into de"):
        translator.translate([None], target="ca")


def test_the_async_translator_takes_columns(bundle):
    async def main():
        async with ct2serve.AsyncTranslator(bundle, cpu_threads=1) as twin:
            return await twin.translate(COLUMNS["chunked"])

    assert [each and each.text for each in asyncio.run(main())] == [HUND, None, "", TOR]


@pytest.mark.parametrize(
    "table", [pandas.DataFrame({"text": [DOG]}), numpy.array([[DOG]]), {"text": [DOG]}]
)
def test_a_table_is_refused_and_its_headings_are_not_translated(translator, table):
    with pytest.raises(ct2serve.Error, match="such as one column"):
        translator.translate(table)


@pytest.mark.parametrize(
    ("bad", "options", "code", "words"),
    [
        (7, {}, "invalid_request", "type int"),
        (1.5, {}, "invalid_request", "type float"),
        (b"dog", {}, "invalid_request", "type bytes"),
        ([DOG], {}, "invalid_request", "type list"),
        ("a \udcff", {}, "invalid_request", "surrogate"),
        (pyarrow.array([b"\xff"]).view(pyarrow.string())[0], {}, "invalid_request", "UTF-8"),
        ("dog " * 5000, {"raw": True}, "text_too_long", "raw mode"),
        ("<div>" * 300 + DOG, {"format": "html"}, "html_too_deep", "elements open"),
    ],
    ids=["int", "float", "bytes", "list", "surrogate", "utf-8", "long", "deep"],
)
@pytest.mark.parametrize("index", [0, 3, 6])
def test_the_first_bad_text_is_named_by_its_index(translator, bad, options, code, words, index):
    texts = [None, DOG, None, GATE, DOG, GATE, DOG, bad]
    texts[index] = bad
    with pytest.raises(ct2serve.Error, match=f"^The text at index {index} .*{words}") as caught:
        translator.translate(texts, **options)
    again = pickle.loads(pickle.dumps(caught.value))
    assert (again.code, again.message) == (code, caught.value.message)


def test_a_text_on_which_the_engine_fails_is_named(translator, monkeypatch):
    run = runtime.Ct2Engine.run

    def fail_on_a_long_one(self, asks):
        if any(len(ask.source) > 30 for ask in asks):
            raise ValueError("no")
        return run(self, asks)

    monkeypatch.setattr(runtime.Ct2Engine, "run", fail_on_a_long_one)
    with pytest.raises(ct2serve.Error, match="index 2 ") as caught:
        translator.translate([DOG, None, "dog " * 40, GATE], raw=True)
    assert caught.value.code == "translation_failed"
