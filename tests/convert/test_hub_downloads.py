"""The hub's real client, against a small stand-in for the hub that can be made to fail."""

import hashlib
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import safetensors.numpy

from ct2serve.bundle.stamp import read_stamp
from support import serving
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


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        if hub.limited:
            hub.limited -= 1
            return self.reply(429, b"", {"Retry-After": "0"})
        if hub.model not in path:
            return self.reply(401, b"", {"X-Error-Code": "RepoNotFound"})
        kind, revision, *name = path.partition(f"{hub.model}/")[2].split("/", 2)
        if (commit := COMMITS.get(revision, revision)) not in COMMITS.values():
            return self.reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
        if kind == "revision":
            return self.reply(200, json.dumps({"id": hub.model, "sha": commit}).encode())
        if kind == "tree":
            tree = [
                {"type": "file", "path": n, "size": hub.sizes.get(n, len(data)), "oid": tag(data)}
                for n, data in hub.files.items()
            ]
            return self.reply(200, json.dumps(tree).encode())
        data = hub.files[name[0]]
        if self.command == "GET":
            hub.fetched.append(name[0])
        headers = {"ETag": f'"{tag(data)}"', "X-Repo-Commit": commit}
        if start := int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0]):
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        drop = self.command == "GET" and name[0] == "model.safetensors" and hub.drops
        hub.drops -= bool(drop)
        return self.reply(206 if start else 200, data[start:], headers, 1000 if drop else None)

    do_HEAD = do_GET

    def reply(self, status, body, headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


def tag(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(hf_models, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {path.name: path.read_bytes() for path in (hf_models / "marian").iterdir()}
        server.files |= dict.fromkeys(
            ("pytorch_model.bin", "tf_model.h5", "onnx/config.json"), b"x"
        )
        server.files["README.md"] = (
            b"* source language(s): eng fra\r\n* target language(s): deu\r\n"
        )
        server.model = MODEL
        server.fetched, server.sizes, server.limited, server.drops = [], {}, 0, 0
        server.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "downloads"),
            "HF_HUB_CACHE": str(tmp_path / "downloads" / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_survives_faults_converts_offline_and_can_be_cleaned(hub, tmp_path, output):
    hub.limited, hub.drops = 2, 1
    converted(MODEL, output, "--revision", "v1", env=hub.env)
    assert (hub.limited, hub.drops) == (0, 0)
    assert read_stamp(output).source.revision == COMMITS["v1"]
    assert pairs(output) == {("en", "de"), ("fr", "de")}  # from the model card
    unneeded = {"pytorch_model.bin", "tf_model.h5", "onnx/config.json", "reference.json"}
    assert set(hub.fetched) == hub.files.keys() - unneeded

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


def test_weights_that_would_not_fit_are_not_fetched(hub, output):
    hub.sizes["model.safetensors"] = 10**18
    assert "set HF_HOME to another disk" in refusal(convert(MODEL, output, env=hub.env), output)
    assert "model.safetensors" not in hub.fetched


def test_cached_bin_weights_serve_where_the_hub_also_has_sharded_safetensors(
    hub, hf_models, output
):
    import torch
    from huggingface_hub import hf_hub_download

    tensors = safetensors.numpy.load(hub.files.pop("model.safetensors"))
    torch.save({name: torch.tensor(v) for name, v in tensors.items()}, saved := io.BytesIO())
    hub.files["pytorch_model.bin"] = saved.getvalue()
    shards = {n: f"model-0000{i % 2 + 1}-of-00002.safetensors" for i, n in enumerate(tensors)}
    for shard in set(shards.values()):
        hub.files[shard] = safetensors.numpy.save(
            {n: tensors[n] for n in shards if shards[n] == shard}
        )
    hub.files["model.safetensors.index.json"] = json.dumps({"weight_map": shards}).encode()
    place = {
        "endpoint": hub.env["HF_ENDPOINT"],
        "cache_dir": hub.env["HF_HUB_CACHE"],
        "token": False,
    }
    for name in ("pytorch_model.bin", "model-00001-of-00002.safetensors"):
        hf_hub_download(MODEL, name, **place)

    converted(MODEL, output, "--quantization", "float32", env=hub.env)
    assert "model-00002-of-00002.safetensors" not in hub.fetched
    assert_matches(output, reference(hf_models / "marian", ["de"]))


@pytest.fixture
def ready_made(hub, bundle, tmp_path):
    """The toy model with quickmt's file names and no end token of its own, and no torch."""
    hub.files = {path.name: path.read_bytes() for path in bundle.iterdir()}
    del hub.files["ct2serve.json"]
    config = json.loads(hub.files["config.json"]) | {"add_source_eos": False}
    hub.files |= {"config.json": json.dumps(config).encode(), "joint.spm.model": b""}
    hub.files["eole-model/model.00.safetensors"] = b"not needed"
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules.update(torch=None, transformers=None, sacrebleu=None, uv=None)\n"
    )
    hub.env["PYTHONPATH"] = str(tmp_path)
    return hub


def test_a_ready_made_model_converts_by_its_id_without_torch(ready_made, output):
    ready_made.model = "quickmt/quickmt-en-de"
    converted(ready_made.model, output, env=ready_made.env)
    stamp = read_stamp(output)
    assert (stamp.source.revision, stamp.parsed_recipe().source_suffix) == ("a" * 40, ("</s>",))
    assert translate(output, ["The gate is open."], "en", "de") == ["Das Tor ist offen."]
    assert "eole-model/model.00.safetensors" not in ready_made.fetched


def test_a_ready_made_model_is_asked_for_its_languages_before_the_download(ready_made, output):
    assert "Pass --source-lang" in refusal(convert(MODEL, output, env=ready_made.env), output)
    assert "model.bin" not in ready_made.fetched
