import io

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats import local_format, plain, read_file
from ct2serve.formats.decoding import encoding_named
from ct2serve.formats.document import FileOptions

TEXT = "One\r\ntwo\r\n\r\n```sh\r\nmake\r\n\r\ntest\r\n```\r\nThree"
CODE = "```sh\r\nmake\r\n\r\ntest\r\n```"


@pytest.mark.parametrize(
    ("options", "units"),
    [
        ({}, {1: "One", 2: "two", 3: "", 4: CODE, 9: "Three"}),
        ({"join_lines": True}, {1: "One\r\ntwo", 3: "", 4: f"{CODE}\r\nThree"}),
        ({"raw": True}, dict(enumerate(TEXT.split("\r\n"), 1))),
    ],
)
@pytest.mark.parametrize("blocks", [[TEXT], TEXT.splitlines(keepends=True)], ids=["whole", "lines"])
def test_units_do_not_depend_on_how_the_file_arrives(options, units, blocks):
    parts = list(plain.read(((b, len(b)) for b in blocks), FileOptions("de", **options)))
    found = [unit for part in parts for unit in part.units]
    assert {unit.first_line: unit.text for unit in found} == units
    assert sum(part.size for part in parts) == sum(part.characters for part in parts) == len(TEXT)
    output = io.BytesIO()
    for part in parts:
        part.write([unit.text.upper() for unit in part.units], output)
    assert output.getvalue().decode() == TEXT.upper()


def test_a_users_own_file_is_plain_text_unless_its_extension_says_otherwise():
    assert local_format(".en") == local_format("") == (".txt", None)
    assert local_format(".DOCX") == (".docx", None)
    suffix, warning = local_format(".RST")
    assert (suffix, warning.code) == (".txt", "read_as_plain_text")
    with pytest.raises(BadRequest, match="PDF files"):
        local_format(".pdf")


@pytest.mark.parametrize("suffix", [".txt", ".json", ".po"])
def test_a_zip_under_a_text_formats_name_is_not_text(suffix):
    with pytest.raises(BadRequest, match=r"a\.x is not UTF-8 text, at line 1"):
        list(read_file(io.BytesIO(b"PK\x03\x04\x14\x00"), "a.x", suffix, FileOptions("de")))


@pytest.mark.parametrize("name", ["rot13", "punycode", "unicode_escape", "a\0b", "", "klingon"])
def test_only_a_real_text_encoding_is_taken(name):
    with pytest.raises(BadRequest, match="not a text encoding"):
        encoding_named(name)
