"""A plural form's count and its language's categories outlast a pivot and the cache."""

import json

import pytest
import yaml

import ct2serve
from ct2serve.text import pipeline
from support.stamps import restamped


@pytest.fixture
def translator(bundle, tmp_path):
    onward = restamped(bundle, tmp_path, languages=[{"sources": ["de"], "targets": ["ro"]}])
    models = {"toy": bundle, "onward": onward}
    models = {name: {"path": str(path), "device": "cpu"} for name, path in models.items()}
    (config := tmp_path / "models.yaml").write_text(yaml.safe_dump({"models": models}))
    with ct2serve.Translator(config) as opened:
        yield opened


@pytest.fixture
def steps(monkeypatch):
    """The target language and the first example of each unit that reaches the pipeline."""
    seen, translate_unit = [], pipeline.translate_unit

    def recording(unit, task):
        seen.append((task.codec.target, unit.counted and unit.counted.examples[0]))
        return translate_unit(unit, task)

    monkeypatch.setattr(pipeline, "translate_unit", recording)
    return seen


def translate_file(translator, folder, target):
    (source := folder / "a.json").write_text('{"one": "{count} dog", "other": "{count} dogs"}')
    translator.translate_file(source, folder / "b.json", source="en", target=target)
    return json.loads((folder / "b.json").read_text())


def test_both_models_of_a_pivot_read_the_targets_examples(translator, steps, tmp_path):
    assert list(translate_file(translator, tmp_path, "ro")) == ["one", "few", "other"]
    counted = [step for step in steps if step[1]]
    assert counted == [(language, n) for language in ("de", "ro") for n in (1, 17, 21)]


def test_a_plural_form_is_not_served_for_the_same_words_as_a_text(translator, steps, tmp_path):
    translate_file(translator, tmp_path, "de")
    steps.clear()
    translator.translate("{count} dog", source="en", target="de")
    assert steps == [("de", None)]


def test_a_pivot_adds_the_categories_of_its_target_alone(translator):
    ordinal, cardinal = "{n, selectordinal, other {#}}", "{n, plural, one {#} other {#}}"
    texts = translator.translate([ordinal, cardinal], source="en", target="ro")
    assert [each.text for each in texts] == [
        "{n, selectordinal, one {#} other {#}}",
        "{n, plural, one {#} few {#} other {#}}",
    ]
    assert translator.translate(cardinal, source="en", target="de").text == cardinal
