"""A bundle appears whole or not at all, and `--force` loses nothing."""

import collections
import json
import resource
import shutil
import signal
import subprocess

import pytest

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import read_stamp
from ct2serve.converters import convert as conversion
from ct2serve.converters.tools import toolchain
from support import serving
from support.converting import convert, converted, refusal, unstamped

PAIR = ("--source-lang", "en", "--target-lang", "de")


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def old(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "models" / "old")


@pytest.fixture
def plain(bundle, tmp_path):
    return unstamped(bundle, tmp_path / "plain")


def test_a_bundle_is_replaced_only_with_force_and_keeps_the_users_files(plain, old):
    (old / "notes.txt").write_text("mine")
    (old / "target.spm").write_text("the old model's")
    flags = ("--source-lang", "en-GB", "--target-lang", "de")
    before = contents(old.parent)
    assert "--force" in convert(plain, old, *flags).stderr
    assert contents(old.parent) == before

    converted(plain, old, *flags, "--force")
    stamp = read_stamp(old)
    assert stamp.languages[0].sources == ("en-GB",)
    assert contents(old).keys() == {*stamp.files, "ct2serve.json", "notes.txt"}
    assert list(old.parent.iterdir()) == [old]


def test_force_keeps_the_old_bundle_if_the_new_one_cannot_translate(plain, old):
    vocabulary = plain / "target_vocabulary.json"
    tokens = json.loads(vocabulary.read_text())
    vocabulary.write_text(json.dumps(tokens[:4] + ["<unk>"] * len(tokens[4:])))
    before = contents(old.parent)
    result = convert(plain, old, *PAIR, "--tokenizer", "none", "--force")
    assert result.returncode == 1
    assert "Translating a test sentence" in result.stderr
    assert contents(old.parent) == before


def test_force_replaces_neither_another_folder_nor_its_own_input(plain, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.tex").write_text("mine")
    before = contents(tmp_path)
    assert "not a converted model" in convert(plain, tmp_path / "thesis", "--force").stderr
    assert "would delete" in convert(plain, plain, *PAIR, "--force").stderr
    assert contents(tmp_path) == before


def test_a_write_that_fails_leaves_nothing(hf_models, output):
    def limit():  # stands in for a disk that fills up
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [*serving.COMMAND, "convert", hf_models / "marian_native", "--output", output]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert "could not be written: File too large" in refusal(result, output)


def test_free_space_is_checked_first(hf_models, output, monkeypatch):
    usage = collections.namedtuple("usage", "free")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage(1000))
    options = ConvertOptions.model_validate({"from": str(hf_models / "marian")})
    with pytest.raises(UserError, match="The bundle needs about"):
        conversion.convert(options, output)
    assert not list(output.parent.iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_conversion_that_is_ended_leaves_no_bundle(number, checkpoint, plain, tmp_path):
    output = tmp_path / "models" / "new"
    output.parent.mkdir()
    archive = shutil.make_archive(tmp_path / "model", "zip", checkpoint.parent)
    command = [*serving.COMMAND, "convert", archive, "--output", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("Reading the checkpoint" in line for line in process.stderr)
        process.send_signal(number)
    assert not output.exists()
    if number == signal.SIGKILL:  # it could not tidy up, so the next conversion does
        converted(plain, output, *PAIR)
        shutil.rmtree(output)
    assert not list(output.parent.iterdir())


def test_without_the_extra_only_adoption_works(checkpoint, plain, output, monkeypatch):
    monkeypatch.setattr(toolchain, "_EXTRA_MODULES", ("a_module_that_is_not_installed",))
    with pytest.raises(UserError, match=r"pip install '\.\[convert\]'"):
        conversion.convert(ConvertOptions.model_validate({"from": str(checkpoint)}), output)
    options = {"from": str(plain), "source_lang": "en", "target_lang": "de"}
    assert conversion.convert(ConvertOptions.model_validate(options), output).converter is None
