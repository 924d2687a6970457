"""Warnings as comments in gettext catalogues, and as notes in XLIFF."""

import io
import re
import subprocess
from xml.etree import ElementTree

import pytest

from ct2serve.formats.document import Finding
from ct2serve.text.notices import Notice
from support.programs import program
from support.text_files import read, translated

AWKWARD = Notice("meaning_changed", 'It says "a -- b" <i> & ]]>\r\nand\x0b ends with \\')
SAID = 'It says "a -- b" <i> & ]]> and  ends with \\'
SHORT = Notice("too_short", "Words may be missing.")
PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Language: de\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

# Warning by Anna: keep it short.
#: app.c:3
#, c-format
msgid "Open the %s door"
msgstr ""

msgid "Close"
msgstr ""

msgid "%d door"
msgid_plural "%d doors"
msgstr[0] ""
msgstr[1] ""
"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" target-language="de" datatype="plaintext"><body>
  <trans-unit id="1">
    <source>Open the <g id="1">door</g></source>
    <note>Warning by Anna: keep it short.</note>
  </trans-unit>
  <trans-unit id="2"><source>Close</source></trans-unit>
  <trans-unit id="3"><source><![CDATA[A <door>]]></source><target/></trans-unit>
</body></file></xliff>
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"
trgLang="de"><file id="f">
  <unit id="1">
    <notes>
      <note>Warning by Anna: keep it short.</note>
    </notes>
    <segment><source>Open the <pc id="1">door</pc></source></segment>
  </unit>
  <unit id="2"><segment><source>Close</source></segment></unit>
  <unit id="3">
    <originalData><data id="d">%s</data></originalData>
    <segment><source>One door <ph id="1" dataRef="d"/>.</source></segment>
    <ignorable><source> </source></ignorable>
    <segment><source>More doors.</source></segment>
  </unit>
</file></xliff>
"""


def prefixed(xml):
    return re.sub(r"<(/?)(?!door)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


FILES = {
    "po": (PO, ".po"),
    "xliff 1": (XLIFF_1, ".xlf"),
    "xliff 2": (XLIFF_2, ".xlf"),
    "xliff 1 with a prefix": (prefixed(XLIFF_1), ".xlf"),
    "xliff 2 with a prefix": (prefixed(XLIFF_2), ".xml"),
}
every_file = pytest.mark.parametrize(("text", "suffix"), FILES.values(), ids=FILES)


def noted(text, suffix, notices=(AWKWARD,), **options):
    """The file with each text as its own translation, and warnings on those that have a door."""
    document, output = read(text, suffix, **options), io.BytesIO()
    warnings = {at: notices for at, unit in enumerate(document.units) if "door" in unit.text}
    findings = {index: Finding(tuple(notices)) for index, notices in warnings.items()}
    document.write_with_findings([unit.content for unit in document.units], output, findings)
    return output.getvalue().decode()


def subjects(text):
    return re.findall(r"Warning by ct2serve \((.*?)\): ", text)


def without_checksums(text):
    return re.sub(r" \[[0-9a-f]{8}\]", "", text)


def test_a_catalogue_has_its_warnings_as_comments_that_gettext_keeps():
    output = noted(PO, ".po", (AWKWARD, SHORT, SHORT), fuzzy=True)
    expected = (
        "# Warning by Anna: keep it short.\n"
        "# Machine translation by ct2serve\n"
        f"# Warning by ct2serve (meaning_changed): {SAID}\n"
        "# Warning by ct2serve (too_short): Words may be missing.\n"
        "#: app.c:3\n"
        "#, fuzzy, c-format\n"
    )
    assert expected in without_checksums(output)
    assert '\n\n# Machine translation by ct2serve\n#, fuzzy\nmsgid "Close"' in output
    forms = [f"{code}, msgstr[{n}]" for n in (0, 1) for code in ("meaning_changed", "too_short")]
    assert subjects(output)[2:] == forms
    same = subprocess.run([program("msgcat"), "-"], input=output, capture_output=True, text=True)
    assert (same.stdout, same.stderr) == (output, "")


@pytest.mark.parametrize("spell", [str, prefixed])
@pytest.mark.parametrize(
    ("text", "children"),
    [
        (XLIFF_1, ["source target note note", "source target", "source target note"]),
        (XLIFF_2, ["notes segment", "segment", "notes originalData segment ignorable segment"]),
    ],
    ids=["1.2", "2.0"],
)
def test_a_note_stands_where_the_schema_allows_one(text, children, spell):
    root = ElementTree.fromstring(noted(spell(text), ".xlf"))
    namespace = root.tag.removesuffix("xliff")
    units = [element for element in root.iter() if element.tag.endswith("unit")]
    assert [" ".join(e.tag.removeprefix(namespace) for e in unit) for unit in units] == children
    ours = [note for note in units[0].iter(f"{namespace}note") if note.attrib]
    assert [without_checksums(note.text) for note in ours] == [
        f"Warning by ct2serve (meaning_changed): {SAID}"
    ]


@every_file
def test_notes_follow_the_line_ends_of_the_file(text, suffix):
    assert noted(text.replace("\n", "\r\n"), suffix) == noted(text, suffix).replace("\n", "\r\n")


@every_file
def test_a_second_run_changes_nothing(text, suffix):
    output = noted(text, suffix)
    assert subjects(output) and "Warning by Anna" in output
    assert noted(output, suffix) == translated(output, suffix) == output


@every_file
@pytest.mark.parametrize("notices", [(SHORT,), ()], ids=["other warning", "no warning"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_new_translation_leaves_no_trace_of_the_old_notes(text, suffix, notices, newline):
    text = text.replace("\n", newline)
    once_flagged, never_flagged = noted(text, suffix), noted(text, suffix, ())
    again = noted(once_flagged, suffix, notices, target="fr")
    assert again == noted(never_flagged, suffix, notices, target="fr")
    assert "meaning_changed" not in again and ("too_short" in again) == bool(notices)


def test_fuzzy_entries_are_translated_again_and_their_notes_do_not_pile_up():
    output = noted(PO, ".po", fuzzy=True)
    assert noted(output, ".po", fuzzy=True) == output


@pytest.mark.parametrize(
    ("name", "old", "new", "left"),
    [
        ("po", 'msgstr[0] "%d door"', 'msgstr[0] "%d Tür"', ["", ", msgstr[1]"]),
        ("po", 'msgstr[1] "%d doors"', 'msgstr[1] ""', ["", ", msgstr[0]"]),
        ("xliff 1", "door</g></target>", "Tür</g></target>", [""]),
        ("xliff 2", "<target>One door", "<target>Eine Tür", ["", ", segment 2"]),
        ("xliff 2", "<target>More doors.</target>", "", ["", ", segment 1"]),
    ],
)
def test_a_note_goes_once_a_person_has_corrected_or_emptied_its_translation(name, old, new, left):
    text, suffix = FILES[name]
    output = translated(noted(text, suffix).replace(old, new), suffix)
    assert subjects(output) == [f"meaning_changed{part}" for part in left]
    assert "Warning by Anna" in output and ("Tür" in output) == ("Tür" in new)


def test_a_note_that_a_person_added_to_is_theirs():
    output = re.sub(r"(\[[0-9a-f]{8}\])", r"\1 Fine. Anna", noted(PO, ".po"))
    assert noted(output, ".po", (), target="fr").count("Fine. Anna") == 3


def test_a_comment_among_stale_notes_stays():
    output = noted(XLIFF_2, ".xlf").replace("</notes>", "<!-- Anna --></notes>")
    again = noted(output, ".xlf", (), target="fr")
    assert again.count("<!-- Anna -->") == 2 and not subjects(again)
    assert all(map(len, ElementTree.fromstring(again).findall(".//{*}notes")))
