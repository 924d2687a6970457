"""Hosts with and without a usable GPU, played by a stand-in for the driver's library."""

import json

import pytest

from ct2serve.bundle.runtimes import parse_runtime
from support.serving import run, write_config


@pytest.fixture
def doctor(bundle, tmp_path):
    def doctor(env, *flags):
        models = {device: {"path": bundle, "device": device} for device in ("auto", "cuda")}
        config = write_config(tmp_path / "models.yaml", {"models": models})
        return run("doctor", "--config", config, *flags, env=env)

    return doctor


@pytest.mark.parametrize(
    ("facts", "image", "words"),
    [
        ({}, "cpu", ["no NVIDIA driver"]),
        ({"driver": "10.1"}, "cpu", ["No supported runtime"]),
        ({"driver": "10.2"}, "cuda10.2", ["offers 10.2", "your own build", "--runtime 2.24.0"]),
        ({"driver": "11.4"}, "cuda11", ["offers 11.4", "'.[cuda11]'", "--runtime 3.24.0"]),
        ({"driver": "12.2"}, "cuda12", ["libcublas.so.12) is missing", "'.[cuda12]'"]),
        ({"driver": "12.2", "cublas": 11}, "cuda12", ["libcublas.so.12) is missing"]),
        (
            {"driver": "12.2", "cublas": 12, "init": 3},
            "cuda12",
            ["initialization error", "nvidia-smi"],
        ),
        ({"driver": "12.2", "cublas": 12, "init": 100}, "cuda12", ["shows no GPU"]),
        ({"driver": "12.2", "cublas": 12, "init": -1}, "cpu", ["crashed"]),
    ],
    ids=str,
)
def test_cuda_is_refused_and_auto_takes_the_cpu_and_both_say_why(host, doctor, facts, image, words):
    result = doctor(host(**facts), "--json")
    report = json.loads(result.stdout)
    auto, cuda = report["models"]["auto"], report["models"]["cuda"]
    assert (result.returncode, report["image"]) == (1, image)
    assert report["image_runtime"] == str(parse_runtime(image))
    is_old = image in ("cuda10.2", "cuda11")
    assert list(report["image_refusals"]) == (["auto", "cuda"] if is_old else [])
    assert (
        (f"`--runtime {image}`" in report["image_notice"]) if is_old else not report["image_notice"]
    )
    assert (auto["loadable"], auto["device"], cuda["loadable"]) == (True, "cpu", False)
    for word in words:
        assert word in auto["reason"] and word in cuda["reason"]


def test_the_runtimes_cuda_is_read_from_its_library(host, doctor):
    report = json.loads(doctor(host("10.2", "2.24.0", cublas=10), "--json").stdout)
    assert report["runtime"] == {"version": "2.24.0", "built_for_cuda": "11.0", "error": None}
    assert "built for CUDA 11.0, and the driver offers 10.2" in report["gpu_obstacles"][0]


def test_doctor_works_when_ctranslate2_does_not_import(doctor, tmp_path):
    (tmp_path / "ctranslate2.py").write_text("raise ImportError('cannot enable executable stack')")
    result = doctor({"PYTHONPATH": str(tmp_path)})
    assert result.returncode == 1
    assert "patchelf" in result.stdout
    assert "Loads" not in result.stdout and not result.stderr


def test_a_runtime_before_2_24_is_named_with_what_to_install(doctor, tmp_path):
    (tmp_path / "ctranslate2-1.20.1.dist-info").mkdir()
    metadata = "Metadata-Version: 2.1\nName: ctranslate2\nVersion: 1.20.1\n"
    (tmp_path / "ctranslate2-1.20.1.dist-info/METADATA").write_text(metadata)
    env = {"PYTHONPATH": str(tmp_path)}
    checked = doctor(env)
    served = run("serve", "--config", tmp_path / "models.yaml", "--port", 0, env=env)
    assert (checked.returncode, served.returncode) == (1, 1)
    for output in (checked.stdout, served.stderr):
        assert "CTranslate2 1.20.1 is installed, and ct2serve needs 2.24.0" in output


def test_a_server_on_an_old_driver_falls_back_only_for_auto(host, serve, bundle):
    models = {device: {"path": bundle, "device": device} for device in ("cuda", "auto")}
    server = serve({"models": models}, env=host("11.4", cublas=12))
    cuda, auto = server.models().values()
    assert (cuda["status"], auto["status"], auto["device"]) == ("refused", "ready", "cpu")
    assert "--runtime 3.24.0 --force`" in cuda["reason"]
    assert f"runs on the CPU: {auto['reason']}" in server.log
    assert "Tor" in server.translate("The gate is open.")


def test_cudas_own_error_is_explained_when_the_probe_saw_nothing_wrong(host, serve, bundle):
    """The real runtime starts CUDA here, and the stand-in is not enough for it."""
    models = {device: {"path": bundle, "device": device} for device in ("cuda", "auto")}
    server = serve({"models": models}, env=host("12.8", cublas=12))
    cuda, auto = server.models().values()
    assert (cuda["status"], auto["status"], auto["device"]) == ("failed", "ready", "cpu")
    assert "CUDA failed" in cuda["reason"] and "CUDA failed" in auto["reason"]


def test_each_card_gets_its_replicas_and_a_budget_of_its_own(host, serve, bundle):
    model = {"path": bundle, "device": ["cuda:0", "cuda:2"], "replicas": 2, "load": "on_demand"}
    absent = {"path": bundle, "device": "cuda:3"}
    env = host("12.8", cublas=12, cards=3)
    server = serve({"models": {"toy": model, "absent": absent}}, env=env, faulty=True)
    server.inject(cuda=["float32", "float16"])
    assert "Tor" in server.translate("The gate is open.")
    (load,) = server.engine_calls("load")
    assert (load["device"], load["device_index"], load["inter_threads"]) == ("cuda", [0, 2], 2)
    assert len(server.engine_calls()) > 4  # a warm-up for each replica
    assert server.metric("model_info", device="cuda:0,cuda:2") == 1
    assert server.metric("batch_budget_tokens", model="toy") == 8192
    assert "There is no cuda:3" in server.models()["absent"]["reason"]
