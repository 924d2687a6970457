"""Java's .properties, and the MessageFormat patterns in them."""

import subprocess

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from support.programs import program
from support.text_files import awkward, read, sketch, translated, written

SUFFIX = ".properties"


def french(sentence):
    return sentence.replace("the ", "l'é")


def test_only_values_change():
    layout = "# The first screen\nwelcome={}\ndoor.open = {}\nerror.file={}\n"
    values = ["Welcome to the shop", "Open the door", "The file {0} was not found"]
    assert translated(layout.format(*values), SUFFIX) == layout.format(*map(str.upper, values))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("a:one\n b one\nc\t= = one\nd\n", {"a": "one", "b": "one", "c": "= one"}),
        (r"the\ key\=\:=one", {"the key=:": "one"}),
        ("a=one \\\n    two\\\n# three", {"a": "one two# three"}),
        ("a\\\n  b=\\\n  one", {"ab": "one"}),
        ("a=one\\\\\nb=two\\\n\nc=six\\", {"a": "one\\", "b": "two", "c": "six"}),
        ("# a=one\\\nb=two\n  ! c=six", {"b": "two"}),
        (r"a=\ caf\u00e9\tb\n\z\ud83d\ude00", {"a": " café\tb\nz😀"}),
    ],
)
def test_lines_are_read_as_java_reads_them(text, entries, end):
    units = read(text.replace("\n", end), SUFFIX).units
    assert {unit.key[0]: unit.text for unit in units} == entries


@pytest.mark.parametrize(
    ("new", "spelled"),
    [(" a", r"\ a"), ("=a", r"\=a"), ("a\nb\\", r"a\nb\\"), ("ü😀", r"\u00fc\ud83d\ude00")],
)
def test_a_translation_is_escaped(new, spelled):
    assert written("key one \\\n  two\nn=1", SUFFIX, new) == f"key {spelled}\nn=1"


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_keys_and_unchanged_values_become_ascii_too(encoding):
    source = "# café\nclé=caf\\é \\\\é\nsign=§\n".encode(encoding)
    expected = "# café\ncl\\u00e9=caf\\u00e9 \\\\\\u00e9\nsign=\\u00a7\n"
    assert translated(source, SUFFIX, str, encoding=encoding) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Open the door", "Open l’édoor"),
        ("Open the door {0}", "Open l’édoor {0}"),
        ("Open the door ''{0}''", "Open l''édoor ''{0}''"),
        ("Don''t open the door", "Don''t open l''édoor"),
        ("Don't open the door", "Don't open l'édoor"),
        ("Don't open the door {0}", "Don’t open l’édoor {0}"),
        ("Open 'my' box by the door {0}", "Open ‘my’ box by l’édoor {0}"),
        ("Put '{' in the box $'{'HOME}", "Put '{' in l’ébox $'{'HOME}"),
        ("<a href='/x'>See the page</a> {0}", "<a href='/x'>See l’épage</a> {0}"),
        ("On the day {0,date,d 'of' MMMM}", "On l’éday {0,date,d 'of' MMMM}"),
        ("{0,choice,1#the ''a''|1<the ''''{0}''''}", "{0,choice,1#l''é''a''|1<l''''é''''{0}''''}"),
    ],
)
def test_no_apostrophe_starts_a_quotation(value, expected):
    result = translated(f"a={value}", SUFFIX, french)
    assert result.encode().decode("unicode-escape") == f"a={expected}"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (
            "It has {0,choice,0#no files|1#one file|1<{0,number,#.#} files}.",
            "IT HAS {0,choice,0#NO FILES|1#ONE FILE|1<{0,number,'#'.'#'} FILES}.",
        ),
        ("Queue{0,choice,0#|0< ({0})}", "QUEUE{0,choice,0#|0< ({0})}"),
        ("{0} entr{0, choice, 1#y|1<ies}", "{0} {0, choice, 1#ENTRY|1<ENTRIES}"),
        ("{n, plural, one {# file} other {# files}}", "{n, plural, one {# FILE} other {# FILES}}"),
    ],
)
def test_branches_are_translated_and_their_syntax_is_not(value, expected):
    assert translated(f"a={value}", SUFFIX) == f"a={expected}"


def test_signs_that_the_model_adds_do_not_become_syntax():
    source = "a={0,choice,1#one|1<many}\nb=Open {0}\nc=Took %d"
    code = read(source, SUFFIX).units[2].content[1]
    result = written(source, SUFFIX, "Nr #1|a", "viele", ("{auf} ", code), "%d zu 5%")
    assert result == "a={0,choice,1#Nr '#'1'|'a|1<viele}\nb=(auf) {0}\nc=%d zu 5%%"
    units = read(result, SUFFIX).units
    assert [unit.key for unit in units] == [("a", 1), ("a", 2), ("b",), ("c",)]
    assert [sketch(unit.content) for unit in units[:3]] == ["Nr #1|a", "viele", "(auf) {word}"]


@pytest.mark.parametrize(
    "value",
    ["Has {0,number files", "{0,choice,one|two}", "{0,choice,0#no|1#'{1,choice,1#a|2#b}' files}"],
)
def test_a_pattern_that_cannot_be_taken_apart_stays_with_a_warning(value):
    (warning,) = read(f"a={value}", SUFFIX).warnings
    assert (warning.notice.code, warning.location) == ("untranslated", "key a")
    assert translated(f"a={value}\nb=door", SUFFIX) == f"a={value}\nb=DOOR"


def test_settings_and_shortcuts_are_kept():
    source = "open.icon=house\nopen.accelerator=control O\nopen.mnemonic=o\nopen.text="
    assert translated(f"{source}&Open it", SUFFIX) == f"{source}&OPEN IT"


@pytest.mark.parametrize("pattern", ["menu", "menu.*", "menu.file.open", "*open"])
def test_a_key_is_skipped_by_its_name_or_its_start(pattern):
    source, records = "menu.file.open=door\nmenus=", RecordOptions(skip=(pattern,))
    assert translated(f"{source}door", SUFFIX, records=records) == f"{source}DOOR"


@pytest.mark.parametrize(
    ("value", "problem"), [(r"C:\users", "four hexadecimal"), (r"a \ud83d", "surrogate pair")]
)
def test_a_bad_escape_is_refused_with_its_line(value, problem):
    with pytest.raises(BadRequest, match=f"Line 2 .*{problem}"):
        read(f"a=one\nb={value}", SUFFIX)


def test_gettext_reads_the_result():
    result = translated("the\\ key:Open \\\n  that door\\n\nb Close {0}\n", SUFFIX, awkward)
    command = [program("msgcat"), "--properties-input", "--stringtable-output", "-"]
    done = subprocess.run(command, input=result.encode(), capture_output=True, check=True)
    assert done.stdout.decode("utf-8-sig").strip().split("\n\n") == [
        r'"the key" = "l’Open: \"é\" & ü THAT DOOR\n";',
        r'"b" = "l’Close: \"é\" & ü {0}";',
    ]
