"""JSON, YAML and the front matter of Markdown: only the values change."""

import json
import tomllib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.bundle.errors import BadRequest
from support.fake_model import FakeModel
from support.text_files import read, translated, written

MESSAGES = r"""{
  "save": "Save the file", "count": 3, "on": true, "none": null,
  "nav": {"quote": "He said \"hello\" to {{name}}.", "items": ["Home", 1e400, "caf\u00e9"]},
  "inbox": "{count, plural, one {You have # message} other {You have # messages}}"
}
"""
RAILS = """# A comment
en:
  welcome: "Welcome back, %{name}"  # a remark
  blank: &blank The field is empty
  again: *blank
  quoted: 'It''s here'
  settings: {size: 3, shown: yes, since: 2020-01-02, same: :blank, label: Big door}
  format: "%B %d, %Y"
  picture: !!binary aGVsbG8=
  help: |
    Open the door.
      Close the door.

  about: >-
    The house
    is small.

    It is old.
"""
PAGE = "---\ntitle: Getting started\nlayout: default\nlang: en\n---\n\nOpen the door.\n"
ANY_TEXT = st.text("ab \n\t:#'\"\\,[]{}-&*!|>%@`é\x85\u2028", min_size=1) | st.sampled_from(
    ["No", "y", "null", "1.5", "0o17", "~", "2020-01-02", "<<", "=", ":a", "--- a"]
)


def test_json_changes_only_in_its_values():
    expected = (
        MESSAGES.replace("Save the file", "SAVE THE FILE")
        .replace(r"He said \"hello\" to", r"HE SAID \"HELLO\" TO")
        .replace("Home", "HOME")
        .replace(r"caf\u00e9", "CAFÉ")
        .replace("You have # messages", "YOU HAVE # MESSAGES")
        .replace("You have # message", "YOU HAVE # MESSAGE")
    )
    assert translated(MESSAGES, ".json") == expected


@pytest.mark.parametrize(
    ("text", "suffix", "locations"),
    [
        (MESSAGES, ".json", ["save", "nav.quote", "nav.items[0]", "nav.items[2]", "inbox"]),
        ('{"a\\u001b": "Text"}', ".json", ["'a\\x1b'"]),
        ("a:\n- b: Text\n", ".yml", ["a[0].b"]),
    ],
)
def test_a_value_is_located_by_its_key(text, suffix, locations):
    assert [unit.location for unit in read(text, suffix).units] == [f"key {k}" for k in locations]


@pytest.mark.parametrize(
    "text",
    [
        '{"@@locale": "en", "a": "Door", "@a": {"description": "A note"}}',
        '{"a": {"message": "Door", "description": "A note", "placeholders": {"x": {"a": "y"}}}}',
        '{"a": {"defaultMessage": "Door", "description": "A note"}}',
        '[{"id": "some words", "defaultMessage": "Door"}]',
        '{"@metadata": {"authors": ["Ann"]}, "$schema": "words", "a": "Door"}',
        '{"locale": "en-US", "translations": {"1": "Door"}}',
        '// a "note"\n{"a": "Door", /* "b": "c" */ "d": [1,],}',
    ],
)
def test_json_shapes_keep_their_notes_and_name_the_new_language(text):
    expected = text.replace("Door", "DOOR").replace('"en"', '"de_AT"').replace("en-US", "de-AT")
    assert translated(text, ".json", target="de-AT") == expected


def test_a_message_beside_other_texts_is_no_web_extension():
    text = '{"error": {"title": "Wait", "message": "Door", "description": "Note"}}'
    assert [unit.text for unit in read(text, ".json").units] == ["Wait", "Door", "Note"]


@pytest.mark.parametrize(
    "code", ["$t(common.yes)", "$user$", "$1", ":name", "@:common.yes", "{x0} $t(a)"]
)
def test_a_reference_to_another_message_is_kept(code):
    assert translated(f'["Ask {code} now"]', ".json") == f'["ASK {code} NOW"]'


def test_yaml_changes_only_in_its_values_and_its_language():
    expected = RAILS.replace("\nen:", "\nde:").replace("house\n    is", "house is")
    for words in (
        *("Welcome back", "The field is empty", "It''s here", "Big door", "Open the door"),
        *("Close the door", "The house is small", "It is old"),
    ):
        expected = expected.replace(words, words.upper())
    assert translated(RAILS, ".yml") == expected


def test_only_the_source_language_is_taken_for_a_root_key():
    assert translated("id:\n  a: Door\n", ".yml") == "id:\n  a: DOOR\n"
    assert translated("id:\n  a: Door\n", ".yml", source="id", target="no") == '"no":\n  a: DOOR\n'


@settings(derandomize=True, max_examples=150, deadline=None)
@given(ANY_TEXT)
def test_any_translation_is_read_back_from_json_and_yaml(new):
    assert json.loads(written('["Door"]', ".json", new)) == [new]
    for text in ("- Door\n", "- 'Door'\n", '- "Door"\n', "[Door]\n", "- &a Door\n  wide # c\n"):
        assert yaml.safe_load(written(text, ".yml", new)) == [new]


@pytest.mark.parametrize("header", ["|", "|-", "|+", ">", ">-", ">2", "| # a note"])
@pytest.mark.parametrize("new", ["A: b", "A\nb\n\n# c", "A\n  b\nc", "word " * 30 + "end"])
def test_a_block_is_read_back_and_keeps_its_line_ends(header, new):
    text = f"a: {header}\n\n  Door\n\nb: 1\n"
    old = yaml.safe_load(text)
    assert yaml.safe_load(written(text, ".yml", new)) == old | {"a": old["a"].replace("Door", new)}


def test_aliases_are_not_expanded():
    levels = [f"- &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(30)]
    assert len(read("\n".join(["- &a0 Door", *levels]), ".yml").units) == 1


def test_front_matter_changes_only_where_a_reader_sees_it():
    expected = PAGE.replace("Getting started", "GETTING STARTED").replace(": en", ": de")
    assert translated(PAGE, ".md") == expected.replace("Open the door", "OPEN THE DOOR")


def test_front_matter_in_toml():
    output = translated("+++\ntitle = 'Door'\nslug = \"door\"\n+++\n", ".md", lambda _: 'L\'"a"')
    assert tomllib.loads(output.strip("+\n")) == {"title": 'L\'"a"', "slug": "door"}


def test_front_matter_that_is_not_valid_is_kept_with_a_warning():
    text = "---\na: b\ntitle: c: d\n---\nDoor\n"
    assert translated(text, ".md") == text.replace("Door", "DOOR")
    [notice] = FakeModel().translate(text, format="markdown", translate_attributes=True).warnings
    assert notice.code == "untranslated" and "Line 3 " in notice.message


def test_front_matter_with_the_line_ends_of_an_old_mac():
    assert translated(PAGE.replace("\n", "\r"), ".md") == translated(PAGE, ".md").replace(
        "\n", "\r"
    )


def test_prose_between_two_rules_is_no_front_matter():
    assert translated("---\n\nThe door.\n\n---\n", ".md") == "---\n\nTHE DOOR.\n\n---\n"


@pytest.mark.parametrize(("text", "suffix"), [(MESSAGES, ".json"), (RAILS, ".yml"), (PAGE, ".md")])
def test_a_copy_has_the_same_bytes_however_the_file_was_saved(text, suffix):
    assert translated(text, suffix, str, target="en") == text
    saved = "\ufeff" + text.rstrip().replace("\n", "\r\n")
    assert translated(saved, suffix) == translated(text, suffix).rstrip().replace("\n", "\r\n")


@pytest.mark.parametrize(
    "text",
    [
        "- id: some words\n  translation: Door\n",
        "- id: some words\n  translation:\n    one: Door\n    other: Door\n",
        "a:\n  description: A note\n  other: Door\nb:\n  one: Door\n  other: Door\n",
        "a:\n  message: Door\n  description: A note\n",
    ],
)
def test_yaml_has_the_shapes_of_json(text):
    assert translated(text, ".yaml") == text.replace("Door", "DOOR")
    as_json = json.dumps(yaml.safe_load(text))
    assert translated(as_json, ".json") == as_json.replace("Door", "DOOR")


def test_the_root_key_of_rails_is_no_entry():
    output = translated("en:\n  message: Door\n  description: Wall\n", ".yml")
    assert output == "de:\n  message: DOOR\n  description: WALL\n"


@pytest.mark.parametrize(
    ("text", "suffix", "problem"),
    [
        ('{\n"a": "b"\n"c": "d"}', ".json", "Line 3 .* column 1"),
        ('{"a": "cut', ".json", "Line 1 .* Unterminated"),
        ('["a \\ud83d"]', ".json", "surrogate"),
        ("[" * 5000, ".json", "100 levels"),
        ("[" * 5000, ".yml", "100 levels"),
        ("a: b\nc: d: e\n", ".yml", "Line 2 "),
        ("a: b\nc: \x01\n", ".yml", "Line 2 .* U\\+0001"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, suffix, problem):
    with pytest.raises(BadRequest, match=problem):
        read(text, suffix)
