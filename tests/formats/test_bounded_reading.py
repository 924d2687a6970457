"""Reading a file ends at the limit of its text, or at a cancel, in every format.

Work is the number of Python functions that are called, which does not depend on the machine's load.
"""

import gzip
import io
import itertools
import json
import sys
import threading
import tracemalloc
from pathlib import Path

import pytest

from ct2serve.formats import FORMATS, read_file
from ct2serve.formats.document import (
    BLOCK_CHARACTERS,
    FileOptions,
    RecordOptions,
    TooMuchText,
    UnpacksTooFar,
)
from ct2serve.formats.patterns import Pattern
from ct2serve.formats.reading_back import checked
from ct2serve.text import stopping

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import large_files

SAMPLES = {FORMATS[large_files.suffix_of(kind)]: kind for kind in large_files.WRITERS}
ONE_SUFFIX_EACH = list({kind: suffix for suffix, kind in reversed(FORMATS.items())}.values())
READ_IN_BLOCKS = (".txt", ".md", ".mdx")


def read(data, suffix, limit=None, fields=(), skip=(), **options):
    data = data.encode() if isinstance(data, str) else data
    options = FileOptions("de", text_limit=limit, records=RecordOptions(fields, skip), **options)
    return list(read_file(io.BytesIO(data), "The file", suffix, options))


def characters(*arguments, **options):
    return sum(document.characters for document in read(*arguments, **options))


def refuse(*arguments, **options):
    with pytest.raises(TooMuchText, match="more than the limit of"):
        read(*arguments, **options)


def work(step, cancel_after=None):
    """How many calls the step makes, if it is cancelled after so many."""
    calls, stop = 0, threading.Event()

    def count(*_):
        nonlocal calls
        if (calls := calls + 1) == cancel_after:
            stop.set()

    before = sys.gettrace()
    sys.settrace(count)
    try:
        stopping.run_until(stop, step)
    finally:
        sys.settrace(before)
    return calls


@pytest.mark.parametrize("suffix", ONE_SUFFIX_EACH)
def test_reading_ends_at_the_limit_and_at_a_cancel(suffix):
    kind = FORMATS[suffix]
    size = 2 * BLOCK_CHARACTERS if kind.is_dataset or suffix in READ_IN_BLOCKS else 10_000
    fitting, large = (large_files.large_file(SAMPLES[kind], n, 0) for n in (size, 10 * size))
    fields = tuple(fitting.fields.values())
    limit = characters(fitting.data, suffix, None, fields)
    refuse(fitting.data, suffix, limit - 1, fields)

    allowed = work(lambda: read(fitting.data, suffix, limit, fields))
    # A workbook's sheets are all looked at before its first text is known to be shown.
    most = 8 if suffix == ".xlsx" else 4
    assert work(lambda: refuse(large.data, suffix, limit, fields)) < most * allowed
    assert work(lambda: read(large.data, suffix, None, fields), allowed // 2) < allowed


def test_the_refusal_names_the_limit():
    with pytest.raises(TooMuchText) as refusal:
        read("word " * 500, ".txt", 1234)
    assert refusal.value.code == "document_too_large"
    assert "1,234 characters" in refusal.value.message


def cues(texts):
    times = [f"00:{second // 60:02}:{second % 60:02},000" for second in range(len(texts) + 1)]
    return "".join(f"{times[at]} --> {times[at + 1]}\n{text}\n\n" for at, text in enumerate(texts))


def events(texts, start="0:00:01.00"):
    lines = (f"Dialogue: 0,{start},0:00:09.00,Default,,0,0,0,,{text}\n" for text in texts)
    return "[Script Info]\n[Events]\n" + "".join(lines)


LONG = "These words are in the file, and they are not translated."
LINES = [f"line {number} of the evening news" for number in range(30)]
GROWING = [LONG[:end] for end in range(5, len(LONG))]
LESS_THAN_IT_SEEMS = {
    "descriptions": (".json", json.dumps({"a": {"description": LONG, "message": "Save"}})),
    "notes": (".arb", json.dumps({"@a": {"description": LONG}, "a": "Save"})),
    "references": (".json", json.dumps({"a": "$t(a.very.long.key) now", "b": "1234567890"})),
    "a language": (".yaml", "lang: en-GB\na: Save\n"),
    "finished entries": (".po", f'msgid "{LONG}"\nmsgstr "Fertig"\nmsgid "Save"\nmsgstr ""\n'),
    "rolling lines": (".srt", cues([f"{a}\n{b}" for a, b in itertools.pairwise(LINES)])),
    "growing lines": (".srt", cues(GROWING)),
    "layers": (".ass", events([LONG] * 20)),
    "karaoke": (".ass", events(["Hello", r"{\k9}Twin{\k9}kle twinkle little star, how I wonder"])),
}


@pytest.mark.parametrize("case", LESS_THAN_IT_SEEMS)
def test_what_is_not_translated_does_not_count_early(case):
    suffix, text = LESS_THAN_IT_SEEMS[case]
    limit = characters(text, suffix)
    assert 0 < limit < len(text) / 2
    assert characters(text, suffix, limit) == limit


@pytest.mark.parametrize("order", [1, -1])
def test_a_twin_that_is_not_chosen_does_not_count(order):
    text = json.dumps(dict([("Title", LONG), ("title", "Save")][::order]))
    assert characters(text, ".json", 4, ("title",)) == 4
    refuse(text, ".json", 3, ("title",))


def test_a_name_in_another_letter_case_counts():
    refuse(json.dumps({"Title": LONG}), ".json", 4, ("title",))


def test_a_skipped_text_does_not_count():
    assert characters(json.dumps({"a": LONG, "b": "Save"}), ".json", 4, skip=("a",)) == 4


def test_a_catalogue_finds_a_header_that_is_not_its_first_entry():
    text = 'msgid "Save"\nmsgstr "Garder"\n\nmsgid ""\n""\nmsgstr "Language: fr\\n"\n'
    (document,) = read(text, ".po")
    assert [warning.notice.code for warning in document.warnings] == ["other_language_replaced"]


MANY = 3000
AWKWARD = {
    "blank lines of text": (".txt", "\n" * MANY),
    "blank lines of subtitles": (".srt", "\n" * MANY),
    "empty arrays": (".json", "[" + "[]," * MANY + "1]"),
    "references": (".json", json.dumps(["$1 a " * MANY])),
    "one comment": (".yaml", "#" + "a" * 10 * MANY),
    "comments": (".po", "#\n" * MANY + 'msgid "a"\nmsgstr ""\n'),
    "branches": (".properties", "a={0,choice," + "1#a|" * MANY + "2#b}"),
    "numbers": (".strings", "a=1;" * MANY),
    "one cue": (".srt", cues(["a\n" * MANY])),
    "one row": (".csv", "text\n" + "," * MANY),
    "one record": (".jsonl", json.dumps({"text": ["a"] * MANY})),
    "no such field yet": (".jsonl", "{}\n" * MANY + '{"text": "a"}'),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_a_cancel_ends_reading_and_writing_wherever_they_are(case):
    suffix, text = AWKWARD[case]
    is_dataset = FORMATS[suffix].is_dataset

    def read_and_write():
        for document in read(text, suffix, fields=("text",) * is_dataset):
            if not is_dataset and suffix != ".txt":
                document = checked(document, suffix, FileOptions("de"))
            document.write_all([unit.content for unit in document.units], io.BytesIO(), {})

    read_and_write()  # what is imported or compiled once is no work on the file
    whole = work(read_and_write)
    for cancel_after in (whole // 10, whole // 2, whole * 7 // 10):
        assert work(read_and_write, cancel_after) - cancel_after < whole / 5


def test_a_cancel_ends_the_matching_of_many_patterns():
    skip = tuple(f"*{number}" for number in range(MANY))
    assert work(lambda: read('{"a": "Save"}', ".json", skip=skip), MANY) < 1.1 * MANY


@pytest.mark.parametrize(
    ("pattern", "name", "fits"),
    [
        ("a*a", "a", False),
        ("a*a", "aa", True),
        ("*b*b", "ab", False),
        ("a*b*c", "a-c-b-c", True),
        ("a?[b]", "a?[b]", True),
        ("a?", "ab", False),
    ],
)
def test_only_a_star_is_wild(pattern, name, fits):
    assert (Pattern(pattern).rest((name,)) == []) == fits


def test_one_huge_line_is_not_unpacked_to_its_end():
    data = gzip.compress(b'{"text": "' + b"a" * 2**24, 1)
    read(gzip.compress(b'{"text": "a"}'), ".jsonl.gz", fields=("text",))
    tracemalloc.start()
    try:
        with pytest.raises(UnpacksTooFar):
            read(data, ".jsonl.gz", fields=("text",), max_dataset_bytes=2**16)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


def test_one_huge_list_is_refused_before_it_is_unpacked(monkeypatch):
    import pyarrow.parquet

    table = pyarrow.table({"text": ["a"], "zeros": [[0] * 100_000]})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    monkeypatch.delattr(pyarrow.parquet.ParquetFile, "iter_batches")
    with pytest.raises(UnpacksTooFar):
        read(file.getvalue(), ".parquet", fields=("text",), max_dataset_bytes=2**16)


def test_the_bytes_of_a_line_that_is_held_back_count_with_that_line():
    title, rest = read("Title\n" + "word " * 200, ".txt")
    assert (title.size, rest.size) == (6, 1000)
