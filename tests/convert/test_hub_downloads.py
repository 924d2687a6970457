"""The hub's real client, against a small stand-in for the hub that can be made to fail."""

import io
import json

import pytest
import safetensors.numpy

from ct2serve.bundle.stamp import read_stamp
from support import serving, stand_in_hub
from support.adding import without_convert_extra
from support.converting import (
    assert_matches,
    convert,
    converted,
    pairs,
    reference,
    refusal,
    translate,
)

MODEL = "someone/opus-mt-mul"
COMMITS = {"main": "a" * 40, "v1": "b" * 40}


class Handler(stand_in_hub.Handler):
    """Also knows the tag v1, and answers the next `limited` requests with 429."""

    def do_GET(self):
        if self.server.limited:
            self.server.limited -= 1
            return self.reply(429, headers={"Retry-After": "0"})
        self.path = self.path.replace("/v1", f"/{COMMITS['v1']}")
        return super().do_GET()

    do_HEAD = do_GET


@pytest.fixture
def repository(hf_models):
    files = {path.name: path.read_bytes() for path in (hf_models / "marian").iterdir()}
    files |= dict.fromkeys(("pytorch_model.bin", "tf_model.h5", "onnx/config.json"), b"x")
    files["README.md"] = b"* source language(s): eng fra\r\n* target language(s): deu\r\n"
    return stand_in_hub.Repository(files, commits=[COMMITS["v1"], COMMITS["main"]])


@pytest.fixture
def hub(repository, tmp_path):
    with stand_in_hub.stand_in_hub(tmp_path / "downloads") as server:
        server.RequestHandlerClass, server.limited = Handler, 0
        server.models[MODEL] = repository
        yield server


def fetched(hub):
    return {name for _, name in hub.downloaded}


def test_a_download_survives_faults_converts_offline_and_can_be_cleaned(
    hub, repository, tmp_path, output
):
    hub.limited, repository.dropped_downloads = 2, 1
    converted(MODEL, output, "--revision", "v1", env=hub.env)
    assert (hub.limited, repository.dropped_downloads) == (0, 0)
    assert read_stamp(output).source.revision == COMMITS["v1"]
    assert pairs(output) == {("en", "de"), ("fr", "de")}  # from the model card
    unneeded = {"pytorch_model.bin", "tf_model.h5", "onnx/config.json", "reference.json"}
    assert fetched(hub) == repository.files.keys() - unneeded

    hub.shutdown()
    hub.server_close()
    converted(MODEL, tmp_path / "offline", "--revision", "v1", env=hub.env)
    assert read_stamp(tmp_path / "offline").files == read_stamp(output).files

    assert MODEL in serving.run("toolchain", "show", env=hub.env).stdout
    assert "Freed" in serving.run("toolchain", "clean", "--model", MODEL, env=hub.env).stdout
    assert MODEL not in serving.run("toolchain", "show", env=hub.env).stdout


def test_a_lasting_rate_limit_is_explained(hub, output):
    hub.limited = 1000
    assert "(it answered 429). The hub is limiting" in refusal(
        convert(MODEL, output, env=hub.env), output
    )
    assert hub.limited < 997, "it was not retried"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["someone/else"], "needs HF_TOKEN"), ([MODEL, "--revision", "v9"], "--revision")],
)
def test_what_the_hub_lacks_is_explained(arguments, expected, hub, output):
    assert expected in refusal(convert(arguments[0], output, *arguments[1:], env=hub.env), output)


def test_weights_that_would_not_fit_are_not_fetched(hub, repository, output):
    class Huge(bytes):
        def __len__(self):
            return 10**18

    repository.files["model.safetensors"] = Huge()
    assert "set HF_HOME to another disk" in refusal(convert(MODEL, output, env=hub.env), output)
    assert "model.safetensors" not in fetched(hub)


def test_cached_bin_weights_serve_where_the_hub_also_has_sharded_safetensors(
    hub, repository, hf_models, output
):
    import torch
    from huggingface_hub import hf_hub_download

    tensors = safetensors.numpy.load(repository.files.pop("model.safetensors"))
    torch.save({name: torch.tensor(v) for name, v in tensors.items()}, saved := io.BytesIO())
    repository.files["pytorch_model.bin"] = saved.getvalue()
    shards = {n: f"model-0000{i % 2 + 1}-of-00002.safetensors" for i, n in enumerate(tensors)}
    for shard in set(shards.values()):
        repository.files[shard] = safetensors.numpy.save(
            {n: tensors[n] for n in shards if shards[n] == shard}
        )
    repository.files["model.safetensors.index.json"] = json.dumps({"weight_map": shards}).encode()
    place = {
        "endpoint": hub.env["HF_ENDPOINT"],
        "cache_dir": hub.env["HF_HUB_CACHE"],
        "token": False,
    }
    for name in ("pytorch_model.bin", "model-00001-of-00002.safetensors"):
        hf_hub_download(MODEL, name, **place)

    converted(MODEL, output, "--quantization", "float32", env=hub.env)
    assert "model-00002-of-00002.safetensors" not in fetched(hub)
    assert_matches(output, reference(hf_models / "marian", ["de"]))


@pytest.fixture
def ready_made(hub, repository, bundle, tmp_path):
    """The toy model with quickmt's file names and no end token of its own, and no torch."""
    repository.files = {path.name: path.read_bytes() for path in bundle.iterdir()}
    del repository.files["ct2serve.json"]
    config = json.loads(repository.files["config.json"]) | {"add_source_eos": False}
    repository.files |= {"config.json": json.dumps(config).encode(), "joint.spm.model": b""}
    repository.files["eole-model/model.00.safetensors"] = b"not needed"
    hub.env |= without_convert_extra(tmp_path)
    return hub


def test_a_ready_made_model_converts_by_its_id_without_torch(ready_made, output):
    ready_made.models["quickmt/quickmt-en-de"] = ready_made.models[MODEL]
    # The toy model scores the same with and without its end token, so it cannot settle that.
    converted("quickmt/quickmt-en-de", output, "--source-suffix", "</s>", env=ready_made.env)
    stamp = read_stamp(output)
    assert (stamp.source.revision, stamp.parsed_recipe().source_suffix) == ("a" * 40, ("</s>",))
    assert translate(output, ["The gate is open."], "en", "de") == ["Das Tor ist offen."]
    assert "eole-model/model.00.safetensors" not in fetched(ready_made)


def test_a_ready_made_model_is_asked_for_its_languages_before_the_download(ready_made, output):
    assert "Pass --source-lang" in refusal(convert(MODEL, output, env=ready_made.env), output)
    assert "model.bin" not in fetched(ready_made)
