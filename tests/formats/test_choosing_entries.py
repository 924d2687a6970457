"""`--field` and `--skip` in Android's resources, gettext and XLIFF."""

import pytest

from ct2serve.formats.document import RecordOptions
from support.text_files import read, translated

ANDROID = """<resources>
  <string name="door">Door</string>
  <string-array name="modes"><item>Fast</item><item>Slow</item></string-array>
</resources>"""
PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\\n"

msgctxt "menu"
msgid "Open"
msgstr ""

msgid "Door. Wall"
msgstr ""
"""
XLIFF_1 = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
  <trans-unit id="1" resname="door"><source>Door</source></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">
  <unit id="1" name="door"><segment><source>Door</source></segment></unit>
</file></xliff>"""


def skipping(*patterns):
    return {"records": RecordOptions(skip=patterns)}


@pytest.mark.parametrize(
    ("text", "suffix", "pattern", "left"),
    [
        (ANDROID, ".xml", "modes", ["Door"]),
        (ANDROID, ".xml", "modes.1", ["Door", "Fast"]),
        (ANDROID, ".xml", "d*", ["Fast", "Slow"]),
        (PO, ".po", "menu", ["Door. Wall"]),
        (PO, ".po", "Open", ["Door. Wall"]),
        (PO, ".po", "menu.Open", ["Door. Wall"]),
        (PO, ".po", "Door. Wall", ["Open"]),
    ],
)
def test_an_entry_is_skipped_by_any_of_its_names(text, suffix, pattern, left):
    assert [unit.text for unit in read(text, suffix, **skipping(pattern)).units] == left


@pytest.mark.parametrize(
    ("text", "suffix", "pattern"),
    [(PO, ".po", "*"), *((text, ".xlf", p) for text in (XLIFF_1, XLIFF_2) for p in ("1", "door"))],
)
def test_a_skipped_entry_gets_no_target_and_no_mark(text, suffix, pattern):
    assert translated(text, suffix, **skipping(pattern)) == text


def test_a_skipped_entry_keeps_no_translation_into_another_language():
    french = PO.replace("de\\n", "fr\\n").replace('"Open"\nmsgstr ""', '"Open"\nmsgstr "Ouvrir"')
    assert '"Open"\nmsgstr ""' in translated(french, ".po", **skipping("menu"))
    for text in (XLIFF_1, XLIFF_2):
        french = text.replace('"de"', '"fr"').replace("</source>", "</source><target>La</target>")
        assert translated(french, ".xlf", **skipping("door")) == text


def test_a_skipped_entry_keeps_its_text_in_the_source_language():
    english = PO.replace("de\\n", "en\\n").replace('"Open"\nmsgstr ""', '"Open"\nmsgstr "Open it"')
    assert '"Open"\nmsgstr "Open it"' in translated(english, ".po", **skipping("menu"))
