"""Tables as spreadsheets and programs save them. Python's `csv` module is the judge."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.bundle.errors import UserError
from support.dataset_files import Capitals, Pipe, translated

# Each @ is a text that must be translated, and nothing else may change.
LAYOUTS = {
    "plain": "id,text\n1,@\n2,@",
    "excel": '\ufeffid;text;price\r\n1;"@; @\r\n""@""";1,5\r\n2;@, @;2,5\r\n',
    "declared": "sep=|\nid|text\n1|@, @\n",
    "tabs": "id\ttext\n1\t@, @\n",
    "old mac": "id,text\r1,@\r",
    "title": "Our products\n\nid,text\n1,@\n",
    "padded title": "text;;\nExported:;today;\n;;\nid;text;note\n1;@;n\n2;@;n\n3;@;n\n",
    "index": ",text\n0,@\n1,@\n",
    "all quoted": '"id","text"\n"1","@"\n',
    "spaces": 'id, Text , note\n1, @, n\n2, "@, @", n\n',
    "empty rows": "\nid,text\n\n1,@\n,\n2,\n\n",
    "short rows": "id,text,note\n1,@\n2\n3,@,n\n",
    "trailing delimiters": "id,text\n1,@,,\n2,@,\n",
    "joined": "id,text\n1,@\nid,text\n2,@\n",
    "twice": "text,id,text\n@,a,@\n",
    "nulls": "id,text\n1,NULL\n2,\\N\n3,nan\n4,@\n",
    "one column": "text\n@, @\n@, @\n@\n",
    "one quoted column": 'text\n"@, @"\n"@; @"\n',
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_only_the_chosen_cells_change(layout):
    done = translated(layout.replace("@", "né"), ".csv", "text")
    assert done == (layout.replace("@", "NÉ").encode(), [])


@pytest.mark.parametrize(
    "layout",
    [
        'id\ttext\n1\t"@," @\n2\t"@\n3\t@"\n4\t@ "@"\n',
        'id\ttext\n1\t"@\n@ ""@"""\n2\t"@\t@"\n',
        'text\tid\n"@\t1\n@"\t2\n',
    ],
    ids=["corpus", "spreadsheet", "first column"],
)
def test_quotation_marks_between_tabs(layout):
    done = translated(layout.replace("@", "né"), ".tsv", "text")
    assert done == (layout.replace("@", "NÉ").encode(), [])


def test_a_file_with_no_headings_has_its_columns_by_number():
    done = translated("a\tb\nc\td\n", ".tsv", "#1", suffix="_de")
    assert done.text == "a\tA\tb\nc\tC\td\n"


def test_a_star_takes_every_column_but_no_title_or_heading():
    source = "report;;\nid;text;note\nx;y;z\n1;2;3;4\nx;y;z\n"
    done = translated(source, ".csv", "*", skip=("id",))
    assert done == (source.replace("y;z", "Y;Z").encode(), [("bad_record", "row 4")])


@pytest.mark.parametrize(
    "bad", [b"2,a,b", b'2,"never closed', b'2,"a" b', b"2,caf\xe9", b"2,poison"]
)
def test_a_bad_row_is_kept_and_swallows_no_other(bad):
    layout = b"id,text\n1,@\n" + bad + b'\n3,@\n4,"@"\n'
    done = translated(layout.replace(b"@", b"ok"), ".csv", "text")
    assert done.data == layout.replace(b"@", b"OK")
    assert [(code, at[:5]) for code, at in done.warnings] == [("bad_record", "row 3")]


def test_added_columns():
    source = "Title\nid;text;note\n1;doubt;n\n2;poison;n\n3\n"
    done = translated(source, ".csv", "text", suffix="_de", details="qa")
    title, *rows = csv.reader(io.StringIO(done.text), delimiter=";")
    assert title == ["Title"] and rows[0] == ["id", "text", "text_de", "note", "qa"]
    expected = [["1", "doubt", "DOUBT", "n"], ["2", "poison", "", "n"], ["3", "", "", ""]]
    assert [row[:4] for row in rows[1:]] == expected
    details = [json.loads(row[4]) for row in rows[1:]]
    assert [(d["quality"], bool(d["error"])) for d in details] == [(0.25, 0), (None, 1), (None, 0)]
    with pytest.raises(UserError, match="'text_de' already"):
        translated(done.text, ".csv", "text", suffix="_de")


@pytest.mark.parametrize("sign", ["=", "+", "-", "@", " =", "\t="])
def test_a_translation_never_becomes_a_formula(sign):
    signing = Capitals(lambda text: sign + text)
    assert translated("id,t\n1,a\n", ".csv", "t", translator=signing).text == f"id,t\n1,'{sign}a\n"


def test_nor_does_it_by_losing_the_space_that_disarmed_its_source():
    done = translated("id,t\n1, =a\n", ".csv", "t", translator=Capitals(str.strip))
    assert done.text == "id,t\n1,'=a\n"


def test_a_formula_stays_one_and_a_list_keeps_its_dash():
    done = translated("id,t\n1,=sum(a1)\n2,- a\n", ".csv", "t", suffix="_de")
    assert done.text == "id,t,t_de\n1,=sum(a1),\n2,- a,- A\n"
    assert done.warnings == [("left_untranslated", "row 2, t")]


def test_another_encoding_is_named_and_then_marked_as_utf8():
    source = "größe;text\n1;né\n"
    for encoding in ("cp1252", "utf-16-le"):
        with pytest.raises(UserError, match="--encoding"):
            translated(source.encode(encoding), ".csv", "text")
        done = translated(source.encode(encoding), ".csv", "text", encoding=encoding)
        assert done.text == "\ufeffgröße;text\n1;NÉ\n"


@pytest.mark.parametrize("wrap", [bytes, Pipe], ids=["file", "pipe"])
@pytest.mark.parametrize(
    ("source", "extension"),
    [
        ("id\ttext\n1\ta\n", ".tsv"),
        ('text\n"a, b"\nc\n', ".csv"),
        ("yes, please\nno, thanks\nfine\nwell, well, well\n" * 3000, ".csv"),
        ("hello, world\n", ".csv"),
        ("text\nyes, please\nno, thanks\n", ".csv"),
    ],
    ids=["tsv", "one column", "prose", "one line", "heading"],
)
def test_with_no_fields_what_was_plain_text_stays_so(source, extension, wrap):
    done = translated(wrap(source.encode()), extension)
    assert done == (source.upper().encode(), [("read_as_plain_text", "the file")])


@pytest.mark.parametrize("name", [name for name in LAYOUTS if "column" not in name])
def test_with_no_fields_a_table_is_refused_with_its_headings(name):
    with pytest.raises(UserError, match=r"(?i)name the fields.*Its fields are .*' ?text ?'"):
        translated(LAYOUTS[name].replace("@", "a"), ".csv")


def test_gzipped():
    assert translated(gzip.compress(b"id\ttext\n1\ta\n"), ".tsv.gz", "text").text[-2] == "A"


_CELL = st.text('aé1 ,;\t"\n', max_size=6)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.tuples(_CELL, _CELL, _CELL), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_table_reads_back_with_the_same_cells(rows, delimiter, quoting):
    def change(text):
        return text.upper() + ',;\t"\n' if any(map(str.isalpha, text)) else text

    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("x", "y", "z"), *rows])
    done = translated(file.getvalue(), ".csv", "y", translator=Capitals(change))
    _, *read = csv.reader(io.StringIO(done.text, newline=""), delimiter=delimiter)
    assert (read, done.warnings) == ([[x, change(y), z] for x, y, z in rows], [])
