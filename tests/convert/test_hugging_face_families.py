"""Each Hugging Face family against transformers' own tokenizer and greedy output."""

import json
import os
import pickle
import shutil

import pytest

from ct2serve.bundle.codec import Codecs
from ct2serve.bundle.stamp import read_stamp
from support import converting
from support.converting import assert_matches, convert, converted, pairs, reference, refusal

FLAGS = {
    "marian": [],
    "m2m100": [],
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


ADOPTED = {"marian": ["--source-lang", "en"], "nllb": [], "mbart25": [], "madlad": []}


@pytest.mark.parametrize("name", ADOPTED)
def test_a_plain_folder_of_the_family_is_adopted(name, hf_models, made, tmp_path, output):
    plain = shutil.copytree(made[0] / name, tmp_path / "plain")
    (plain / "ct2serve.json").unlink()
    converted(plain, output, *ADOPTED[name])
    assert_matches(output, reference(hf_models / name))


def test_an_adopted_t5_must_be_given_its_task(hf_models, made, tmp_path, output):
    plain = shutil.copytree(made[0] / "mt5", tmp_path / "plain")
    (plain / "ct2serve.json").unlink()
    assert "--task-phrase" in refusal(convert(plain, output, *FLAGS["mt5"][:4]), output)
    converted(plain, output, *FLAGS["mt5"])
    assert_matches(output, reference(hf_models / "mt5"))
    assert not read_stamp(output).float16_safe


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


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
    "a language model": ("mt5", lambda f: edit(f / "config.json", model_type="gpt2"), "'gpt2'"),
    "no task phrase": ("mt5", lambda f: None, "--task-phrase"),
    "a pointer": ("madlad", lambda f: point(f / "model.safetensors"), "Git LFS pointer"),
    "cut weights": ("madlad", lambda f: cut(f / "model.safetensors"), "cut short"),
    "missing weights": ("madlad", lambda f: edit(f / "config.json", num_layers=2), "lack"),
    "a cut tokenizer": ("madlad", lambda f: cut(f / "spiece.model"), "not a SentencePiece"),
    "no pair": ("mbart25", lambda f: None, "Pass --source-lang and --target-lang"),
    "two vocabularies": (
        "marian",
        lambda f: edit(f / "tokenizer_config.json", separate_vocabs=True),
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
