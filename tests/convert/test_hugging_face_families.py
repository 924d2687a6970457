"""Each Hugging Face family against transformers' own tokenizer and greedy output."""

import os
import pickle
import shutil

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters.checks.full_check import Check, CheckFailed
from support import converting
from support.converting import (
    assert_matches,
    convert,
    convert_here,
    converted,
    edit_json,
    pairs,
    reference,
    refusal,
    unstamped,
)
from support.tiny_corpus import HELD_OUT, lines

FLAGS = {
    "marian": [],
    "m2m100": [],
    "distilled": [],  # SMaLL-100
    "nllb": [],
    "mbart50": [],
    "mbart25": ["--source-lang", "en_XX", "--target-lang", "de,fr"],
    "mt5": ["--source-lang", "en", "--target-lang", "de", "--task-phrase", "the book: "],
    "madlad": [],
}


@pytest.fixture(scope="module")
def made(hf_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hf")
    check = converting.check_flags(folder)
    return folder, converting.two_at_a_time(
        lambda name: converted(hf_models / name, folder / name, *FLAGS[name], *check), FLAGS
    )


@pytest.mark.parametrize("name", FLAGS)
def test_tokens_and_output_equal_those_of_transformers(name, hf_models, made):
    folder, results = made
    converting.assert_full_agreement(results[name].result())
    assert_matches(folder / name, reference(hf_models / name))
    assert read_stamp(folder / name).converter == "ct2-transformers-converter"


def test_languages_get_their_usual_codes(made):
    offered = {name: read_stamp(made[0] / name).languages[0] for name in FLAGS}
    assert offered["nllb"].targets == ("ar", "de", "en", "fr", "zh", "zh-Hant")
    assert offered["madlad"].targets == ("de", "fr", "en", "zh-Hant")
    assert len(offered["m2m100"].targets) == 100
    assert len(offered["mbart50"].targets) == 52
    assert pairs(made[0] / "marian") == pairs(made[0] / "mbart25") == {("en", "de"), ("en", "fr")}


def test_nllb_reads_the_punctuation_that_its_vocabulary_lacks(made):
    bundle = made[0] / "nllb"
    codec = Codecs(bundle, read_stamp(bundle).parsed_recipe()).for_pair("en", "de")
    assert codec.pieces("“The dog” — red.") == codec.pieces('"The dog" - red.')


def test_a_request_with_no_target_is_told_the_targets(made, serve):
    server = serve({"models": {"many": {"path": str(made[0] / "marian")}}})
    reply = server.post("The dog.")
    assert reply.status_code == 400
    assert "en into de, fr" in reply.json()["error"]["message"]


# Nothing in a plain folder tells M2M-100 from SMaLL-100, so the models' own output must.
ADOPTED = {"marian": ["--source-lang", "en"]}
ADOPTED |= {name: [] for name in ("nllb", "mbart25", "madlad", "m2m100", "distilled")}


@pytest.mark.parametrize("name", ADOPTED)
def test_a_plain_folder_of_the_family_is_adopted(name, hf_models, made, tmp_path, output):
    plain = unstamped(made[0] / name, tmp_path / "plain")
    converted(plain, output, *ADOPTED[name], *converting.check_flags(tmp_path))
    assert_matches(output, reference(hf_models / name))


def test_an_adopted_t5_must_be_given_its_task(hf_models, made, tmp_path, output):
    plain = unstamped(made[0] / "mt5", tmp_path / "plain")
    assert "--task-phrase" in refusal(convert(plain, output, *FLAGS["mt5"][:4]), output)
    converted(plain, output, *FLAGS["mt5"])
    assert_matches(output, reference(hf_models / "mt5"))
    assert not read_stamp(output).float16_safe


def test_a_folder_with_only_tokenizer_json_is_adopted(hf_models, made, tmp_path, output):
    plain = unstamped(made[0] / "nllb", tmp_path / "plain")
    (plain / "shared.spm").unlink()
    shutil.copy(hf_models / "nllb" / "tokenizer.json", plain)
    convert_here(plain, output)
    assert_matches(output, reference(hf_models / "nllb"))


def test_flags_give_a_recipe_that_no_file_shows(hf_models, tmp_path, output):
    folder = shutil.copytree(hf_models / "distilled", tmp_path / "model")
    (folder / "tokenization_small100.py").unlink()
    flags = ["--source-prefix", "{target}", "--target-prefix", ""]
    result = converted(folder, output, *flags, *converting.check_flags(tmp_path))
    assert "the original does not obey --source-prefix, --target-prefix" in result.stdout
    assert_matches(output, reference(hf_models / "distilled"))


def test_the_check_fails_when_the_recipe_gives_another_language(made, tmp_path, output):
    plain = unstamped(made[0] / "marian", tmp_path / "plain")
    flags = {"source_lang": "en", "target_lang": "de", "source_prefix": ">>fra<<"}
    with pytest.raises(CheckFailed, match="are in fr, and de was asked for"):
        convert_here(plain, output, Check(tuple(lines("en", HELD_OUT))), **flags)
    assert not output.exists()


def test_the_check_fails_when_small_100_is_fed_as_m2m_100(made, tmp_path, output):
    plain = unstamped(made[0] / "distilled", tmp_path / "plain")
    flags = {"source_prefix": "{source}", "target_prefix": "{target}"}
    with pytest.raises(CheckFailed):  # told no target, it can write at most one of the two
        for target in ("de", "fr"):
            check = Check(tuple(lines("en", HELD_OUT)), "en", target)
            convert_here(plain, output / target, check, **flags)


QUESTIONS = [
    ("nllb", {"target_lang": "es"}, None, "no such target language"),
    ("mbart25", {}, None, "Pass --source-lang and --target-lang"),
    ("mt5", {}, None, "--task-phrase"),
    ("madlad", {"source_prefix": ""}, None, "which of its languages to write"),
    ("marian", {}, Check(source="en", target="es"), "--check-pair: es is not one of de, fr"),
]


@pytest.mark.parametrize(("name", "flags", "check", "expected"), QUESTIONS)
def test_a_question_comes_before_the_weights_are_needed(
    name, flags, check, expected, hf_models, tmp_path, output
):
    no_weights = shutil.ignore_patterns("*.safetensors")
    folder = shutil.copytree(hf_models / name, tmp_path / "model", ignore=no_weights)
    with pytest.raises(UserError, match=expected):
        convert_here(folder, output, check, **flags)


def cut(path):
    path.write_bytes(path.read_bytes()[:5000])


def point(path):
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")


def plant(folder):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(folder / "planted"),)

    (folder / "model.safetensors").unlink()
    (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Planted(), protocol=2))


DAMAGE = {
    "code": ("madlad", plant, "would run code"),
    "a language model": (
        "mt5",
        lambda f: edit_json(f / "config.json", model_type="gpt2"),
        "'gpt2'",
    ),
    "a pointer": ("madlad", lambda f: point(f / "model.safetensors"), "Git LFS pointer"),
    "cut weights": ("madlad", lambda f: cut(f / "model.safetensors"), "cut short"),
    "missing weights": ("madlad", lambda f: edit_json(f / "config.json", num_layers=2), "lack"),
    "a cut tokenizer": ("madlad", lambda f: cut(f / "spiece.model"), "not a SentencePiece"),
    "two vocabularies": (
        "marian",
        lambda f: edit_json(f / "tokenizer_config.json", separate_vocabs=True),
        "a vocabulary for each side",
    ),
    "another model's vocabulary": (
        "marian",
        lambda f: (f / "vocab.json").write_text('{"<unk>": 0, ">>deu<<": 1}'),
        "not this model's tokenizer",
    ),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_refusals(case, hf_models, tmp_path, output):
    name, damage, expected = DAMAGE[case]
    folder = shutil.copytree(hf_models / name, tmp_path / "model")
    damage(folder)
    assert expected in refusal(convert(folder, output), output)
    assert not (folder / "planted").exists()


def test_a_language_that_the_model_lacks_is_refused(hf_models, output):
    message = refusal(convert(hf_models / "madlad", output, "--target-lang", "es"), output)
    assert "It has de, fr, en, zh-Hant" in message
