"""Which published model `add` chooses, and how it writes it into models.yaml."""

import pytest
import yaml
from packaging.version import Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.published.choice import M2M_100, NLLB, Chooser, LanguagePair
from ct2serve.converters.published.lookup import PublishedModel, WithheldModel
from ct2serve.core.config.schema import ModelConfig
from ct2serve.workflows.add.config_file import ConfigFile
from ct2serve.workflows.add.listed import ListedModel, priority_for

OPUS = "Helsinki-NLP/opus-mt-"
QUICKMT = "quickmt/quickmt-"
HUB = {
    **{
        QUICKMT + name: PublishedModel(QUICKMT + name, "a", "cc-by-4.0", 1, ready_made=True)
        for name in ("tr-en", "he-en", "en-zh", "en-pt")
    },
    **{
        OPUS + name: PublishedModel(OPUS + name, "a", "cc-by-4.0", 1)
        for name in ("de-en", "fr-en", "tc-big-fr-en", "en-fi", "de-fr", "en-zh", "en-tl", "no-de")
    },
    **{
        OPUS + name: PublishedModel(OPUS + name, "a", "cc-by-4.0", 1)
        for name in ("tr-en", "tc-big-tr-en", "tr-pt")
    },
    OPUS + "en-sv": PublishedModel(OPUS + "en-sv", "a", "CC-BY-NC-SA-4.0", 1),
    OPUS + "fr-fi": WithheldModel(OPUS + "fr-fi", "it is gated"),
    M2M_100: PublishedModel(M2M_100, "a", "mit", 1, ("en", "de", "sv", "sw", "ns")),
    NLLB: PublishedModel(NLLB, "a", None, 1, ("eng", "deu", "swh", "quy")),
}


def chosen(pair, **settings):
    choice = Chooser(HUB.get, **settings).choose(LanguagePair(*pair.split(":")))
    return [step.model_id.removeprefix(OPUS) for step in choice.steps], " ".join(choice.passed_over)


@pytest.mark.parametrize(
    ("pair", "models", "note"),
    [
        ("de:en", ["de-en"], ""),
        ("DEU:en-GB", ["de-en"], ""),
        ("fr:en", ["tc-big-fr-en"], ""),
        ("de:fr", ["de-fr"], ""),
        ("tr:en", [QUICKMT + "tr-en"], ""),
        ("iw:en-US", [QUICKMT + "he-en"], ""),
        ("en:pt-BR", [QUICKMT + "en-pt"], ""),
        ("en:zh-CN", [QUICKMT + "en-zh"], ""),
        ("en:zh-TW", ["en-zh"], "quickmt-en-zh: it has zh, which does not serve zh-TW"),
        ("tr:pt", ["tr-pt"], ""),
        ("tr:fi", [QUICKMT + "tr-en", "en-fi"], ""),
        ("en:fil", ["en-tl"], ""),
        ("nb:de", ["no-de"], ""),
        ("de:fi", ["de-en", "en-fi"], ""),
        ("fr:fi", ["tc-big-fr-en", "en-fi"], "fr-fi: it is gated"),
        ("de:sw", [M2M_100], "--allow-non-commercial takes it"),
        ("en:nso", [M2M_100], "it does not have nso"),
        ("en:sv", [M2M_100], "en-sv: its licence (CC-BY-NC-SA-4.0) is for non-commercial use"),
        ("en:qu", [], "--allow-non-commercial takes it"),
    ],
)
def test_the_pairs_own_model_then_a_way_through_english_then_a_multilingual_one(pair, models, note):
    found, notes = chosen(pair)
    assert found == models
    assert note in notes and bool(note) == bool(notes)


def test_a_non_commercial_model_is_taken_when_asked_for():
    assert chosen("en:qu", allow_non_commercial=True)[0] == [NLLB]
    assert chosen("de:en", allow_non_commercial=True)[0] == ["de-en"]
    assert chosen("de:en", only=NLLB)[0] == [NLLB]
    with pytest.raises(UserError, match="has no model someone/else"):
        chosen("de:en", only="someone/else")


def test_a_model_that_the_user_has_is_kept_without_asking_the_hub():
    chooser = Chooser(lambda name: pytest.fail(name), owned={(OPUS + "fr-en").lower()})
    assert [step.model_id for step in chooser.choose(LanguagePair("fr", "en")).steps] == [
        OPUS + "fr-en"
    ]


@pytest.mark.parametrize(("pair", "models"), [("tr:en", ["tr-en"]), ("tr:zh", ["tr-en", "en-zh"])])
def test_listed_models_stay_though_there_are_better_ones(pair, models):
    owned = {(OPUS + name).lower() for name in ("tr-en", "en-zh")}
    assert chosen(pair, owned=owned) == (models, "")


@pytest.mark.parametrize("release", ["2.24.0", "3.24.0", "4.5.0"])
def test_a_ready_made_model_is_not_chosen_for_an_old_runtime_unless_asked_for(release):
    runtime, model = Version(release), QUICKMT + "tr-en"
    found, notes = chosen("tr:en", runtime=runtime)
    assert found == ["tc-big-tr-en"] and f"cannot be converted for {release}" in notes
    assert chosen("tr:en", runtime=runtime, only=model)[0] == [model]
    assert chosen("tr:en", runtime=runtime, owned={model})[0] == [model]


def listed(source, priority=0, exists=True):
    config = ModelConfig(path="models/x", priority=priority)
    languages = (Languages(sources=("en" if exists else "und",), targets=("de", "ro")),)
    return ListedModel(source, config, source, languages, exists)


@pytest.mark.parametrize(
    ("models", "priority"),
    [
        ([], 0),
        ([listed("google-t5/t5-small")], 1),
        ([listed("google-t5/t5-small", exists=False)], 1),
        ([listed("google-t5/t5-small"), listed(M2M_100, priority=1)], 2),
        ([listed("/ours/checkpoint.pt"), listed("google-t5/t5-small")], 0),
        ([listed("/ours/nllb-finetuned")], 0),
    ],
)
def test_a_new_model_takes_a_pair_from_a_stopgap_but_not_from_the_users_own(models, priority):
    assert priority_for([LanguagePair("en", "de")], models) == priority


ENTRY = {"convert": {"from": "someone/new", "revision": "1234567"}}
NEW = ["new:  # licence: mit", "  convert:", "    from: someone/new", "    revision: '1234567'"]


def block(indent, newline="\n"):
    return "".join(" " * indent + line + newline for line in NEW)


def added(text, tmp_path):
    path = tmp_path / "models.yaml"
    path.write_bytes(text.encode())
    ConfigFile.read(path).with_model("new", ENTRY, "licence: mit").save()
    return path.read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("# Ours.\nmodels:\n  no: {path: 'a'}   # Norwegian\n", block(2), ""),
        ("models:\n    a:\n        id: 1\n        # id: 4\n", block(4), "\n# Keys\nserver: {}\n"),
        ("\ufeffmodels:\r\n  a:\r\n    path: é😀\r\n", block(2, "\r\n"), "\r\nserver: {}\r\n"),
        ("models:\n  a:\n    path: a", "\n" + block(2), ""),
        ("models:\n  a: &base {path: a}\n  b: *base\n", block(2), "  # c: later\n"),
        ("---\nmodels:\n  a:\n", block(2), "...\n"),
        ("models:  # none yet\n", block(2), "server: {}\n"),
        ("server:\n  cache_size: 0\n", "models:\n" + block(2), ""),
        ("# Nothing yet.\n", "models:\n" + block(2), ""),
        ("", "models:\n" + block(2), ""),
        ("models: {a: {}", ", new: {convert: {from: someone/new, revision: '1234567'}}", "}"),
    ],
)  # fmt: skip
def test_an_entry_is_added_and_no_other_character_changes(before, new, after, tmp_path):
    assert added(before + after, tmp_path) == before + new + after


@pytest.mark.parametrize(
    "text", ["models: {}\n", "models: null\n", "{models: {}}", "{}", "models: {a: &x {}, b: *x,\n}"]
)
def test_unusual_layouts_take_an_entry(text, tmp_path):
    assert yaml.safe_load(added(text, tmp_path))["models"]["new"] == ENTRY


def test_a_layout_that_cannot_be_changed_safely_is_left_alone(tmp_path):
    text = "glossaries: &shared\n  a: {path: a}\nmodels: *shared\n"
    with pytest.raises(UserError, match=r"yourself:\nnew:\n  convert:"):
        added(text, tmp_path)
    assert (tmp_path / "models.yaml").read_text() == text


def test_saving_keeps_a_link_and_the_files_mode(tmp_path):
    real, link = tmp_path / "real.yaml", tmp_path / "models.yaml"
    real.touch(0o600)
    link.symlink_to(real)
    added("", tmp_path)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_models_languages_are_widened_in_place(tmp_path):
    text = "models:\n  m:\n    convert: {from: x, source_lang: de, target_lang: 'sw'}  # ours\n"
    file = ConfigFile(tmp_path, text).with_convert_values("m", {"source_lang": "de,no"})
    assert file.text == text.replace("de,", '"de,no",')
