"""Updating Android's resources, .resx, Java's properties and Apple's .strings."""

import subprocess

import pytest

from support.programs import program
from support.updating import Project

XLIFF = ' xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"'
# For each format: what begins a file, an entry with its comment, and what ends the file.
SHAPES = {
    ".xml": (
        "<resources>\n  <!-- A licence -->\n\n",
        '  <!-- On {0} -->\n  <string name="{0}">{1}</string>\n',
        "</resources>\n",
    ),
    ".resx": (
        '<root>\n  <resheader name="version"><value>2.0</value></resheader>\n',
        '  <data name="{0}">\n    <value>{1}</value>\n    <comment>On {0}</comment>\n  </data>\n',
        "</root>\n",
    ),
    ".properties": ("# A licence\n\n", "# On {0}\n{0} = {1}\n", ""),
    ".strings": ("/* A licence */\n\n", '/* On {0} */\n"{0}" = "{1}"; // A tail\n', ""),
}


def file(suffix, **values):
    start, entry, end = SHAPES[suffix]
    return start + "".join(entry.format(*each) for each in values.items()) + end


def resources(*lines, attributes=""):
    return f"<resources{attributes}>\n" + "".join(f"    {x}\n" for x in lines) + "</resources>\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("suffix", SHAPES)
def test_only_what_has_changed_is_written(tmp_path, suffix, newline):
    project = Project(tmp_path, suffix)
    project.update(file(suffix, a="One cat", b="Two dogs", c="Three hens", d="Four owls"))
    project.correct("TWO DOGS", "Zwei Hunde")
    project.text = project.text.replace("\n", newline)
    run = project.update(file(suffix, z="No bees", b="Two big dogs", c="Some hens", e="Five rats"))
    expected = file(suffix, z="NO BEES", b="Zwei Hunde", c="SOME HENS", e="FIVE RATS")
    assert project.text == expected.replace("\n", newline)
    assert run.asked == ["No bees", "Some hens", "Five rats"]
    assert run.warnings == [("needs_review", "key b")]
    assert not project.update().is_written


@pytest.mark.parametrize("suffix", SHAPES)
def test_a_translation_without_entries_is_filled(tmp_path, suffix):
    project = Project(tmp_path, suffix)
    project.text = file(suffix)
    project.update(file(suffix, a="One cat"))
    assert project.text.split() == file(suffix, a="ONE CAT").split()


@pytest.mark.parametrize(
    ("suffix", "source", "before", "after"),
    [
        (".properties", "a=One cat\n", "a\n", "a=ONE CAT\n"),
        (".properties", "a=One \\\n  cat\n", "a   : \n", "a   : ONE CAT\n"),
        (".properties", "a=One cat\nb=Café\n", "a=Kätzchen", "a=Kätzchen\nb=CAF\\u00c9"),
        (".strings", '"One cat";\n', '"One cat" /* Ann */="";', '"One cat" /* Ann */="ONE CAT";'),
        (".strings", 'a = "x";\n"One cat";\n', 'a = "y";\n', 'a = "y";\n"One cat" = "ONE CAT";\n'),
        (
            ".xml",
            resources('<string name="a">One cat</string>'),
            resources('<string name="a" msgid="7"/>'),
            resources('<string name="a" msgid="7">ONE CAT</string>'),
        ),
        (
            ".xml",
            resources('<string name="a">One cat</string>'),
            "<resources/>\n",
            resources('<string name="a">ONE CAT</string>'),
        ),
        (
            ".resx",
            '<root><data name="a"><value>One cat</value></data></root>',
            '<root><data name="a"><value/><comment>Ann</comment></data></root>',
            '<root><data name="a"><value>ONE CAT</value><comment>Ann</comment></data></root>',
        ),
        (
            ".resx",
            '<root><data name="a.Size" type="Size"><value>1, 2</value></data>'
            '<data name="a.Text"><value>One cat</value></data></root>',
            "<root></root>",
            '<root>\n    <data name="a.Text"><value>ONE CAT</value></data></root>',
        ),
    ],
)
def test_a_missing_value_is_written_in_the_translations_way(
    tmp_path, suffix, source, before, after
):
    project = Project(tmp_path, suffix)
    project.text = before
    project.update(source)
    assert project.text == after


@pytest.mark.parametrize("suffix", [".properties", ".strings"])
def test_a_key_that_the_source_repeats_does_not_override_a_translation(tmp_path, suffix):
    project = Project(tmp_path, suffix)
    project.text = file(suffix, a="Eine Katze")
    assert not project.update(file(suffix, a="One dog") + file(suffix, a="One cat")).is_written


def test_aapt2_compiles_new_strings_plurals_and_items(tmp_path):
    (folder := tmp_path / "values").mkdir()
    project = Project(folder, ".xml", "pl")
    project.text = resources(
        '<plurals name="a"><item quantity="one">%d plik</item></plurals>',
        '<string-array name="a"/>',
    )
    source = resources(
        '<string name="key" translatable="false">Green apple</string>',
        '<string name="a">Hello <xliff:g id="name">%s</xliff:g></string>',
        '<plurals name="a"><item quantity="one">%d file</item>'
        '<item quantity="other">%d files</item></plurals>',
        '<string-array name="a"><item>Small box</item></string-array>',
        attributes=XLIFF,
    )
    project.update(source)
    assert project.text.startswith(f'<resources{XLIFF}>\n    <string name="a">HELLO <xliff:g')
    assert '%d plik</item><item quantity="few">%d FILES</item>' in project.text
    assert "<item>SMALL BOX</item>" in project.text
    assert "apple" not in project.text.lower()
    subprocess.run([program("aapt2"), "compile", "-o", tmp_path, project.output], check=True)
    assert not project.check().changes
