"""A bundle's id follows its content, and nothing else."""

import json

import pytest

from ct2serve.bundle.identity import bundle_id
from ct2serve.bundle.stamp import Stamp, read_stamp
from support.serving import run

STAMP = {
    "format_version": 1, "converter_version": "4.9.4", "binary_version": 6, "spec_revision": 7,
    "quantization": "int8", "source": {"location": "/training/checkpoint.pt"},
    "files": {"model.bin": {"size": 1, "sha256": "a"}, "config.json": {"size": 1, "sha256": "b"}},
    "languages": [{"sources": ["en"], "targets": ["de"]}],
    "max_source_tokens": 128, "max_target_tokens": 128,
    "recipe": {"source_tokenizer": {"type": "none"}, "target_tokenizer": {"type": "none"}},
}  # fmt: skip


def id_with(**changes):
    return bundle_id(Stamp.model_validate(STAMP | changes))


def test_the_id_is_the_same_in_every_release_and_wherever_the_bundle_was_made():
    assert id_with() == "8faebfc19fc5"
    assert id_with(source={"location": "elsewhere.pt"}, libraries={"torch": "3"}) == id_with()
    assert id_with(files=dict(reversed(STAMP["files"].items()))) == id_with()


@pytest.mark.parametrize(
    "change",
    [
        {"files": STAMP["files"] | {"model.bin": {"size": 1, "sha256": "c"}}},
        {"recipe": STAMP["recipe"] | {"source_suffix": ["</s>"]}},
        {"languages": [{"sources": ["en"], "targets": ["nl"]}]},
        {"max_source_tokens": 64},
    ],
)
def test_what_changes_a_translation_changes_the_id(change):
    assert id_with(**change) != id_with()


def test_inspect_shows_the_id_or_that_there_is_none(bundle, tmp_path):
    identity = bundle_id(read_stamp(bundle))
    assert identity in run("inspect", bundle).stdout
    assert json.loads(run("inspect", bundle, "--json").stdout)["bundle_id"] == identity
    (tmp_path / "model.bin").symlink_to(bundle / "model.bin")
    assert json.loads(run("inspect", tmp_path, "--json").stdout)["bundle_id"] is None
