"""A file that is not what its name says is named for what it is, wherever it is met."""

import codecs
import gzip
import json
import re
import shutil
import struct
import tarfile
import zipfile

import numpy
import pytest
import torch
from packaging.version import Version
from safetensors.numpy import save_file

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.vocabulary import read_vocabulary, vocabulary_file
from ct2serve.bundle.weights import read_header
from ct2serve.converters.families.huggingface import weights_files
from ct2serve.converters.sources.archives import unpack
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.models.folder import examine
from support.converting import convert_here
from support.serving import run

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
PAGE = '\ufeff\r\n<!DOCTYPE HTML>\r\n<html lang="en"><title>404</title>'


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model/notes.txt", "Notes")


def write_tar(path):
    with tarfile.open(path, "w") as archive:
        archive.addfile(tarfile.TarInfo("model/notes.txt"))


def write_npz(path):
    with path.open("wb") as file:
        numpy.savez(file, Wemb=numpy.ones(3))


def write_torch(path, **options):
    torch.save({"weight": torch.ones(3)}, path, **options)


def write_cut_torch(path):
    write_torch(path)
    path.write_bytes(path.read_bytes()[:-200])


def write_old_torch(path):
    write_torch(path, _use_new_zipfile_serialization=False)


WEIGHTS = {
    "PyTorch": (write_torch, "is a PyTorch file.*pytorch_model.bin.*ct2serve convert"),
    "PyTorch, cut": (write_cut_torch, "is a PyTorch file"),
    "PyTorch before 1.6": (write_old_torch, "is a PyTorch file"),
    "safetensors": (lambda p: save_file({"w": numpy.ones(3)}, p), "is a safetensors file"),
    "npz": (write_npz, "is a NumPy .npz file"),
    "Marian": (lambda p: p.write_bytes(struct.pack("4Q", 1, 2, 5, 0)), "Marian's binary format"),
    "pointer": (lambda p: p.write_text(POINTER), "is a Git LFS pointer.*git lfs pull"),
    "page": (lambda p: p.write_bytes(PAGE.encode()), "is a web page.*direct link"),
    "XML error": (lambda p: p.write_text('<?xml version="1.0"?>\n<Error>'), "is a web page"),
    "text error": (lambda p: p.write_text("Entry not found"), "is a text file"),
    "zip": (write_zip, "is a zip archive.*Unpack it"),
    "tar": (write_tar, "is a tar archive"),
    "gzip": (lambda p: p.write_bytes(gzip.compress(b"weights")), "is a compressed file"),
    "link": (lambda p: p.symlink_to("../blobs/0a"), "is a link to ../blobs/0a, which does not"),
}


@pytest.mark.parametrize("kind", WEIGHTS)
def test_what_model_bin_really_is(kind, tmp_path):
    write, expected = WEIGHTS[kind]
    write(tmp_path / "model.bin")
    with pytest.raises(UserError, match=expected):
        read_header(tmp_path)


def test_other_weights_and_archives_are_told_by_their_content_too(tmp_path):
    write_torch(tmp_path / "model.safetensors")
    with pytest.raises(UserError, match="is a PyTorch file"):
        weights_files(tmp_path)
    (tmp_path / "model.zip").write_text(PAGE, "utf-8")
    with pytest.raises(UserError, match="is a web page, not the archive"):
        unpack(tmp_path / "model.zip", tmp_path / "page", 1e6)
    write_zip(tmp_path / "model.tar.gz")
    unpack(tmp_path / "model.tar.gz", tmp_path / "files", 1e6)
    assert (tmp_path / "files/model/notes.txt").read_text() == "Notes"


def test_portuguese_text_is_not_taken_for_a_checkpoint(tmp_path):
    (tmp_path / "test.pt").write_text("<html> é uma etiqueta.\n", "utf-8")
    assert read_text(tmp_path / "test.pt", "reference") == "<html> é uma etiqueta.\n"


@pytest.fixture
def plain(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "plain", ignore=shutil.ignore_patterns("ct2serve.*"))


def replace_vocabulary(folder, suffix, spell):
    """Write the target's tokens in another way, and return them."""
    tokens, path = read_vocabulary(folder, "target"), vocabulary_file(folder, "target")
    path.unlink()
    path.with_suffix(suffix).write_bytes(spell(tokens).encode())
    return tokens


def lines(tokens, end="\n"):
    return "".join(token + end for token in tokens)


def table(tokens):
    return json.dumps({token: index for index, token in enumerate(tokens)})


VOCABULARIES = {
    "JSON as .txt": (".txt", json.dumps, "is a JSON vocabulary.*Name it target_vocabulary.json"),
    "lines as .json": (".json", lines, "a token on each line.*Name it target_vocabulary.txt"),
    "vocab.json": (".json", table, "is a tokenizer's table of ids"),
    "vocab.json as .txt": (".txt", table, "is a tokenizer's table of ids"),
    "cut JSON": (".json", lambda t: json.dumps(t, indent=2)[:-9], "is not valid JSON"),
    "a page": (".txt", lambda _: PAGE, "is a web page"),
    "a token less": (".txt", lambda t: lines(t[1:]), r"has \d+ tokens, and model.bin has \d+"),
    "a token more": (".json", lambda t: json.dumps(["new", *t]), r"has \d+ tokens"),
    "a byte-order mark": (".txt", lambda t: "\ufeff" + lines(t), "part of the token '<s>'"),
    "no last CRLF": (".txt", "\r\n".join, "Windows line ends"),
    "a few CRLF": (".txt", lambda t: lines(t[:4], "\r\n") + lines(t[4:]), "in place of '<s>'"),
    "spaces": (".txt", lambda t: lines(t, " \n"), "has '<s> ' in place of '<s>'"),
    "a comment": (".json", lambda t: "// Ours\n" + json.dumps(t, indent=2), "is not valid JSON"),
}


@pytest.mark.parametrize("kind", VOCABULARIES)
def test_a_vocabulary_that_would_be_misread_is_found_before_loading(kind, plain):
    suffix, spell, expected = VOCABULARIES[kind]
    replace_vocabulary(plain, suffix, spell)
    assert re.search(expected, " ".join(examine(ModelConfig(path=plain)).damage))


@pytest.mark.parametrize(
    ("spell", "misread_before"),
    [(lambda t: lines(t, "\r\n"), [Version("3.3")]), (lambda t: lines(t) + "\n", [])],
    ids=["CRLF", "an empty last line"],
)
def test_a_vocabulary_that_ctranslate2_reads_rightly_is_taken(spell, misread_before, plain):
    tokens = replace_vocabulary(plain, ".txt", spell)
    folder = examine(ModelConfig(path=plain))
    assert read_vocabulary(plain, "target")[: len(tokens)] == tokens and not folder.damage
    assert [since for since, _ in folder.misread_before] == misread_before


@pytest.mark.parametrize(
    ("data", "tokens"),
    [
        (b"a\rb\n\r\nc\nd\n", ["a\rb", "\r", "c", "d"]),
        (b'[\n"a\nb\n', ["[", '"a', "b"]),
        (codecs.BOM_UTF8 + b"<blank>\na\n", ["<blank>", "a"]),
    ],
    ids=["CR in a token", "like JSON", "a mark on unused padding"],
)
def test_odd_tokens_keep_their_ids(data, tokens, tmp_path):
    (tmp_path / "shared_vocabulary.txt").write_bytes(data)
    assert read_vocabulary(tmp_path, "source") == tokens


def test_a_translator_does_not_read_an_encoders_vocabulary(plain):
    path = vocabulary_file(plain, "source")
    path.rename(path.with_stem("vocabulary"))
    with pytest.raises(UserError, match="name it shared_vocabulary"):
        read_vocabulary(plain, "source")


def test_a_bundles_replaced_file_is_named_beside_its_size(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    (copy / "model.bin").write_text(POINTER)
    (damage,) = examine(ModelConfig(path=copy)).damage
    assert "the stamp says" in damage and "is a Git LFS pointer" in damage


def test_a_configured_tokenizer_is_looked_at_before_loading(plain):
    (plain / "bpecodes").write_text(PAGE, "utf-8")
    tokenizer = {"type": "bpe", "codes": str(plain / "bpecodes")}
    config = ModelConfig.model_validate({"path": plain, "tokenizer": tokenizer})
    assert "bpecodes is a web page" in examine(config).misconfigured[0]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda folder: write_torch(folder / "model.bin"), "model.bin is a PyTorch file"),
        (lambda folder: replace_vocabulary(folder, ".txt", json.dumps), "is a JSON vocabulary"),
    ],
    ids=["weights", "vocabulary"],
)
def test_every_way_in_says_the_same(spoil, expected, plain, tmp_path):
    spoil(plain)
    entry = {"path": str(plain), "tokenizer": {"type": "none"}}
    config = tmp_path / "models.yaml"
    config.write_text(json.dumps({"models": {"toy": entry}}))
    for command in (("inspect", plain), ("doctor", "--config", config)):
        result = run(*command)
        assert result.returncode == 1 and expected in result.stdout
    with pytest.raises(ct2serve.Error, match=expected):
        ct2serve.Translator(config).translate("The gate is open.", model="toy")
    with pytest.raises(UserError, match=expected):
        convert_here(plain, tmp_path / "out", source_lang="en", target_lang="de")
