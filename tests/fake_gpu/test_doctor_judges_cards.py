"""`doctor`, with the real runtime's library and fake cards of many kinds."""

import json

import pytest

from ct2serve.bundle.runtimes import GPU_RUNTIMES, NAMED_GPU_CODE
from ct2serve.core.engine import build
from support.serving import run, write_config


@pytest.fixture
def doctor(bundle, tmp_path):
    def doctor(gpu, *flags, devices=("auto", "cuda")):
        models = {device: {"path": bundle, "device": device} for device in devices}
        config = write_config(tmp_path / "models.yaml", {"models": models})
        return run("doctor", "--config", config, *flags, env=gpu.env)

    return doctor


def test_the_table_of_gpu_code_is_what_the_wheel_holds(runtime, monkeypatch):
    name = {release: name for name, release in GPU_RUNTIMES.items()}[runtime.version]
    if runtime.folder:
        libraries = list(runtime.folder.glob("ctranslate2.libs/libctranslate2*"))
        monkeypatch.setattr(build, "_libraries", lambda: libraries)
    published = "cuda11" if name == "cuda10.2" else name  # pip's 2.24.0 is for CUDA 11
    assert build.read_build() == (int(published[4:]), NAMED_GPU_CODE[published])


@pytest.mark.parametrize("driver", ["12.0", "13.0"])
def test_a_fitting_host_passes(host, doctor, driver):
    result = doctor(host(driver=driver, cards=(75, 75), mib=16384))
    assert result.returncode == 0
    for words in (f"CUDA {driver}", "built for CUDA 1", "nvidia/cublas/lib/libcublas.so.1"):
        assert words in result.stdout
    assert "Fake 1, 16 GiB, capability 7.5; float16" in result.stdout
    assert result.stdout.count("Loads, on cuda:0.") == 2


def test_an_h100_on_driver_535_needs_the_cuda11_runtime(host, doctor, runtime):
    result = doctor(host(driver="12.2", cards=(90,)), "--json")
    report = json.loads(result.stdout)
    auto, cuda = report["models"].values()
    assert report["image"] == "cuda11"
    if runtime.version.major < 4:
        assert (result.returncode, report["gpus"][0]["code"], cuda["device"]) == (
            0,
            "ptx",
            "cuda:0",
        )
        assert "CUDA_CACHE_PATH" in cuda["warnings"][0]
    else:
        assert (result.returncode, report["gpus"][0]["code"], auto["device"]) == (1, "none", "cpu")
        for words in ("driver 570", "'.[cuda11]'", "--runtime 3.24.0 --force"):
            assert words in cuda["reason"]


def test_a_card_that_fails_its_check_is_not_said_to_load(host, doctor):
    gpu = host(cards=(86, 86), broken=1)
    assert doctor(gpu).returncode == 0  # no model wants that card
    result = doctor(host(cards=(86,), broken=0))
    assert result.returncode == 1
    assert "Loads, on cuda" not in result.stdout
    assert "Refused. CTranslate2 could not use cuda:0: CUDA failed with error init" in result.stdout
    assert doctor(host(cards=(86,), broken=0), devices=["auto"]).returncode == 1
