"""On a real card. tests/fake_gpu covers what it can without one."""

import pytest

from support.serving import run

pytestmark = pytest.mark.gpu


def test_float32_on_the_gpu_agrees_with_fairseq(serve, toy, pairs):
    server = serve(toy({"device": "cuda", "replicas": 2}))
    model = server.models()["toy"]
    assert (model["device"], model["replicas"]) == ("cuda:0", 2)
    sources, expected = zip(*pairs, strict=True)
    outputs = server.translate(sources, raw=True)
    assert sum(a == b for a, b in zip(outputs, expected, strict=True)) >= len(pairs) - 2


def test_the_selftest_passes_on_every_card(bundle, runtime_env):
    result = run("selftest", bundle, "--device", "all", "--seconds", 1, env=runtime_env)
    assert result.returncode == 0, result.stdout


def test_auto_takes_the_gpu_and_a_type_in_which_t5_does_not_overflow(serve, t5):
    server = serve({"models": {"t5": {"path": t5}}})
    model = server.models()["t5"]
    assert (model["device"], model["reason"]) == ("cuda:0", None)
    assert "float16" not in model["compute_type"]
    assert server.translate("The house is small.", target="de") == "Das Haus ist klein."


def test_a_checker_judges_on_the_gpu_as_on_the_cpu(serve, toy, checker):
    translations = ["Die Frau liest ein Buch.", "Morgen soll es stark regnen."]
    pairs = [{"text": "The woman reads a book.", "translation": each} for each in translations]
    qualities = {}
    for device in ("cpu", "cuda:0"):
        client = serve(toy() | {"checker": {"path": checker, "device": device}}).client
        assert client.get("/models").json()["checker"]["device"] == device
        reply = client.post("/quality", json={"source": "en", "target": "de", "pairs": pairs})
        qualities[device] = [each["quality"] for each in reply.json()["pairs"]]
    assert qualities["cuda:0"] == pytest.approx(qualities["cpu"], abs=0.05)
