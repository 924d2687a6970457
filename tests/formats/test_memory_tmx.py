"""Reading TMX, and what all memory files have in common."""

import tempfile
import tracemalloc

import pytest

from ct2serve.formats.memories import limits, read_memory
from ct2serve.formats.memories import tmx as tmx_module
from ct2serve.text.unit import Code, Pair, Role, spelled
from support.memory_samples import entries_of, po, refusal, saved, tmx, tu
from support.text_files import sketch

DOOR = tu("Open the door.", "Öffne die Tür 🚪.")
DOOR_ENTRY = {"en": "Open the door.", "de": "Öffne die Tür 🚪."}


@pytest.fixture
def file(tmp_path):
    return lambda content, name="memory.tmx": saved(tmp_path, name, content)


@pytest.mark.parametrize(
    ("encoding", "mark", "declared"),
    [
        ("utf-8", "", "UTF-8"),
        ("utf-8", "\ufeff", "UTF-8"),
        ("utf-16-le", "\ufeff", "UTF-16"),
        ("utf-16-be", "\ufeff", "UTF-16"),
        ("utf-16-le", "", "UTF-16LE"),
        ("utf-16-be", "", "UTF-16BE"),
        ("utf-16-le", "\ufeff", "UTF-8"),  # an editor saved it anew
        ("utf-8", "\ufeff", "UTF-16"),
        ("cp1252", "", "windows-1252"),
    ],
)
def test_each_encoding_gives_the_same_memory(file, encoding, mark, declared):
    text = mark + tmx(DOOR, prolog=f'<?xml version="1.0" encoding="{declared}"?>')
    path = file(text.replace("\n", "\r\n").encode(encoding, "xmlcharrefreplace"), "MEMORY.TMX")
    assert entries_of(path) == [DOOR_ENTRY]
    assert read_memory([path]) == read_memory([file(tmx(DOOR), "clean.tmx")])


def test_an_entry_has_each_language_that_has_text(file):
    unit = (
        '<tu><note>Not this</note><tuv lang="EN-US"><prop type="a">Nor this</prop><seg>Yes</seg>'
        '</tuv><tuv lang="fr_CA"><seg><![CDATA[<Oui>]]><!-- - --> &amp;</seg></tuv><tuv lang="it"/>'
        '<tuv lang="es"><seg> <ph>%s</ph></seg></tuv><tuv xml:lang="de"><seg>Ja</seg></tuv></tu>'
    )
    found = entries_of(file(tmx(unit, tu("Only a source", ""), "<tu/>")))
    assert found == [{"EN-US": "Yes", "fr_CA": "<Oui> &", "de": "Ja"}]


@pytest.mark.parametrize(
    "text",
    [
        tmx(DOOR).replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"'),
        '<t:tmx xmlns:t="urn:t"><t:body>'
        + DOOR.replace("<", "<t:").replace("<t:/", "</t:")
        + "</t:body></t:tmx>",
        tmx(DOOR, prolog='<!DOCTYPE tmx PUBLIC "-//LISA//DTD TMX//EN" "tmx14.dtd">'),
        tmx(DOOR.replace("door", "&it;"), prolog='<!DOCTYPE tmx [<!ENTITY it "door">]>'),
    ],
    ids=["namespace", "prefix", "doctype", "own entity"],
)
def test_namespaces_and_a_doctype_change_nothing(file, text):
    assert entries_of(file(text)) == [DOOR_ENTRY]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE tmx SYSTEM "{dtd}">',
        '<!DOCTYPE tmx [<!ENTITY it SYSTEM "{text}">]>',
        '<!DOCTYPE tmx [<!ENTITY % more SYSTEM "{dtd}"> %more;]>',
    ],
)
def test_no_other_file_is_read_for_an_entity(file, doctype):
    others = {"dtd": file('<!ENTITY it "door">', "a.dtd"), "text": file("door", "a.txt")}
    message = refusal(file(tmx(tu("Open the &it;", "Auf"), prolog=doctype.format(**others))))
    assert "Line 3 of the TMX file uses the entity" in message


def test_tags_keep_their_native_spelling(file):
    link = '<bpt i="1" x="1">&lt;a title="<sub>Help</sub>"&gt;</bpt>this<ept i="1">&lt;/a&gt;</ept>'
    text = f'<it pos="begin">&lt;i&gt;</it>See {link}<ph>%s</ph> <hi>now</hi><ut>{{\\b}}</ut>'
    (entry,) = entries_of(file(tmx(tu(text, text))))
    assert entry["de"] == entry["en"]
    assert entry["en"] == (
        Code(Role.ORDERED, "<i>", 0),
        "See ",
        Pair("this", '<a title="Help">', "</a>", 1),
        Code(Role.WORD, "%s", 2),
        " ",
        Pair("now", "", "", 3),
        Code(Role.WORD, "{\\b}", 4),
    )


def pair(words, i, x="", tag=""):
    opening, closing = (f"&lt;{slash}{tag}&gt;" * bool(tag) for slash in ("", "/"))
    name = f' x="{x}"' * bool(x)
    return f'<bpt i="{i}"{name}>{opening}</bpt>{words}<ept i="{i}">{closing}</ept>'


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (pair("a", 1, 1) + pair("b", 2, 2), pair("B", 1, 2) + pair("A", 2, 1), "[1 B][A]"),
        (
            pair("a", 1, tag="b") + pair("b", 2, tag="i"),
            pair("B", 1, tag="i") + pair("A", 2, tag="b"),
            "[1 B][A]",
        ),
        (pair("a", 1) + pair("b", 2), pair("B", 2) + pair("A", 1), "[1 B][A]"),
        (pair("a", 1, tag="a href=en"), pair("A", 1, tag="a href=de"), "[A]"),
        (pair("a", 1, 1), pair("A", 1, 1) + pair("new", 2), "[A][1 new]"),
        ('<hi x="1">a<hi x="2">b</hi></hi>', '<hi x="2">B<hi x="1">A</hi></hi>', "[1 B[A]]"),
        ("a<ph>{0}</ph><ph>{1}</ph>", "<ph>{1}</ph>A<ph>{0}</ph>", "{1 word}A{word}"),
        ("a<ph>%s</ph><ph>%s</ph>", "<ph>%s</ph>A<ph>%s</ph>", "{word}A{1 word}"),
        ("a<ph>{0}</ph>", "A<ph>{9}</ph>", "A{1 word}"),
        ('a<ph x="1"/><ph x="2"/>', '<ph x="2"/>A<ph x="1"/>', "{1 word}A{word}"),
    ],
    ids=[
        *("by x", "by spelling", "by i", "a changed address", "added formatting", "hi"),
        *("placeholders", "equal placeholders", "another placeholder", "empty placeholders"),
    ],
)
def test_the_same_tag_has_the_same_index_in_each_language(file, source, target, expected):
    (entry,) = entries_of(file(tmx(tu(source, target))))
    assert sketch(entry["de"]) == expected


def test_of_two_pairs_that_overlap_one_becomes_codes(file):
    text = '<bpt i="1">(</bpt>a<bpt i="2">[</bpt>b<ept i="1">)</ept>c<ept i="2">]</ept>'
    (entry,) = entries_of(file(tmx(tu(text, text))))
    assert sketch(entry["de"]) == "[a{1 ordered}b]c{2 ordered}"
    assert spelled(entry["de"]) == "(a[b)c]"


def test_formatting_of_any_depth_is_read(file):
    text = '<bpt i="1">(</bpt>' * 3000 + "a" + '<ept i="1">)</ept>' * 3000
    (entry,) = entries_of(file(tmx(tu(text, text))))
    assert spelled(entry["de"]) == "(" * 3000 + "a" + ")" * 3000


@pytest.mark.parametrize("spooled_bytes", [1, 10**6], ids=["on disk", "in memory"])
def test_the_entry_that_was_changed_last_wins(file, monkeypatch, spooled_bytes):
    monkeypatch.setattr(tmx_module, "_SPOOLED_BYTES", spooled_bytes)
    units = [
        tu("Save", "7").replace('"de"', '"de" changedate="20240101T000001Z"'),
        tu("Save", "5", 'changedate="20240101T000000Z" creationdate="20300101T000000Z"'),
        tu("Save", "6", 'creationdate="20240101T000000Z"'),
        tu("Save", "4", 'changedate="2024-01-01T01:00:00+02:00"'),
        tu("Save", "2"),
        tu("Save", "3", 'changedate="yesterday"'),
        tu("Save", "1", 'changedate="20250101T000000Z"', '<prop type="file">menu.txt</prop>'),
    ]
    assert [entry["de"] for entry in entries_of(file(tmx(*units)))] == list("1234567")


def test_a_later_file_wins_whatever_the_dates(file):
    first = file(tmx(tu("Save", "Sichern", 'changedate="20300101T000000Z"')))
    second = file(po('msgid "Save"\nmsgstr "Speichern"'), "de.PO")
    assert [entry["de"] for entry in entries_of(first, second)] == ["Sichern", "Speichern"]


def test_a_file_is_not_held_in_memory(file):
    notes = f"<note>{'words ' * 3000}</note>"
    path = file(tmx(*(tu(f"a{n}", f"b{n}", inside=notes) for n in range(1000))))
    read_memory([file(tmx(DOOR), "imports.tmx")])
    tracemalloc.start()
    try:
        assert read_memory([path]).entries == 1000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


BAD = {
    "empty": ("", "It is empty."),
    "no entry": (tmx(), "no usable entry"),
    "one language": (tmx(tu("a", " ")), "no usable entry"),
    "a game's map": ("\n<map/>", "Line 2 of the TMX file begins the element 'map'. Expected tmx"),
    "no XML": ("a\tb", "Line 1 of the TMX file is not well-formed"),
    "cut short": (tmx(DOOR, DOOR)[:-30], "Line 4 of the TMX file ends it inside an element"),
    "bare ampersand": (tmx(DOOR, tu("R & D", "a")), "Line 4 of the TMX file is not well-formed"),
    "wrong bytes": (tmx(tu("a", "Tür")).encode("cp1252"), "wrongly declared encoding"),
    "unknown encoding": (
        tmx(DOOR).replace("UTF-8", "UTF-9"),
        "Save the file as UTF-8",
    ),
    "no language": (
        tmx(DOOR, DOOR.replace(' xml:lang="de"', "")),
        "Line 4 of the TMX file begins an entry in which a tuv names no language",
    ),
    "a language's name": (
        tmx(DOOR.replace('"de"', '"German"')),
        "Line 3 of the TMX file names the language 'German'",
    ),
    "two seg": (tmx(tu("a</seg><seg>b", "c")), "several seg"),
    "entity of entities": (
        tmx(DOOR, prolog='<!DOCTYPE tmx [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>'),
        "Line 1 of the TMX file declares the entity 'b'",
    ),
    "long text": (
        tmx(DOOR, tu("a", "b" * (limits.MAX_CHARACTERS + 1))),
        "Line 4 of the TMX file begins an entry with a text of 100,001 characters",
    ),
    "long tag": (tmx(tu("a", f"b<ph>{'c' * limits.MAX_CHARACTERS}</ph>")), "100,001 characters"),
    "deep entry": (tmx(tu("<hi>" * 200, "")), "Line 3 of the TMX file is nested more than 100"),
    "deep body": (tmx("<a>" * 200), "Line 3 of the TMX file is nested more than 100"),
    "too many languages": (
        tmx(*(DOOR.replace('"de"', f'"de-x-{n}"') for n in range(limits.MAX_LANGUAGES))),
        "Line 1001 of the TMX file names one language too many",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(file, name):
    content, expected = BAD[name]
    assert expected in refusal(file(tmx(DOOR), "good.tmx"), file(content))


@pytest.mark.parametrize("start", ["<tu><note>", "<!--", '<tu tuid="'])
def test_something_that_never_ends_is_refused_at_a_limit(file, start):
    message = refusal(file(tmx(DOOR, start + "a" * 2 * limits.MAX_ENTRY_BYTES)))
    assert "more than 8,000,000 bytes" in message


def test_a_wrong_name_is_found_before_any_file_is_read(file, tmp_path):
    broken = file("<")
    assert "No such file" in refusal(broken, tmp_path / "missing.tmx")
    assert "folder" in refusal(broken, tmp_path)
    assert "Expected one of .tmx, .xlf, .xliff, .po." in refusal(broken, file("a", "a.csv"))
    assert "Unpack it" in refusal(broken, file("a", "a.tmx.gz"))


def test_the_size_is_checked_before_any_file_is_read(file):
    def sparse(name, size):
        with (path := file("", name)).open("wb") as opened:
            opened.truncate(size)
        return path

    assert "the limit is 4,000,000,000" in refusal(sparse("a.tmx", limits.MAX_BYTES + 1))
    assert "the limit is 64,000,000" in refusal(sparse("a.po", limits.MAX_PO_BYTES + 1))
    assert "With the files before it" in refusal(sparse("a.xlf", limits.MAX_BYTES), file("<"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_too_many_entries_are_refused_before_they_are_parsed(file, monkeypatch, encoding):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 3)
    monkeypatch.setattr(tmx_module, "_BLOCK", 16)  # some end tags are in two blocks
    assert len(entries_of(file(("\ufeff" + tmx(*[DOOR] * 3)).encode(encoding)))) == 3
    past = file(("\ufeff" + tmx("&", *[DOOR] * 4)).encode(encoding))
    assert "It has 4 entries. The limit for a memory is 3." in refusal(past)


def test_the_limit_on_entries_is_for_all_files_together(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTRIES", 3)
    second = file(po('msgid "a"\nmsgstr "b"', 'msgid "c"\nmsgstr "d"'), "de.po")
    assert "Line 8 of the PO file begins one entry too many" in refusal(
        file(tmx(DOOR, DOOR)), second
    )


def test_a_temporary_folder_that_fails_is_named_as_the_cause(file, monkeypatch, tmp_path):
    monkeypatch.setattr(tmx_module, "_SPOOLED_BYTES", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert "Set TMPDIR" in refusal(file(tmx(DOOR)))
