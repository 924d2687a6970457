"""JSON Lines, and what all datasets share: patterns, bad records, details and limits."""

import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.bundle.errors import UserError
from support.dataset_files import Capitals, Pipe, translated

CHAT = (
    '{"id": 1, "messages": [{"role": "user", "content": "hi"}, {"role": "bot", "content": null}]}\n'
)


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parsed(done):
    return [json.loads(line) for line in done.text.split("\n") if line.strip()]


def test_all_but_the_chosen_strings_is_copied_as_it_was_written():
    layout = (
        '{ "n":1.10,"big" : 123456789012345678901234567890,"e":"caf\\u00e9", "text" :@ }\r\n'
        '\r\n{"text": null}\n{"other": "x", "nan": NaN}\n{"text": 42}\n{"text": "\\u0031"}\n'
        '{"text": @, "text": @}'
    )
    done = translated("\ufeff" + layout.replace("@", '"a \\"é\\"\\nb"'), ".jsonl", "text")
    assert done == (layout.replace("@", '"A \\"É\\"\\nB"').encode(), [])


@pytest.mark.parametrize(
    ("fields", "skip", "changed"),
    [
        (["messages.*.content"], [], "ab"),
        (["messages.1.content"], [], "b"),
        (["messages"], ["*.*.role"], "ab"),
        (["messages.*.content"], ["messages.0"], "b"),
        (["tags"], [], "cd"),
        (["title_*"], [], "ef"),
        ([" TITLE_short"], [], "e"),
        (["Price [incl. tax]"], [], "g"),
        (["name"], [], "h"),
        (["Name", "no"], [], "ij"),
        (["*"], ["messages"], "cdefghijk"),
    ],
)
def test_patterns(fields, skip, changed):
    record = {
        "messages": [{"role": "y", "content": "a"}, {"role": "z", "content": "b"}],
        "tags": ["c", "d"], "title_short": "e", "title_long": "f", "Price [incl. tax]": "g",
        "name": "h", "Name": "i", "no": "j", "no. of items": "k",
    }  # fmt: skip
    expected = jsonl(record)
    for letter in changed:
        expected = expected.replace(f'"{letter}"', f'"{letter.upper()}"')
    assert translated(jsonl(record), ".jsonl", *fields, skip=tuple(skip)).text == expected


def test_a_suffix_puts_each_translation_beside_its_source():
    source = CHAT + jsonl({"tags": ["a", None], "messages": []}, {"tags": []}, {"tags": None})
    done = translated(source, ".jsonl", "messages.*.content", "tags.*", suffix="_de")
    assert done.text == jsonl(
        {
            "id": 1,
            "messages": [
                {"role": "user", "content": "hi", "content_de": "HI"},
                {"role": "bot", "content": None, "content_de": None},
            ],
        },
        {"tags": ["a", None], "tags_de": ["A", None], "messages": []},
        {"tags": [], "tags_de": []},
        {"tags": None, "tags_de": None},
    )


@pytest.mark.parametrize(
    ("fields", "options", "code", "message"),
    [
        (
            [],
            {},
            "fields_needed",
            "'messages.*.role', 'messages.*.content'. These hold no text: 'id'",
        ),
        (["messages.content"], {}, "unknown_field", "'messages.content'. Its fields are 'messages"),
        (["messages", "txet"], {}, "unknown_field", "'txet'"),
        (["messages"], {"skip": ("rol",)}, "unknown_field", "'rol'"),
        (["id"], {}, "unknown_field", "no text in a field 'id'"),
        (["messages"], {"details": "id"}, "field_exists", "'id' already"),
    ],
)
def test_fields_that_cannot_be_meant_are_refused_before_any_work(fields, options, code, message):
    translator = Capitals()
    with pytest.raises(UserError) as raised:
        translated(CHAT * 2000, ".jsonl", *fields, translator=translator, **options)
    assert (raised.value.code, translator.blocks) == (code, [])
    assert message in raised.value.message


@pytest.mark.parametrize("wrap", [bytes, Pipe], ids=["file", "pipe"])
def test_a_field_that_first_appears_late_is_found(wrap):
    source = jsonl(*[{"id": n} for n in range(12_000)], {"note": "a"})
    assert translated(wrap(source.encode()), ".jsonl", "note").text == source.replace('"a"', '"A"')


BAD = [
    b'{"text": "cut off',
    b'["text"]',
    b'{"text": "a"} {"text": "b"}',
    b'{"text": "caf\xe9"}',
    b'{"text": "\\ud83d"}',
    b'{"text": ' + b"[" * 200 + b'"a"' + b"]" * 200 + b"}",
    b"[" * 100_000,
    b'{"text": ["poison", "fine", "poison"]}',
]


@pytest.mark.parametrize("bad", BAD, ids=range(len(BAD)))
@pytest.mark.parametrize("place", [0, 1])
def test_a_bad_record_is_kept_and_named_once(bad, place):
    def lines(good):
        return b"\n".join([good] * place + [bad, good])

    done = translated(lines(b'{"text": "ok"}'), ".jsonl", "text")
    assert done.data == lines(b'{"text": "OK"}')
    assert [(code, at[:6]) for code, at in done.warnings] == [("bad_record", f"line {place + 1}")]


def test_details_have_the_warnings_the_quality_and_the_error():
    source = jsonl({"t": ["fine", "doubt"]}, {"t": "poison"}, {}, {"t": "a", "t_de": "b"})
    done = translated(source, ".jsonl", "t", suffix="_de", details="qa")
    doubted, failed, empty, clashing = parsed(done)
    warning = {"code": "too_short", "message": "Doubtful.", "field": "t[1]"}
    assert doubted["qa"] == {"warnings": [warning], "quality": 0.25, "error": None}
    assert list(failed) == ["t", "qa"] and "poison" in failed["qa"]["error"]
    assert empty == {"qa": {"warnings": [], "quality": None, "error": None}}
    assert clashing["t_de"] == "b" and "'t_de' already" in clashing["qa"]["error"]
    assert [at for _, at in done.warnings] == ["line 1, t[1]", "line 2, t", "line 4"]


@pytest.mark.parametrize(
    ("data", "extension", "message"),
    [
        (json.dumps({"text": "a"}, indent=2), ".jsonl", "a JSON object on each line. Line 1"),
        (CHAT.encode("utf-16-le"), ".jsonl", "--encoding"),
        (gzip.compress(CHAT.encode() * 9, mtime=0)[:-9], ".jsonl.gz", "not a whole gzip file"),
        (CHAT, ".jsonl.gz", "not a whole gzip file"),
    ],
)
def test_a_file_that_is_something_else_is_refused(data, extension, message):
    with pytest.raises(UserError, match=message):
        translated(data, extension, "messages")


def test_an_empty_file_stays_empty():
    assert translated("\n", ".jsonl", "text") == (b"\n", [])


def test_the_name_of_the_output_decides_whether_it_is_gzipped():
    expected = CHAT.replace("hi", "HI").encode() * 3000
    joined = gzip.compress(CHAT.encode() * 1500) * 2
    assert translated(joined, ".JSONL.GZ", "*.*.content").data == expected
    packed = translated(CHAT * 3000, ".jsonl", "*.*.content", name="a.jsonl.gz").data
    assert gzip.decompress(packed) == expected


def test_blocks_are_full_and_a_file_is_read_only_as_far_as_it_is_translated():
    file = io.BytesIO(jsonl(*[{"a": "x", "b": "y", "pad": " " * 100}] * 20_000).encode())
    positions = []
    translator = Capitals(lambda text: positions.append(file.tell()) or text)
    translated(file, ".jsonl", "a", "b", translator=translator)
    assert {len(block.units) for block in translator.blocks} == {500}
    assert positions[0] < positions[-1] / 10


def test_an_upload_is_refused_as_soon_as_it_unpacks_to_too_much():
    limited = Capitals(max_dataset_bytes=10_000)
    with pytest.raises(UserError, match="unpacks to more than the limit of 10,000"):
        translated(gzip.compress(b"{}\n" * 10**6), ".jsonl.gz", "text", translator=limited)


_TEXT = st.text(st.characters(codec="utf-8"), max_size=8)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=10,
)


def _capitals(value):
    if isinstance(value, dict):
        return {key: _capitals(member) for key, member in value.items()}
    if isinstance(value, list):
        return [*map(_capitals, value)]
    return value.upper() if isinstance(value, str) and any(map(str.isalpha, value)) else value


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(_VALUES, st.booleans(), st.sampled_from([(",", ":"), (" ,\t", " : ")]))
def test_any_value_comes_back_with_its_structure(value, ascii_only, separators):
    record = {"kept": value, "chosen": [value, "a"]}
    line = json.dumps(record, ensure_ascii=ascii_only, separators=separators)
    expected = {"kept": value, "chosen": [_capitals(value), "A"]}
    assert parsed(translated(line, ".jsonl", "chosen")) == [expected]
