"""Updates of JSON, YAML and string catalogues that people and their tools have rewritten."""

import json

import pytest
import yaml

from ct2serve.bundle.errors import BadRequest
from support.updating import Project


def assert_settled(project):
    text, run = project.text, project.update()
    assert (run.asked, run.is_written, project.text) == ([], False, text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_json_keeps_its_own_order_indentation_and_comments(tmp_path, newline):
    project = Project(tmp_path, ".json")
    project.update('{\n  "b": "Save it",\n  "a": "Open it",\n  "gone": "Close it",\n  "n": 1\n}\n')
    project.text = (
        '{\n\t"a": "OPEN IT", // Checked\n\t"b": "Sichern",\n\t"gone": "CLOSE IT",\n\t"n": 1,\n}\n'
    ).replace("\n", newline)
    run = project.update(
        '{\n  "b": "Save it",\n  "a": "Open all",\n  "n": 2,\n'
        '  // The menu\n  "menu": {\n    "x": "Cut it"\n  }\n}\n'
    )
    assert run.asked == ["Open all", "Cut it"]
    assert project.text == (
        '{\n\t"a": "OPEN ALL", // Checked\n\t"b": "Sichern",\n\t"n": 2,\n'
        '\t// The menu\n\t"menu": {\n\t\t"x": "CUT IT"\n\t},\n}\n'
    ).replace("\n", newline)
    assert_settled(project)


@pytest.mark.parametrize("empty", ["{}", '{"a": null}', '{"a": {}}', '{"a": {"b": ""}}'])
def test_json_with_nothing_translated_is_filled(tmp_path, empty):
    project = Project(tmp_path, ".json")
    project.text = empty
    project.update('{\n  "a": {\n    "b": "Save it"\n  }\n}\n')
    assert json.loads(project.text) == {"a": {"b": "SAVE IT"}}


def test_an_arb_files_notes_follow_its_source(tmp_path):
    project = Project(tmp_path, ".arb")
    source = '{"@@locale": "en", "a": "Save it", "@a": {"description": "A button"}}'
    project.update(source)
    project.correct("SAVE IT", "Sichern")
    assert project.update(source.replace("A button", "A link")).asked == []
    assert project.text == '{"@@locale": "de", "a": "Sichern", "@a": {"description": "A link"}}'


def test_an_arb_translation_without_notes_gains_none(tmp_path):
    project = Project(tmp_path, ".arb")
    project.text = '{"@@locale": "de", "a": "Sichern"}'
    run = project.update('{"@@locale": "en", "a": "Save it", "@a": {"description": "A button"}}')
    assert (run.changes, run.is_written) == ([], False)


PLACES = {
    "none": "a:\nz: Ende\n",
    "comment": "a:   # Checked\nz: Ende\n",
    "null": "a: ~\n\nz: Ende\n",
    "next-line": "a:\n  ''\nz: Ende\n",
    "block": "a: | # Checked\nz: Ende\n",
    "flow": "{a: '', z: Ende}\n",
    "indented": "    a: ''\n    z: Ende\n",
}
VALUES = {
    "plain": "One, two",
    "quoted": "'One: two'",
    "wrapped": "One\n  two",
    "literal": "|\n  One\n\n    two",
    "folded": ">-\n  One\n  two",
    "indicator": "|2\n   One\n  two",
    "anchor": "&name |\n  One two",
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("value", VALUES)
def test_any_yaml_value_fits_any_place(tmp_path, place, value):
    project, source = Project(tmp_path, ".yml"), f"a: {VALUES[value]}\nz: The end\n"
    project.text = PLACES[place]
    project.update(source)
    assert yaml.safe_load(project.text) == {"a": yaml.safe_load(source)["a"].upper(), "z": "Ende"}
    assert project.text.count("# Checked") == PLACES[place].count("# Checked")
    assert_settled(project)


@pytest.mark.parametrize(
    ("sources", "old", "new"),
    [
        (("a: [Red]", "a: [Red, Dark blue]"), "a:\n- Rot\n", "a:\n- Rot\n- DARK BLUE\n"),
        (("a:\n- Red", "a:\n- Red\n- Blue, dark"), "a: [Rot]\n", 'a: [Rot, "BLUE, DARK"]\n'),
        (("a: {x: Red}", "a: {w: Blue, x: Red}"), "a:\n  x: Rot\n", "a:\n  w: BLUE\n  x: Rot\n"),
        (("a:\n x: Red", "a:\n x: Red\n z: Blue"), "a: {x: Rot}\n", "a: {x: Rot, z: BLUE}\n"),
        (("a: Red", "a: Red\nb:\n- c: Blue\n- Tan"), "{a: Rot}", "{a: Rot, b: [{c: BLUE}, TAN]}"),
        (("- Red\n- Blue",) * 2, "- Rot\n-\n", "- Rot\n- BLUE\n"),
        (("- x: Red", "- w: Blue\n  x: Red"), "-   x: Rot\n", "-   w: BLUE\n    x: Rot\n"),
        (("a: Red", "a: Red\nb: Blue"), "a: |\n  Rot", "a: |\n  Rot\nb: BLUE"),
        (
            ("a:\n  x: Red", "a:\n  x: Red\n  # Two lines\n  z: |\n    Blue\n    Green\n"),
            "# Ours\n\na:\n    x: Rot\n",
            "# Ours\n\na:\n    x: Rot\n    # Two lines\n    z: |\n      BLUE\n      GREEN\n",
        ),
        (
            ("a: Red\n---\nb: Blue\n", "a: Red\n---\nc: Green\n---\nb: Blue\n"),
            "a: Rot\n---\nb: Blau\n",
            "a: Rot\n---\nc: GREEN\n---\nb: Blau\n",
        ),
    ],
    ids=["dash", "brackets", "lines", "braces", "nested", "bare", "first", "end", "deep", "docs"],
)
def test_a_new_piece_of_yaml_takes_the_translations_style(tmp_path, sources, old, new):
    project = Project(tmp_path, ".yml")
    project.text = old
    for source in sources:
        project.update(source)
    assert project.text == new
    assert_settled(project)


@pytest.mark.parametrize("empty", ["de:\n", "---\nde: {}\n", "{}\n", "# Ours\n---\n", "# Ours\n"])
def test_yaml_with_nothing_translated_is_filled(tmp_path, empty):
    project = Project(tmp_path, ".yml")
    project.text = empty
    project.update("en:\n  a: Save it\n")
    assert yaml.safe_load(project.text) == {"de": {"a": "SAVE IT"}}
    assert project.text.count("# Ours") == empty.count("# Ours")


def test_a_rails_translation_keeps_its_root_and_gains_its_plural_forms(tmp_path):
    project = Project(tmp_path, ".yml", target="pl")
    project.text = "pl-PL:\n  a: Zapisz\n  delimiter: ' '\n"
    project.update(
        "en:\n  a: Save it\n  delimiter: ','\n"
        "  files:\n    one: '%{count} file'\n    other: '%{count} files'\n"
    )
    ((root, messages),) = yaml.safe_load(project.text).items()
    assert (root, messages["a"], messages["delimiter"]) == ("pl-PL", "Zapisz", " ")
    assert list(messages["files"]) == ["one", "few", "many", "other"]


def test_an_anchor_and_its_alias_follow_the_source(tmp_path):
    project = Project(tmp_path, ".yml")
    project.update("a: Save it\n")
    project.update("a: &save Save it\nb: *save\n")
    assert project.text == "a: &save SAVE IT\nb: *save\n"


def test_an_alias_is_not_added_to_a_translation_that_lacks_its_anchor(tmp_path):
    project = Project(tmp_path, ".yml")
    project.text = "a: Sichern\n"
    with pytest.raises(BadRequest, match="left as it is"):
        project.update("a: &save Save it\nb: *save\n")
    assert project.text == "a: Sichern\n"


def catalogue(**texts):
    strings = {
        key: {"localizations": {"en": {"stringUnit": {"state": "translated", "value": text}}}}
        for key, text in texts.items()
    }
    tree = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(tree, indent=2, separators=(",", " : "))


def test_a_catalogues_text_that_a_person_has_approved_is_theirs(tmp_path):
    project = Project(tmp_path, ".xcstrings")
    project.update(catalogue(a="Save it", b="Open it"))
    project.correct("needs_review", "translated")
    run = project.update(catalogue(a="Save all", b="Open all", c="Cut it"))
    strings = json.loads(project.text)["strings"]
    assert [each["localizations"]["de"]["stringUnit"] for each in strings.values()] == [
        {"state": "translated", "value": "SAVE IT"},
        {"state": "needs_review", "value": "OPEN ALL"},
        {"state": "needs_review", "value": "CUT IT"},
    ]
    assert (run.asked, [code for code, _ in run.warnings]) == (
        ["Open all", "Cut it"],
        ["needs_review"],
    )
    assert project.text == json.dumps(json.loads(project.text), indent=2, separators=(",", " : "))
    assert_settled(project)
