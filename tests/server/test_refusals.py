"""Every row of the gate, as a server and `inspect` show it."""

import json
import shutil
import struct

import pytest

from support.serving import error_of, run
from support.stamps import restamped


@pytest.fixture(scope="module")
def folders(bundle, tmp_path_factory):
    root = tmp_path_factory.mktemp("gate")
    recipe = json.loads((bundle / "ct2serve.json").read_text())["recipe"]
    changes = {
        "newer": {"converter_version": "4.10.0"},
        "format": {"format_version": 2},
        "recipe": {"recipe": recipe | {"reverse_words": True}},
        "unversioned": {"converter_version": None, "required_cuda": None},
        "both": {"converter_version": "9.0.0"},
        **{name: {} for name in ("binary", "revision", "cut", "lost", "plain")},
    }
    made = {name: restamped(bundle, root, name, **change) for name, change in changes.items()}
    for name, offset in (("binary", 0), ("revision", 22)):
        with (made[name] / "model.bin").open("r+b") as weights:
            weights.seek(offset)
            weights.write(struct.pack("<I", 99))
    with (made["cut"] / "model.bin").open("r+b") as weights:
        weights.truncate(5000)
    for name in ("lost", "both"):
        next(made[name].glob("*vocabulary*")).unlink()
    (made["plain"] / "ct2serve.json").unlink()
    return made


@pytest.fixture(scope="module")
def server(serve_module, folders, bundle):
    stamp = json.loads((bundle / "ct2serve.json").read_text())
    tokenizer = stamp["recipe"]["source_tokenizer"]
    codes = str(bundle / tokenizer["codes"])
    models = {name: {"path": path} for name, path in folders.items()} | {
        "good": {"path": bundle, "beam_size": 1},
        "allowed": {"path": folders["newer"], "allow_newer_converter": True},
        "absent": {"path": "nowhere"},
        "legacy": {
            "path": folders["plain"],
            "beam_size": 1,
            "source_lang": "eu",
            "target_lang": "es",
            "tokenizer": {"type": "bpe", "codes": codes, "moses": True},
        },
    }
    return serve_module({"models": models})


@pytest.mark.parametrize(
    ("name", "label", "words"),
    [
        ("newer", "converter_version", "4.10.0"),
        ("format", "stamp", "format_version 2"),
        ("recipe", "stamp", "reverse_words"),
        ("binary", "header", "binary version 99"),
        ("revision", "header", "revision 99"),
        ("cut", "files", "model.bin has 5,000 bytes"),
        ("lost", "files", "is missing"),
        ("plain", "config", "`tokenizer:`"),
        ("absent", "missing", "no model in"),
    ],
)
def test_a_refusal_shows_everywhere(server, name, label, words):
    model = server.models()[name]
    assert model["status"] == "refused"
    assert words in model["reason"]
    reply = server.post("The gate is open.", model=name)
    assert error_of(reply) == (503, "model_refused")
    assert model["reason"] in reply.json()["error"]["message"]
    assert model["reason"] in server.log
    assert server.metric("model_refusals_total", model=name, reason=label) == 1
    assert server.metric("model_ready", model=name) == 0


def test_a_refusal_names_both_versions_and_the_cure(server, runtime, checkpoint, folders):
    reason = server.models()["newer"]["reason"]
    assert f"CTranslate2 4.10.0, and this server runs {runtime.version}" in reason
    assert f"`ct2serve convert {checkpoint} --output {folders['newer']} " in reason
    assert f"--runtime {runtime.version} --force`" in reason


def test_every_reason_is_given_at_once(server):
    reason = server.models()["both"]["reason"]
    assert "9.0.0" in reason
    assert "is missing" in reason


def test_the_neighbours_serve(server):
    (entry,) = server.post("The gate is open.", source="en", target="de").json()["translations"]
    assert entry["model"] == "unversioned"  # the first for the pair that was not refused
    assert server.client.get("/ready").status_code == 200


@pytest.mark.parametrize(
    ("name", "words"), [("allowed", "4.10.0"), ("unversioned", "No stamp"), ("legacy", "No stamp")]
)
def test_some_load_with_a_warning(server, name, words):
    model = server.models()[name]
    assert model["status"] == "ready"
    assert words in model["warnings"][0]


def test_a_plain_folder_with_its_own_tokenizer_equals_the_bundle(server, pairs):
    sources, expected = zip(*pairs[:20], strict=True)
    assert server.translate(sources, source="eu", target="es", raw=True) == list(expected)


def test_serve_exits_if_no_model_can_be_served(serve, folders):
    server = serve({"models": {"newer": {"path": folders["newer"]}}}, wait=False)
    assert server.process.wait(60) == 1
    assert "4.10.0" in server.log
    assert "No model can be served" in server.log
    assert "Traceback" not in server.log


def test_serve_exits_if_its_only_model_fails_its_warm_up(serve, bundle, tmp_path):
    broken = shutil.copytree(bundle, tmp_path / "broken")
    size = (broken / "model.bin").stat().st_size
    with (broken / "model.bin").open("r+b") as weights:
        weights.seek(size - 64)
        weights.write(b"\xff" * 64)
    server = serve({"models": {"broken": {"path": broken}}}, wait=False)
    assert server.process.wait(60) == 1
    assert "Model 'broken'" in server.log
    assert "Traceback" not in server.log


def test_inspect_shows_the_stamp_and_the_verdict(bundle, folders, runtime, runtime_env):
    good = run("inspect", bundle, env=runtime_env)
    assert good.returncode == 0
    assert f"ct2-fairseq-converter {runtime.version}" in good.stdout
    bad = run("inspect", folders["newer"], "--json", env=runtime_env)
    report = json.loads(bad.stdout)
    assert (bad.returncode, report["loadable"]) == (1, False)
    assert report["stamp"]["converter_version"] == "4.10.0"
    assert report["runtime"] == str(runtime.version)
