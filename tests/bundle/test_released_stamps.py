"""Stamps as a release wrote them. They must open in every later one, so add to them, never edit."""

import hashlib
import shutil

import pytest

from support.serving import run

FORMAT_1 = """{
  "format_version": 1,
  "converter": "ct2-fairseq-converter", "converter_version": "4.9.4", "required_cuda": "12.0",
  "oldest_runtime": null, "binary_version": 6, "spec_revision": 7,
  "quantization": "float32", "float16_safe": true,
  "source": {"location": "checkpoint.pt", "sha256": null, "revision": null,
             "flags": {"quantization": "float32"}},
  "libraries": {"fairseq": "0.12.2", "torch": "2.13.0+cpu"},
  "files": {"model.bin": {"size": %d, "sha256": "%s"}},
  "languages": [{"sources": ["en"], "targets": ["de"]}],
  "max_source_tokens": 128, "max_target_tokens": 128,
  "recipe": {"source_tokenizer": {"type": "bpe", "codes": "shared.codes", "moses": true},
             "target_tokenizer": {"type": "bpe", "codes": "shared.codes", "moses": true}}
}"""
FORMAT_1_BY_4_9_5 = FORMAT_1.replace('"4.9.4"', '"4.9.5"')


@pytest.mark.parametrize("released", [FORMAT_1, FORMAT_1_BY_4_9_5], ids=["4.9.4", "4.9.5"])
def test_a_bundle_of_format_1_translates(bundle, tmp_path, released):
    folder = shutil.copytree(bundle, tmp_path / "model")
    weights = (folder / "model.bin").read_bytes()
    stamp = released % (len(weights), hashlib.sha256(weights).hexdigest())
    (folder / "ct2serve.json").write_text(stamp)
    (tmp_path / "text.txt").write_text("The gate is open.\n")
    result = run("translate", tmp_path / "text.txt", "--model", folder)
    assert result.stdout == "Das Tor ist offen.\n", result.stderr
