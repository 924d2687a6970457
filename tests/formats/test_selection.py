"""`--field` and `--skip` in documents, and the count of what they leave out."""

import asyncio
import io
import json

import pyarrow
import pytest
from pyarrow import parquet

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.file_progress import Progress
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats import local_format
from ct2serve.formats.document import RecordOptions
from support.dataset_files import Capitals
from support.text_files import read, translated

MENU = {
    "title": "Shop",
    "nav": [{"name": "Bath", "label": "Home"}, {"name": "Hull", "label": "Help"}],
}


def chosen(fields=(), skip=()):
    return {"records": RecordOptions(tuple(fields), tuple(skip))}


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
@pytest.mark.parametrize(
    ("fields", "skip", "words"),
    [
        ([], ["nav.*.name"], "Shop Home Help"),
        (["NAV"], ["nav.0"], "Hull Help"),
        (["title", "*.*.la*"], [], "Shop Home Help"),
    ],
)
def test_a_pattern_is_the_path_of_a_key(suffix, fields, skip, words):
    expected = source = json.dumps(MENU)
    for word in words.split():
        expected = expected.replace(word, word.upper())
    assert translated(source, suffix, **chosen(fields, skip)) == expected


def test_what_was_left_out_is_counted_and_not_charged():
    document = read(json.dumps(MENU), ".json", **chosen(skip=["nav.*.name"]))
    assert (document.skipped, document.characters) == ((2, 8, ()), 12)


def as_parquet(rows):
    parquet.write_table(pyarrow.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        (".jsonl", lambda rows: "".join(json.dumps(row) + "\n" for row in rows).encode()),
        (".csv", lambda rows: ("town,text,id\n" + "Bath,Warm,7\n" * len(rows)).encode()),
        (".parquet", as_parquet),
    ],
    ids=["jsonl", "csv", "parquet"],
)
def test_a_dataset_counts_what_is_skipped_among_its_fields(suffix, write):
    content = io.BytesIO(write([{"town": "Bath", "text": "Warm", "id": "7"}] * 600))
    source = SourceFile(content, "The file", suffix, **chosen(["t*"], ["town"]))
    totals = asyncio.run(write_translation(Capitals(), source, io.BytesIO(), Progress()))
    assert totals == (2400, (600, 2400, ()))


@pytest.mark.parametrize(
    "fences", ["---\ntitle: {}\nsummary: {}\n---", '+++\ntitle = "{}"\nsummary = "{}"\n+++']
)
def test_a_page_has_the_keys_of_its_front_matter_and_a_body(fences):
    page = fences + "\n\n{}\n"
    source = page.format("Bath", "Warm", "Come in.")
    assert translated(source, ".md", **chosen(skip=["title"])) == page.format(
        "Bath", "WARM", "COME IN."
    )
    assert translated(source, ".mdx", **chosen(["title"])) == page.format(
        "BATH", "Warm", "Come in."
    )
    assert translated(source, ".md", **chosen(["body"])) == page.format("Bath", "Warm", "COME IN.")


def test_an_array_of_records_is_a_document_too():
    source = '[{"name": "Bath", "text": "Warm"}]'
    assert translated(source, ".json", **chosen(["*.text"])) == source.replace("Warm", "WARM")


def test_letter_case_counts_only_between_twins():
    source = '{"Title": "One", "title": "Two"}'
    assert translated(source, ".json", **chosen(skip=["title"])) == source.replace("One", "ONE")
    assert translated(source, ".json", **chosen(skip=["TITLE"])) == source


@pytest.mark.parametrize(
    "patterns", [chosen(["titel"]), chosen(skip=["titel"])], ids=["field", "skip"]
)
def test_a_pattern_that_names_nothing_is_refused_with_the_names(patterns):
    with pytest.raises(BadRequest, match=r"'titel'\. Its fields are 'title', 'nav\.\*\.name'"):
        read(json.dumps(MENU), ".json", **patterns)
    with pytest.raises(BadRequest, match="None of its texts has a name"):
        read("Hello", ".txt", **patterns)


def test_among_several_files_a_pattern_may_be_meant_for_another():
    source = json.dumps(MENU)
    document = read(source, ".json", is_one_of_many=True, **chosen(["title", "body"], ["id"]))
    assert document.skipped.unmatched == ("body", "id")
    with pytest.raises(BadRequest, match="'body'"):
        read(source, ".json", is_one_of_many=True, **chosen(["body"]))


def test_the_options_of_a_dataset_are_refused():
    with pytest.raises(BadRequest, match="has no records"):
        read("{}", ".json", records=RecordOptions(("a",), suffix="_de"))


@pytest.mark.parametrize(
    ("suffix", "name"),
    [(".ts", "Qt"), (".FTL", "Fluent"), (".stringsdict", "Apple"), (".toml", "TOML")],
)
def test_other_files_of_keys_and_values_are_refused_by_name(suffix, name):
    with pytest.raises(BadRequest, match=f"{name}.*--format txt"):
        local_format(suffix)
