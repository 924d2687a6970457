"""What is no prose is kept, and ordinary words are not taken for it."""

import json

import pytest
import yaml

from ct2serve.text.prose.languages import is_other_language
from ct2serve.text.prose.shapes import is_prose
from ct2serve.text.protect.glossary import Glossary
from support.fake_model import FakeModel
from support.text_files import read, translated


def changed(sentence):
    return f"Neu {sentence}"


@pytest.mark.parametrize(
    "text",
    ["A", "I", "b)", "(c)", "Ж", "IV", "XII.", "iii.", "Q3", "A4", "SHOE-BLK-42", "B6/C4",
     "DD/MM/YYYY", "MMM d, yyyy", "h:mm a", "dddd, MMMM Do YYYY", "yyyy-MM-dd'T'HH:mm:ss",
     "yyyyMMdd", "d 'of' MMMM", "MMMM", "M/d/y"],
)  # fmt: skip
def test_a_code_a_letter_a_numeral_or_a_date_pattern_is_kept(text):
    model = FakeModel(changed)
    result = model.translate(text)
    assert (result.text, result.warnings, model.seen) == (text, (), [])
    assert {segment.origin for segment in result.segments} <= {"kept"}


@pytest.mark.parametrize(
    "text",
    ["NO", "OK", "MIX", "DIV", "vi", "Add", "add/add", "Daddy", "Do", "Mmm", "I...", "I?", "I--",
     "24-HOUR", "1ST", "SIGN-IN", "Page 3", "A day", "Plan B", "是", "Summer", "a muddy day"],
)  # fmt: skip
def test_an_ordinary_word_is_prose(text):
    assert is_prose(text)


def test_an_article_before_a_placeholder_is_translated():
    assert FakeModel(changed).translate("A {thing}").text == "Neu A {thing}"


@pytest.mark.parametrize(
    ("format", "layout"),
    [
        ("html", "<h2>I</h2><h2><b>A</b></h2><p>@</p>"),
        ("markdown", "## I\n\n| A | Q3 |\n|-|-|\n\n@"),
    ],
)
def test_a_heading_of_one_letter_is_kept_in_markup_too(format, layout):
    model = FakeModel(changed)
    model.translate(layout.replace("@", "The end."), format)
    assert model.seen == ["The end."]


def test_a_glossary_may_still_translate_a_code():
    result = FakeModel(str).translate("Q3", glossary=Glossary({"Q3": "T3"}))
    assert result.text == "T3"


def test_a_very_long_row_of_fields_is_judged_at_once():
    assert is_prose("MM " * 21 + "x") and is_prose("MM" * 31 + "x") and is_prose("1-" * 31 + "ab")


def test_settings_among_messages_are_kept_and_reported_so():
    entry = {"id": "home", "icon": "house", "href": "/start", "type": "generated-index"}
    entry |= {"className": "red", "align": "left", "round_mode": "default", "enabled": "true"}
    source = json.dumps({"nav": [entry | {"label": "home"}], "dir": "ltr", "short": "DD/MM/YYYY"})
    expected = json.loads(source)
    expected["nav"][0]["label"] = "HOME"
    assert json.loads(translated(source, ".json")) == expected
    kept = [unit for unit in read(source, ".json").units if unit.is_kept]
    assert len(kept) == 9
    assert [each.origin for each in FakeModel(changed).translate_unit(kept[0]).segments] == ["kept"]


def test_the_order_of_a_date_is_kept_and_the_names_of_days_are_not():
    source = "date:\n  order: [year, month]\n  day_names: [Sunday]\nlayout: default\nurl: about\n"
    expected = yaml.safe_load(source.replace("Sunday", "SUNDAY"))
    assert yaml.safe_load(translated(source, ".yml")) == expected


@pytest.mark.parametrize(
    "messages",
    [
        {"type": "Type"},
        {"color": "color"},
        {"icon": "Small house"},
        {"true": "true"},
        {"red": "red"},
    ],
)
def test_a_label_under_the_key_of_a_setting_is_translated(messages):
    expected = {key: value.upper() for key, value in messages.items()}
    assert json.loads(translated(json.dumps(messages), ".json")) == expected


@pytest.mark.parametrize(
    ("marked", "own", "is_other"),
    [
        ("fr", "en", True),
        ("en-GB", "eng_Latn", False),
        ("nb", "no", False),
        ("{{lang}}", "en", False),
    ],
)
def test_a_mark_names_another_language_only_if_it_is_one(marked, own, is_other):
    assert is_other_language(marked, own) == is_other


@pytest.mark.parametrize(
    "mark", ['class="csl-entry"', 'epub:type="biblioentry"', 'role="doc-biblioentry"']
)
def test_an_entry_of_a_bibliography_is_kept_and_its_heading_is_not(mark):
    page = f"<h2>@</h2><div {mark}>Smith, J. <i>The old house</i>.</div>"
    result = FakeModel(str.upper).translate(page.replace("@", "Sources"), "html")
    assert result.text == page.replace("@", "SOURCES")
