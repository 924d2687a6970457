"""`ct2serve add`, through the hub's real client, against a stand-in for the hub."""

import shutil

import pytest

from ct2serve.converters.published.choice import M2M_100, NLLB
from support.adding import OPUS, entries, files_of
from support.converting import pairs, reference
from support.stand_in_hub import Repository
from support.tiny_corpus import HELD_OUT, lines

CONFIG = """\
# Our translation server.
models:
  t5-small:  # the demonstration
    convert: google-t5/t5-small

# Nothing is cached.
server: {cache_size: 0}
"""


def test_a_direct_pair_is_converted_checked_pinned_and_served(
    hub, add, marian, config, t5, hf_models, serve
):
    repository = hub.models[OPUS + "en-de"] = marian("eng", "deu")
    hub.models[OPUS + "tc-big-en-de"] = marian("eng", "deu", writes="fra")
    repository.dropped_questions, repository.dropped_downloads = 1, 1
    config.write_text(CONFIG)
    shutil.copytree(t5, config.parent / "models" / "t5-small")
    sentences = config.with_name("check.txt")
    sentences.write_text("\n".join(lines("en", HELD_OUT)), "utf-8")

    shown = add("en:de", "--check", sentences, "--quantization", "float32").stdout
    assert (repository.dropped_questions, repository.dropped_downloads) == (0, 0)
    assert shown.index("licence cc-by-4.0; 0.") < shown.index("same input tokens")
    assert f"passed over {OPUS}tc-big-en-de: it failed its check" in shown
    assert "is served by 'opus-mt-en-de'" in shown
    assert {path.name for path in (config.parent / "models").iterdir()} == set(entries(config))
    text = config.read_text()
    head, tail = CONFIG.split("\n\n")
    assert text.startswith(head) and text.endswith(tail)
    assert entries(config)["opus-mt-en-de"]["convert"] == {
        "from": OPUS + "en-de",
        "revision": "a" * 40,
        "quantization": "float32",
    }

    # A second run changes nothing, though the model has moved on, and does not need the hub.
    repository.commits.append("b" * 40)
    hub.asked.clear()
    again = add("en:de")
    assert "listed already" in again.stdout and "`ct2serve add --checker " in again.stderr
    assert "checker" not in add("en:de", "--no-checker").stderr
    assert (config.read_text(), hub.asked) == (text, [])

    server = serve(config, hub.env)
    row = next(row for row in reference(hf_models / "marian", ["de"]) if not row["cut"])
    reply = server.post(row["text"], target="de", raw=True, beam_size=1).json()["translations"][0]
    assert (reply["model"], reply["text"]) == ("opus-mt-en-de", row["translation"])
    assert server.post("Hello.", target="ro").json()["translations"][0]["model"] == "t5-small"
    assert hub.asked == []


def test_twenty_pairs_in_one_call_go_on_past_failures(hub, add, marian, config, hf_models, serve):
    rare = ["af", "am", "cy", "ha", "ig", "km", "lo", "mg", "ps", "so", "sw", "wo", "xh", "yo"]
    hub.models = {
        OPUS + "nl-en": marian("nld", "eng", broken=True),
        OPUS + "fi-en": marian("fin", "eng"),
        OPUS + "en-de": marian("eng", "deu"),
        OPUS + "en-af": Repository(gated=True),
        NLLB: Repository(licence="cc-by-nc-4.0"),
        M2M_100: Repository(files_of(hf_models / "m2m100"), "mit", ("en", "fr", "zu", *rare)),
    }
    config.write_text(
        "models:\n  ours: {path: nowhere, id: 1, source_lang: ja, target_lang: ko}\n"
        "checker: {path: elsewhere}\n"
    )
    asked = ["nl:en", "en:qu", "fi:de", "fi:en", "en:de", "en:fr", *(f"en:{code}" for code in rare)]
    assert len(asked) == 20

    result = add(*asked, "--no-check", status=1)
    failed = [line.split()[1] for line in result.stderr.splitlines() if line.startswith("ct2serve")]
    assert failed == ["nl:en:", "en:qu:"] and "--checker" not in result.stderr
    assert result.stdout.count("is served by") == 18
    assert "is served by 'opus-mt-fi-en', then 'opus-mt-en-de'" in result.stdout
    assert list(entries(config)) == ["ours", "opus-mt-fi-en", "opus-mt-en-de", "m2m100_418m"]
    weights = [model for model, name in hub.downloaded if name == "model.safetensors"]
    assert weights == [OPUS + "fi-en", OPUS + "en-de", M2M_100]

    # A later call widens the multilingual model, and neither lists nor downloads it again.
    multilingual = config.parent / "models" / "m2m100_418m"
    assert pairs(multilingual) == {("en", code) for code in ("fr", *rare)}
    hub.downloaded.clear()
    add("en:zu", "en:sw", "fi:de", "--no-check")
    assert pairs(multilingual) == {("en", code) for code in ("fr", "zu", *rare)}
    assert len(entries(config)) == 4 and hub.downloaded == []

    server = serve(config, hub.env)
    served = {
        pair: server.post("The dog eats.", source=pair[:2], target=pair[3:]).json()["translations"]
        for pair in ("fi:de", "en:zu")
    }
    assert (served["fi:de"][0]["model"], served["fi:de"][0]["pivot"]) == ("opus-mt-en-de", "en")
    assert served["en:zu"][0]["model"] == "m2m100_418m"
    assert "Converting" not in server.log


def test_a_dry_run_shows_the_plan_and_changes_nothing(hub, add, config):
    hub.models = {
        OPUS + "de-en": Repository(),
        OPUS + "en-fi": Repository(licence=None),
        OPUS + "de-fi": Repository(gated=True),
    }
    shown = add("de:en", "de:fi", "--dry-run").stdout.splitlines()
    assert [" ".join(line.split()) for line in shown] == [
        f"de:en {OPUS}de-en (licence cc-by-4.0; 0.3 MB; revision aaaaaaaa)",
        f"de:fi de:en by {OPUS}de-en (licence cc-by-4.0; 0.3 MB; revision aaaaaaaa)",
        f"en:fi by {OPUS}en-fi (licence not stated; 0.3 MB; revision aaaaaaaa)",
        f"passed over {OPUS}de-fi: it is gated; accept its terms, and set HF_TOKEN",
        "In all 0.6 MB to download, for 2 models",
    ]
    assert hub.downloaded == [] and not config.exists()
    assert not (config.parent / "models").exists()


def test_a_pair_without_a_model_says_why(hub, add, config):
    hub.models = {
        OPUS + "en-qu": Repository(gated=True),
        NLLB: Repository(licence="cc-by-nc-4.0", languages=("eng", "quy")),
        M2M_100: Repository(licence="mit", languages=("en", "de")),
    }
    config.write_text(CONFIG)
    result = add("en:qu", "german:en", status=1)
    assert "it is gated" in result.stdout
    for words in ("en:qu: No published model", "--allow-non-commercial", "does not have qu"):
        assert words in result.stderr
    assert "'german' is no language's code" in result.stderr
    assert hub.downloaded == [] and config.read_text() == CONFIG
    assert f"{NLLB} (licence cc-by-nc-4.0, non-commercial;" in (
        add("en:qu", "--allow-non-commercial", "--dry-run").stdout
    )


def test_a_hub_that_does_not_answer_is_no_reason_for_a_worse_model(hub, add):
    hub.models = {
        OPUS + "de-en": Repository(dropped_questions=100),
        OPUS + "fr-en": Repository(),
        M2M_100: Repository(),
    }
    result = add("de:en", "fr:en", "--dry-run", status=1)
    assert "de:en: Hugging Face could not be asked" in result.stderr
    assert OPUS + "fr-en" in result.stdout and M2M_100 not in hub.asked


@pytest.mark.parametrize(
    ("arguments", "text", "expected"),
    [
        (["de-en"], "", "Expected SOURCE:TARGET"),
        (["de:en", "--runtime", "new"], "", "neither a CTranslate2 version"),
        (["de:en"], "models:\n  a: {beam: 2}\n", "line 2: unknown key 'beam'"),
        (["de:en"], "models: [\n", "line 2"),
    ],
)
def test_a_mistake_is_reported_before_the_hub_is_asked(arguments, text, expected, hub, add, config):
    config.write_text(text)
    assert expected in add(*arguments, status=1).stderr
    assert hub.asked == [] and config.read_text() == text
