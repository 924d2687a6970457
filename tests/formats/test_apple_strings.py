"""Apple's .strings."""

import subprocess

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from support.programs import program
from support.text_files import awkward, read, translated, written

SUFFIX = ".strings"
LAYOUT = """\
/* Title of the first screen */
"welcome" = "{}";
"Open the door" = "{}"; // "the" = "end";
"files.count" = "%@ {} %lld {}";
"""
WORDS = ["Welcome to the shop", "Open the door", "has", "files"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_only_values_change(encoding, end):
    layout = LAYOUT.replace("\n", end)
    result = translated(layout.format(*WORDS).encode(encoding), SUFFIX)
    assert result == layout.format(*map(str.upper, WORDS))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("a.title=door;", 'a.title="DOOR";'),
        ("'a' /* b */ = // c\n 'the door' ;", "'a' /* b */ = // c\n \"THE DOOR\" ;"),
        ('"Open the door";"12";', '"Open the door" = "OPEN THE DOOR";"12";'),
        ('{ a = "door"; }', '{ a = "DOOR"; }'),
        ('a = "one /* two */ six";', 'a = "ONE /* TWO */ SIX";'),
        ('a = "one\r\ntwo";', r'a = "ONE\nTWO";'),
    ],
)
def test_every_form_of_an_entry(text, expected):
    assert translated(text, SUFFIX) == expected


def test_escapes_are_read_and_written():
    source = r'"a\"b" = "caf\U00e9 \UD83D\UDE00 \101\"\\\n";'
    (unit,) = read(source, SUFFIX).units
    assert (unit.key, unit.text) == (('a"b',), 'café 😀 A"\\\n')
    assert written(source, SUFFIX, unit.content) == source
    assert written(source, SUFFIX, 'ü"\\\t\x01') == r'"a\"b" = "ü\"\\\t\U0001";'


@pytest.mark.parametrize(
    "layout",
    [
        "%2$@ {0} %1$lld {1}",
        "%#@count@ {0} %2$#@people@ {1}",
        "%.1f%% {0} %qd {1}",
        "{0} ^[%lld {1}](inflect: true)",
        "%1$[{0},{1}]@ {0} %2$@",
    ],
)
def test_specifiers_are_kept(layout):
    result = translated(f'a = "{layout.format("open", "doors")}";', SUFFIX)
    assert result == f'a = "{layout.format("OPEN", "DOORS")}";'


def test_signs_that_the_model_adds_do_not_become_syntax():
    assert written('a = "%d done";b = "all";', SUFFIX, "%d zu 5%", "100%") == (
        'a = "%d zu 5%%";b = "100%";'
    )
    result = translated('a = "%[is,is not]@ so";', SUFFIX, lambda text: f"oh, {text}")
    assert result == 'a = "%[oh is,oh is not]@ oh, so";'


def test_the_apps_name_and_version_are_kept():
    kept = 'CFBundleName = "Paper Boat";\n"CFBundleShortVersionString" = "2 beta";\n'
    usage = 'NSCameraUsageDescription = "{}";'
    assert translated(kept + usage.format("to scan"), SUFFIX) == kept + usage.format("TO SCAN")


def test_a_key_is_skipped():
    result = translated('a.b = "door"; c = "door";', SUFFIX, records=RecordOptions(skip=("a",)))
    assert result == 'a.b = "door"; c = "DOOR";'


def test_a_value_in_nextsteps_encoding_stays_with_a_warning():
    document = read(r'a = "caf\335";', SUFFIX)
    assert not document.units
    assert [(w.notice.code, w.location) for w in document.warnings] == [("untranslated", "key a")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('\n"a" = "b"\n"c" = "d";', "Line 2 .* lacks a semicolon"),
        ('"a" = "say "hi"";', "Line 1 .* quotation mark inside"),
        ('\n\n"a" = "b;', "Line 3 .* never closed"),
        ('"a" = “b”;', "has '“' where a value"),
        ('"a" "b";', "lacks = or a semicolon"),
        ('{ "a" = "b";', "ends where a key"),
        ('{ "a" = "b"; }\n"c";', "Line 2 .* after the closing brace"),
        (r'"a" = "b\UD83D";', "surrogate pair"),
        ('<?xml version="1.0"?><plist/>', "property list in XML"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(text, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, SUFFIX)


def test_gettext_reads_the_result():
    result = translated('"Open";\nb = "Close %@\\n";\n', SUFFIX, awkward)
    command = [program("msgcat"), "--stringtable-input", "--properties-output", "-"]
    marked = result.encode("utf-8-sig")  # gettext takes an unmarked file for Latin-1
    done = subprocess.run(command, input=marked, capture_output=True, check=True)
    assert done.stdout.decode().strip().split("\n\n") == [
        r"""Open=l'Open\: "\u00e9" & \u00fc""",
        r"""b=l'Close\: "\u00e9" & \u00fc %@\n""",
    ]
