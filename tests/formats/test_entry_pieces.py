"""gettext, XLIFF, Android, .resx, properties and .strings files as trees of pieces."""

import contextlib
import random

import pytest

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.pieces import android, apple_strings, po, properties, resx, xliff
from ct2serve.text.pieces import leaves, written

PO = r"""# The header's comment
msgid ""
msgstr "Language: de\n"

# Ask Ann.
#: a.py:1
#, fuzzy
msgid "Open"
msgstr "Öffnen" # a verb

#~ msgid "Gone"
#~ msgstr "Weg"

msgctxt "state"
msgid "Open"
msgid_plural "Opens"
msgstr[0] ""
msgstr[1] ""
"""
ANDROID = """<?xml version="1.0"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
  <!-- A comment -->
  <string name="a">It\\'s <b>new</b></string> <!-- a tail -->
  <string name="a" product="tablet"/>
  <skip/>
  <string name="id" translatable="false">x</string>
  <string name="same">@string/a</string>
  <plurals name="a"><item quantity="one">One</item><item quantity="other">Some</item></plurals>
  <string-array name="a">
    <item>Small</item>
  </string-array>
  <color name="a">#fff</color>
</resources>
"""
RESX = """<root>
  <resheader name="version"><value>2.0</value></resheader>
  <data name="a" xml:space="preserve">
    <value>Fish &amp; chips</value>
    <comment>A dish</comment>
  </data>
  <assembly alias="System.Drawing" name="System.Drawing"/>
  <data name="b.Size" type="System.Drawing.Size"><value>1, 2</value></data>
  <data name="&gt;&gt;b.Name"><value>b</value></data>
  <data name="c">Bare</data>
</root>"""
XLIFF_1 = """<xliff version="1.2">
  <file original="app" source-language="en" target-language="de">
    <header><note>About</note></header>
    <body>
      <trans-unit id="a" approved="yes">
        <source>Open</source>
        <target state="final">Öffnen</target>
      </trans-unit>
      <group id="a"><trans-unit id="b"><source>Shut</source></trans-unit></group>
    </body>
  </file>
</xliff>
"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de">
<file id="f"><notes><note>A</note></notes>
<unit id="a"><segment state="reviewed"><source>One.</source><target>Eins.</target></segment>
<ignorable><source> </source></ignorable><segment><source>Two.</source></segment></unit>
</file></xliff>"""
PROPERTIES = "# A licence\n\n# About a\na = one \\\n    two\n  b\\ c:\\u00e4\nbare\na=again\n"
STRINGS = '/* A licence */\n\n/* About a */\n"a" = "one"; // a tail\n"Two"; b = "\\U00e4";\n'
SAMPLES = {
    "po": (po, PO),
    "android": (android, ANDROID),
    "resx": (resx, RESX),
    "xliff1": (xliff, XLIFF_1),
    "xliff2": (xliff, XLIFF_2),
    "properties": (properties, PROPERTIES),
    "strings": (apple_strings, STRINGS),
}


def only(module, text):
    (leaf,) = leaves(module.cut(text))
    return leaf


def string(value):
    return f'<resources><string name="a">{value}</string></resources>'


def unit(inner, attributes=""):
    return (
        '<xliff version="1.2"><file original="a" target-language="de"><body>'
        f'<trans-unit id="a"{attributes}>{inner}</trans-unit></body></file></xliff>'
    )


def target(inner, attributes=""):
    return unit(f"<source>Open</source><target{attributes}>{inner}</target>")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("name", SAMPLES)
def test_any_text_is_refused_or_joins_to_itself(name, newline):
    module, sample = SAMPLES[name]
    sample, chance, accepted = sample.replace("\n", newline), random.Random(1), 0
    for _ in range(300):
        start, other = chance.randrange(len(sample)), chance.randrange(len(sample))
        added = chance.choice(["", " ", newline, sample[other : other + chance.randrange(30)]])
        text = sample[:start] + added + sample[start + chance.choice([0, 0, 1, 20]) :]
        with contextlib.suppress(BadRequest):
            assert written(module.cut(text)) == text
            accepted += 1
    assert accepted > 30


@pytest.mark.parametrize("text", ["", "\n"], ids=["empty", "blank"])
@pytest.mark.parametrize("name", SAMPLES)
def test_an_empty_file_is_an_empty_group(name, text):
    root = SAMPLES[name][0].cut(text)
    assert (root.group.pieces, written(root)) == ((), text)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("po", {"Open": "Öffnen", "Open [context: state]": ""}),
        ("xliff1", {"a": "Öffnen", "b": ""}),
        ("xliff2", {"a": "Eins."}),
        ("properties", {"a#2": "one two", "b c": "ä", "bare": "", "a": "again"}),
        ("strings", {"a": "one", "Two": "Two", "b": "ä"}),
    ],
)
def test_the_keys_and_texts_that_a_state_file_holds(name, expected):
    module, sample = SAMPLES[name]
    assert {leaf.key: leaf.text for leaf in leaves(module.cut(sample))} == expected


def test_android_keys_tell_types_and_products_apart():
    assert {each.key: each.is_optional for each in android.cut(ANDROID).children} == {
        "a": False,
        "a (tablet)": False,
        "id": True,
        "same": True,
        "plurals/a": False,
        "array/a": False,
        "color/a": True,
    }


def test_only_the_strings_of_a_resx_file_are_needed():
    needed = {each.key: each.text for each in resx.cut(RESX).children if not each.is_optional}
    assert needed == {"a": "Fish &amp; chips", "c": "Bare"}


@pytest.mark.parametrize(
    ("module", "one", "same", "other"),
    [
        (po, 'msgid "a" msgstr "b c"', 'msgid "a"\nmsgstr ""\n"b "\n"c"', 'msgid "a" msgstr "bc"'),
        (properties, "a=ä b", "a : \\u00E4 \\\n  b", "a=ä b "),
        (apple_strings, 'a = "ä";', '"a"="\\U00e4" ;', 'a = "Ä";'),
        (android, string(r"It\'s so"), string('\n  "It&apos;s"\n  so\n'), string("Its so")),
        (android, string('<a href="x">a</a>'), string("<a href='x' >a</a>"), string("<a>a</a>")),
        (android, string("&lt;b>a&lt;/b>"), string("<![CDATA[<b>a</b>]]>"), string("<b>a</b>")),
        (android, string(r"\@a/b"), string('"@a/b"'), string("@a/b")),
        (xliff, target('a <x id="1"/>'), target("\n  a\n  <x id='1'></x>\n "), target("a")),
    ],
)
def test_a_text_changes_with_what_it_says_and_not_with_its_spelling(module, one, same, other):
    assert only(module, one).text == only(module, same).text != only(module, other).text


@pytest.mark.parametrize(
    ("module", "text", "is_missing"),
    [
        (po, 'msgid "th" msgstr " "', False),
        (po, 'msgid "a" msgid_plural "b" msgstr[0] "" msgstr[1] "c"', False),
        (apple_strings, 'a = " ";', False),
        (android, string('" "'), False),
        (android, string("\n"), True),
        (xliff, target("Open", ' state="new"'), True),
        (xliff, target("Open"), False),
        (xliff, target("", ' state="final"'), False),
    ],
)
def test_which_translations_count_as_missing(module, text, is_missing):
    assert (not only(module, text).text.strip()) == is_missing


@pytest.mark.parametrize(
    ("attributes", "is_doubted"),
    [
        (' state="translated"', False),
        (' state="needs-review-translation"', True),
        (' state="needs-review-translation" state-qualifier="mt-suggestion"', False),
    ],
)
def test_a_state_that_asks_for_review_is_a_doubt_unless_a_machine_set_it(attributes, is_doubted):
    assert only(xliff, target("Auf", attributes)).is_doubted == is_doubted


def test_a_plural_that_became_a_singular_keeps_its_other_forms_as_comments():
    old = only(po, 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"')
    assert po.carry(old, only(po, 'msgid "file"\nmsgstr "file"')).body.splitlines() == [
        '# msgstr[1] "Dateien"',
        "#, fuzzy",
        '#| msgid "file"',
        '#| msgid_plural "files"',
        'msgid "file"',
        'msgstr "Datei"',
    ]


def test_an_entry_that_is_carried_twice_names_the_source_that_was_translated():
    entry = only(po, 'msgid "One"\nmsgstr "Eins"')
    for source in ("One!", "One!!"):
        entry = po.carry(entry, only(po, f'msgid "{source}"\nmsgstr ""'))
    assert entry.body == '#, fuzzy\n#| msgid "One"\nmsgid "One!!"\nmsgstr "Eins"'


def test_a_unit_that_is_split_otherwise_carries_all_its_words():
    old = XLIFF_2.replace("Two.</source>", "Two.</source><target>Zwei.</target>")
    new = XLIFF_2.replace("<ignorable><source> </source></ignorable>", "")
    carried = xliff.carry(only(xliff, old), only(xliff, new))
    assert "<source>One.</source><target>Eins. Zwei.</target>" in carried.body
    assert "<source>Two.</source><target></target>" in carried.body
    assert carried.body.count('state="initial"') == 2
