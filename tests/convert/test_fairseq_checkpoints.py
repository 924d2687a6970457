"""Bilingual fairseq checkpoints as people hold them."""

import json
import shutil

import pytest

from ct2serve.bundle.files import sha256
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters.tools.toolchain import installed_version
from support import converting, serving
from support.converting import convert, converted, refusal, translate
from support.tiny_fairseq import run_with_fairseq

EXACT = ("--quantization", "float32")
ARCHITECTURE = """
from fairseq.models import register_model_architecture
from fairseq.models.transformer import base_architecture

register_model_architecture("transformer", "my_wide_net")(base_architecture)
"""


@pytest.fixture(scope="module")
def saved(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    run_with_fairseq("support.tiny_old_fairseq", checkpoint, folder)
    return folder


@pytest.fixture(scope="module")
def equals_fairseq(checkpoint):
    texts, expected = zip(
        *json.loads((checkpoint.parent / "reference.json").read_text()), strict=True
    )
    return lambda bundle: translate(bundle, texts) == list(expected)


def test_the_stamp_is_true(bundle, checkpoint, equals_fairseq):
    stamp = read_stamp(bundle)
    assert stamp.converter == "ct2-fairseq-converter"
    assert stamp.converter_version == str(installed_version())
    assert stamp.source.sha256 == sha256(checkpoint)
    assert (stamp.max_source_tokens, stamp.max_target_tokens) == (128, 128)
    assert {name: record.sha256 for name, record in stamp.files.items()} == {
        path.name: sha256(path) for path in bundle.iterdir() if path.name != "ct2serve.json"
    }
    assert equals_fairseq(bundle)


def test_an_ensemble_from_fairseq_0_6_that_went_through_windows(
    saved, checkpoint, equals_fairseq, tmp_path
):
    folder = tmp_path / "packed" / "wmt19 en-de ensemble"
    folder.mkdir(parents=True)
    shutil.copy(saved / "old.pt", folder / "model1.pt")
    shutil.copy(saved / "lstm.pt", folder / "model2.pt")
    files = {f"dict.{code}.txt": f"DICT.{code.upper()}.TXT" for code in ("en", "de")}
    for name, written in (files | {"bpecodes": "bpecodes"}).items():
        rows = (checkpoint.parent / name).read_text("utf-8").splitlines()
        if name == "bpecodes":  # fastBPE's form: a count on each row, and no header
            rows = [f"{row} 7" for row in rows[1:]]
        (folder / written).write_bytes("\r\n".join([*rows, "", ""]).encode("utf-8-sig"))
    archive = shutil.make_archive(tmp_path / "my model", "bztar", folder.parent)
    output = tmp_path / "new folder" / "my bundle"

    result = converted(archive, output, *converting.check_flags(tmp_path))
    assert "model1.pt, of 2  (the first of an ensemble" in result.stderr
    converting.assert_full_agreement(result)
    assert equals_fairseq(output)
    assert [path.name for path in output.parent.iterdir()] == [output.name]


def test_options_in_omegaconf_and_the_stock_converters_flags(
    saved, checkpoint, equals_fairseq, output
):
    flags = ["--model_path", saved / "omegaconf.pt", "--data_dir", checkpoint.parent]
    flags += ["--output_dir", output, "--no_default_special_tokens", *EXACT]
    result = serving.run("convert", *flags)
    assert result.returncode == 0, result.stderr
    assert equals_fairseq(output)


def test_a_custom_architecture_that_records_no_languages(
    saved, checkpoint, equals_fairseq, tmp_path, output
):
    flags = ["--data-dir", checkpoint.parent, *EXACT]
    message = refusal(convert(saved / "custom.pt", output, *flags), output)
    assert "'my_wide_net'" in message
    assert "--user-dir" in message
    (tmp_path / "extension").mkdir()
    (tmp_path / "extension" / "__init__.py").write_text(ARCHITECTURE)
    converted(saved / "custom.pt", output, *flags, "--user-dir", tmp_path / "extension")
    assert converting.pairs(output) == {("en", "de")}
    assert equals_fairseq(output)


def test_without_tokenizer_files_it_asks_and_then_takes_tokenised_text(
    checkpoint, tmp_path, output
):
    for name in ("checkpoint.pt", "dict.en.txt", "dict.de.txt"):
        shutil.copy(checkpoint.parent / name, tmp_path)
    assert "--tokenizer none" in refusal(convert(tmp_path / "checkpoint.pt", output), output)
    converted(tmp_path / "checkpoint.pt", output, "--tokenizer", "none")
    assert read_stamp(output).quantization == "int8"
    assert translate(output, ["The dog sees a bird ."]) == ["Das Hund sieht ein Vogel ."]


REFUSED = {
    "lstm.pt": "cannot run LSTM or convolutional models",
    "lm.pt": "it is a language model",
    "planted.pt": "would run code that it names, 'posix.mkdir'",
    "planted_old.pt": "would run code that it names, 'posix.mkdir'",
    "cut.pt": "is cut short",
    "cut_old.pt": "is cut short",
    "pointer.pt": "Git LFS pointer",
    "absent.pt": "does not exist",
}


@pytest.fixture(scope="module")
def refused(saved, checkpoint):
    (saved / "cut.pt").write_bytes(checkpoint.read_bytes()[:-2000])
    (saved / "cut_old.pt").write_bytes((saved / "old.pt").read_bytes()[:-2000])
    (saved / "pointer.pt").write_text("version https://git-lfs.github.com/spec/v1\n")
    flags = ("--data-dir", checkpoint.parent)
    return converting.two_at_a_time(
        lambda name: convert(saved / name, saved / f"{name}.out" / "bundle", *flags), REFUSED
    )


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name, refused, saved):
    assert REFUSED[name] in refusal(refused[name].result(), saved / f"{name}.out")
    assert not (saved / "planted").exists()


def test_code_runs_only_with_the_flag_that_says_so(saved, refused, tmp_path, output):
    convert(saved / "planted.pt", output, "--unsafe-deserialization")
    (saved / "planted").rmdir()  # fails if the checkpoint's code did not run


def test_a_folder_of_several_checkpoints_needs_a_choice(saved, output):
    assert "Name one with --checkpoint" in refusal(convert(saved, output), output)
    assert "language model" in refusal(convert(saved, output, "--checkpoint", "LM.pt"), output)
