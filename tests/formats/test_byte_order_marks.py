"""A byte-order mark declares a text file's encoding. Without one, nothing is guessed."""

import io

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.decoding import read_blocks
from support.text_files import translated

ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


class Trickle(io.BytesIO):
    def read(self, size=-1):
        return super().read(1)


def text_of(file, encoding="utf-8"):
    return "".join(text for text, _ in read_blocks(file, "The file", encoding))


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("wrap", [io.BytesIO, Trickle])
@pytest.mark.parametrize("named", ["utf-8", "cp1252", "utf-16"])
def test_the_mark_decides_whatever_was_named(encoding, wrap, named):
    assert text_of(wrap("\ufeffcafé 😀\n".encode(encoding)), named) == "café 😀\n"
    assert text_of(wrap("\ufeff".encode(encoding)), named) == ""


def test_a_file_that_only_begins_like_a_mark_is_read_as_named():
    assert text_of(Trickle(b"\xef"), "cp1252") == "ï"
    assert text_of(Trickle(b"\xffes"), "cp1252") == "ÿes"


def test_utf16_without_a_mark_is_not_guessed():
    with pytest.raises(BadRequest, match=r"not UTF-8 text.*--encoding"):
        text_of(io.BytesIO("door".encode("utf-16-le")))


def test_an_error_names_the_marks_encoding_and_the_line():
    data = "\ufeffĊ one\ntwo \ud83d three\n".encode("utf-16-le", "surrogatepass")
    with pytest.raises(BadRequest, match="not UTF-16-LE text, at line 2"):
        text_of(io.BytesIO(data))


def test_a_marked_file_is_written_as_utf8():
    cue = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    assert translated(cue.format("the café").encode("utf-16"), ".srt") == cue.format("THE CAFÉ")
