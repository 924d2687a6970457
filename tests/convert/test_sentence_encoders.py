"""Sentence encoders become checkers: the real MiniLM, and tiny random ones of each architecture."""

import json
import pickle
import shutil

import pytest
import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import closest
from ct2serve.bundle.match import ENCODER_SPEC, USUAL_CHECKER
from ct2serve.bundle.stamp import read_stamp
from ct2serve.bundle.weights import read_header
from ct2serve.converters.checks import encoder, full_check, samples
from ct2serve.converters.checks.full_check import Check, CheckFailed
from ct2serve.converters.recipe import encoder_languages
from ct2serve.workflows.add.config_file import ConfigFile
from support import serving
from support.converting import convert, convert_here, edit_json, refusal
from support.stand_in_hub import Repository, stand_in_hub
from support.tiny_encoders import POSITIONS, SAME_EVERYWHERE, SENTENCES

MODELS = "# Ours.\nmodels:\n  ours: {path: nowhere}  # the first\n"


@pytest.fixture
def shared_tokens(monkeypatch):
    """Samples on which a random encoder passes."""
    for module in (samples, encoder, full_check):
        monkeypatch.setattr(module, "PARALLEL", SAME_EVERYWHERE)


@pytest.fixture
def bert(encoders, tmp_path):
    return shutil.copytree(encoders / "bert", tmp_path / "bert")


def codec_of(bundle):
    return encoder.checker_codec(bundle, read_stamp(bundle))


def test_minilm_is_stamped_with_its_scale_and_its_limits(checker):
    stamp, header = read_stamp(checker), read_header(checker)
    assert (header.spec, header.quantization, stamp.quantization) == (ENCODER_SPEC, "int8", "int8")
    assert (stamp.oldest_runtime, stamp.max_source_tokens) == ("3.15.0", 512)
    # The thresholds of a config are on this scale, so it must not move.
    assert stamp.checker.unrelated == pytest.approx(0.075, abs=0.01)
    assert stamp.checker.translated == pytest.approx(0.94, abs=0.01)
    codec = codec_of(checker)
    assert stamp.parsed_recipe().source_tokenizer.type == "sentencepiece"
    assert codec.frame(codec.pieces("Hello world")) == ["<s>", "▁Hello", "▁world", "</s>"]
    assert codec.unknown(codec.pieces("a 𓀀 </s>")) == ["𓀀"]


def test_minilm_knows_its_languages_by_every_usual_code(checker):
    (languages,) = read_stamp(checker).languages
    assert languages.sources == languages.targets
    codes = [
        "zh",
        "zh-Hant",
        "zh-TW",
        "zho_Hans",
        "no",
        "nob_Latn",
        "pt-BR",
        "arb_Arab",
        "pes_Arab",
    ]
    assert [code for code in [*codes, "sw"] if not closest(code, languages.sources)] == ["sw"]


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("---\nlanguage: [multilingual, 'no', en, fr]\nlanguage_bcp47: [fr-ca]\n---", "en fr no"),
        ("---\nlanguage:\n- no\n- zh\n---\nlanguage: de", "no zh zh-Hant"),
        ("---\nlanguage: deu\nlanguage_bcp47: [zh-cn]\n---", "de zh"),
        ("---\nlanguage: [en\n---", ""),
        ("---\nlanguage: {en: 1}\n---", ""),
        ("language: en", ""),
    ],
)
def test_languages_come_from_the_cards_front_matter(card, expected):
    assert " ".join(encoder_languages.codes(encoder_languages.in_card(card))) == expected


@pytest.mark.parametrize(
    ("name", "tokenizer", "positions", "oldest", "runtime"),
    [
        ("bert", "tokenizer_json", POSITIONS, "3.15.0", None),
        ("xlm-roberta", "sentencepiece", POSITIONS - 2, "3.16.0", "cuda11"),
        ("distilbert", "tokenizer_json", POSITIONS, "3.19.0", None),
    ],
)
def test_each_architecture_encodes_as_transformers_does(
    name, tokenizer, positions, oldest, runtime, encoders, output, shared_tokens, capsys
):
    longest = " ".join(["book"] * (positions - 2))
    check = Check((*SENTENCES, "A zebra is reading", longest, f"{longest} book"))
    stamp = convert_here(encoders / name, output, check, quantization="float32", runtime=runtime)
    shown = capsys.readouterr().out
    assert "same input tokens:  6 of 6" in shown and "1 more do not fit" in shown
    assert "cosine to original: 1.0000" in shown
    assert (stamp.max_source_tokens, stamp.oldest_runtime) == (positions, oldest)
    assert read_header(output).quantization == "float32"
    assert stamp.languages[0].sources == ("de", "en", "no", "zh-Hant")
    assert stamp.parsed_recipe().source_tokenizer.type == tokenizer
    assert stamp.checker.translated == pytest.approx(1) and stamp.checker.unrelated < 0.8

    codec = codec_of(output)
    assert codec.unknown(codec.pieces("man zzz")) == ["zzz"]
    assert (codec.pieces("Where") == codec.pieces("where")) == (name == "distilbert")
    if name == "bert":
        for reader in (codec, pickle.loads(pickle.dumps(codec))):
            assert reader.pieces("books [SEP]") == ["book", "##s", "[", "SEP", "]"]
        assert codec.target_tokenizer.decode(["a", "book", "##s"]) == "a books"


def test_an_encoder_that_cannot_tell_translations_is_refused(bert, output):
    with pytest.raises(CheckFailed, match="cannot tell a translation from an unrelated sentence"):
        convert_here(bert, output)
    assert not output.exists()


@pytest.mark.parametrize(
    ("files", "flags", "expected"),
    [
        ({}, {"runtime": "cuda10.2"}, "cannot convert BERT encoders.*3.15.0.*--runtime cuda11"),
        ({}, {"target_lang": "de", "moses": True}, "--moses, --target-lang: not an option"),
        ({}, {"source_lang": "en,german"}, "--source-lang german: expected a language's code"),
        ({}, {"source_lang": "zh"}, "--source-lang names only one language"),
        ({"README.md": ""}, {}, "does not say which languages.*--source-lang en,de"),
        ({"README.md": ""}, {"source_lang": "et,lv"}, "must know two of their languages"),
        ({"README.md": "---\nlanguage: en\n---"}, {}, "knows only one language, en"),
        ({"config.json": '{"model_type": "mpnet"}'}, {}, "type 'mpnet'.*BERT, XLM-RoBERTa"),
        ({"modules.json": "{}"}, {}, "is not a list of"),
        ({"modules.json": '[{"type": "a.StaticEmbedding", "path": ""}]'}, {}, "StaticEmbedding"),
        ({"modules.json": '[{"type": "Transformer", "path": "../a"}]'}, {}, "outside the model"),
    ],
)
def test_what_cannot_become_a_checker_is_refused_early(files, flags, expected, bert, output):
    (bert / "model.safetensors").unlink()
    for name, text in files.items():
        (bert / name).write_text(text)
    with pytest.raises(UserError, match=expected):
        convert_here(bert, output, **flags)


def test_relative_positions_are_refused(bert, output):
    edit_json(bert / "config.json", position_embedding_type="relative_key")
    with pytest.raises(UserError, match="runs only absolute ones"):
        convert_here(bert, output)


def test_only_the_transformer_is_downloaded_from_its_subfolder(encoders, output, tmp_path):
    folder = encoders / "distilbert"
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    with stand_in_hub(tmp_path / "downloads") as hub:
        hub.models["someone/encoder"] = Repository(files)
        # On the real samples a random encoder fails, but only after it was converted and run.
        assert "cannot tell" in refusal(convert("someone/encoder", output, env=hub.env), output)
    unused = {"1_Dense/model.safetensors", "reference.json"}
    assert {name for _, name in hub.downloaded} == files.keys() - unused


def test_a_checker_that_cannot_be_made_fails_only_a_strict_conversion(bert, tmp_path):
    (bert / "README.md").unlink()
    (config := tmp_path / "models.yaml").write_text(f"{MODELS}checker: {{convert: bert}}\n")
    result = serving.run("convert", "--config", config)
    assert result.returncode == 0
    assert "'checker' was not converted" in result.stderr and "without its checker" in result.stderr
    assert serving.run("convert", "--config", config, "--check").returncode == 1


def test_a_server_starts_though_its_checker_cannot_be_made(bert, bundle, serve):
    (bert / "README.md").unlink()
    server = serve({"models": {"toy": {"path": str(bundle)}}, "checker": {"convert": str(bert)}})
    assert "'checker' was not converted" in server.log
    assert server.post("the dog eats").json()["translations"][0]["text"]


@pytest.mark.any_runtime
def test_inspect_and_doctor_judge_a_checker(checker, bundle, tmp_path):
    result = serving.run("inspect", checker)
    assert result.returncode == 0 and " into " not in result.stdout
    assert "translations at 0.94" in result.stdout and "512 tokens\n" in result.stdout
    config = tmp_path / "models.yaml"
    config.write_text(f"models: {{toy: {{path: {bundle}}}}}\nchecker: {{path: {checker}}}")
    report = json.loads(serving.run("doctor", "--config", config, "--json").stdout)
    assert report["checker"]["loadable"] and list(report["models"]) == ["toy"]
    config.write_text(config.read_text().replace(str(checker), str(bundle)))
    result = serving.run("doctor", "--config", config)
    assert result.returncode == 1 and "is not a checker's bundle" in result.stdout


@pytest.mark.any_runtime
def test_add_lists_a_checker_when_asked(checker, tmp_path):
    """The bundle is there already, as after a run that stopped before it was listed."""
    (config := tmp_path / "models.yaml").write_text(MODELS)
    (tmp_path / "models" / "checker" / "mine").mkdir(parents=True)
    (made := tmp_path / "models" / "checker-2").mkdir()
    shutil.copy(checker / "ct2serve.json", made)
    flags = {"revision": "a" * 40}
    edit_json(made / "ct2serve.json", source={"location": USUAL_CHECKER, "flags": flags})
    with stand_in_hub(tmp_path / "downloads") as hub:

        def add(*flags):
            return serving.run("add", "--checker", "--config", config, *flags, env=hub.env)

        assert "The checker was not added" in (result := add()).stderr and result.returncode == 1
        hub.models[USUAL_CHECKER] = Repository(licence="apache-2.0")
        assert "licence apache-2.0; 0.3 MB" in add("--dry-run").stderr
        assert config.read_text() == MODELS
        assert add().returncode == 0
        assert "has a checker already" in add().stderr
    assert config.read_text().startswith(f"{MODELS}checker:  # licence: apache-2.0\n")
    entry = {"convert": {"from": USUAL_CHECKER, **flags}, "path": "models/checker-2"}
    assert yaml.safe_load(config.read_text())["checker"] == entry


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("models: {a: {}}\n# End\n", "models: {a: {}}\nchecker:  # ok\n  convert: x\n# End\n"),
        ("checker:\nmodels: {a: {}}\n", "checker:\n  convert: x  # ok\nmodels: {a: {}}\n"),
        ("{models: {a: {}}}", "{models: {a: {}}, checker: {convert: x}}"),
    ],
)
def test_a_checker_is_written_in_the_files_own_style(before, after, tmp_path):
    assert ConfigFile(tmp_path, before).with_checker({"convert": "x"}, "ok").text == after
