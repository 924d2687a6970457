"""The files in docker/ agree with the server and with each other. docker/check-images runs them."""

import re
import runpy
from pathlib import Path

import pytest
import yaml

from ct2serve.bundle.runtimes import GPU_RUNTIMES
from ct2serve.core.config.loader import load_config

DOCKER = Path(__file__).parents[2] / "docker"
DOCKERFILE = (DOCKER / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((DOCKER / "compose.yaml").read_text())
POD = yaml.safe_load((DOCKER / "kubernetes/base/deployment.yaml").read_text())["spec"]["template"]
CHECK_WHEEL = runpy.run_path(str(DOCKER / "check_wheel.py"))
IMAGES = ["cpu", *GPU_RUNTIMES]


def assert_suits(path, image, seconds_to_stop):
    config = load_config(path)
    assert config.server.shutdown_delay + config.server.shutdown_grace < seconds_to_stop
    assert bool(config.checker) == (image != "cuda10.2")  # whose CTranslate2 cannot run one
    for model in config.entries.values():
        assert model.convert.runtime == (None if image in ("cpu", "cuda12") else image)
        assert model.path.parent == path.parent / "models"  # where the volume is


@pytest.mark.parametrize("image", IMAGES)
def test_a_compose_profile_converts_for_its_own_runtime(image):
    server = COMPOSE["services"][image]
    (converter,) = (COMPOSE["services"][name] for name in server["depends_on"])
    assert image in server["profiles"] and image in converter["profiles"]
    assert (converter["build"]["target"], server["build"]["target"]) == ("convert", image)
    assert re.search(rf"^FROM \S+ AS {image}$", DOCKERFILE, re.MULTILINE)
    assert converter["configs"] == server["configs"]
    file = COMPOSE["configs"][server["configs"][0]["source"]]["file"]
    default = (DOCKER / re.fullmatch(r"\$\{MODELS_FILE:-(.+)\}", file)[1]).resolve()
    assert_suits(default, image, int(server["stop_grace_period"].removesuffix("s")))


@pytest.mark.parametrize("image", IMAGES)
def test_an_overlay_converts_for_its_own_runtime(image):
    folder = DOCKER / "kubernetes" / image
    overlay = yaml.safe_load((folder / "kustomization.yaml").read_text())
    assert [entry["newTag"] for entry in overlay["images"]] == [image, "convert"]
    assert_suits(folder / "models.yaml", image, POD["spec"]["terminationGracePeriodSeconds"])


def test_a_read_only_server_has_the_folders_that_it_writes_to():
    """Language detection fails without /tmp."""
    mounts = POD["spec"]["containers"][0]["volumeMounts"]
    assert {"/tmp", "/data/state"} <= {m["mountPath"] for m in mounts if not m.get("readOnly")}
    for image in IMAGES:
        server = COMPOSE["services"][image]
        assert "/tmp" in server["tmpfs"] and "state:/data/state" in server["volumes"]


def test_every_server_sees_a_folder_of_memories():
    mounts = POD["spec"]["containers"][0]["volumeMounts"]
    assert "/data/memories" in {mount["mountPath"] for mount in mounts}
    for image in IMAGES:
        assert "${MEMORIES:-./memories}:/data/memories:ro" in COMPOSE["services"][image]["volumes"]


def test_two_cpu_pods_fit_on_a_node_with_two_cores():
    """A rollout needs the second, and the node's own pods take up to a core."""
    containers = (*POD["spec"]["initContainers"], *POD["spec"]["containers"])
    requests = [each["resources"]["requests"]["cpu"] for each in containers]
    assert all(cpu.endswith("m") and 2 * int(cpu[:-1]) <= 1000 for cpu in requests)


def test_the_old_builder_reaches_every_image_but_cuda10_without_its_wheel():
    """It runs every stage before the target, and knows no flags on RUN."""
    stages = re.findall(r"^FROM (\S+)(?: AS (\S+))?$", DOCKERFILE, re.MULTILINE)
    names = [name for _, name in stages]
    needs_wheel = min(place for place, name in enumerate(names) if name.startswith("cuda10.2"))
    others = [names.index(image) for image in ("cpu", "convert", "cuda12", "cuda11")]
    assert others == sorted(others) and others[-1] < needs_wheel
    assert stages[-1] == ("cpu", "") and not re.search(r"^RUN --", DOCKERFILE, re.MULTILINE)


def test_every_image_has_parquet_and_the_current_ones_the_images_release():
    installs = dict(re.findall(r"(?s)AS (\S+)-libraries\n.*?uv pip install ([^\n]+)", DOCKERFILE))
    assert set(installs) == {*IMAGES, "convert"}
    assert re.search(r'LIBRARIES=".*--extra parquet', DOCKERFILE)
    for image, flags in installs.items():
        assert "$LIBRARIES" in flags
        assert ("-c image-release.txt" in flags) == (image in ("cpu", "cuda12", "convert"))


def test_python_is_never_a_containers_first_process():
    """It would miss a SIGTERM while it started, and reap no child of a worker that died."""
    assert re.findall(r'^ENTRYPOINT \["(\w+)"', DOCKERFILE, re.MULTILINE) == ["tini"]
    for container in (*POD["spec"]["initContainers"], *POD["spec"]["containers"]):
        assert container.get("command", ["tini"])[0] == "tini"


def test_the_drivers_compile_cache_is_on_a_lasting_volume():
    path = re.search(r"CUDA_CACHE_PATH=(\S+)", DOCKERFILE)[1]
    for image in GPU_RUNTIMES:
        assert f"cuda-cache:{path}" in COMPOSE["services"][image]["volumes"]
    assert "cuda-cache" in COMPOSE["volumes"]
    (patch,) = yaml.safe_load((DOCKER / "kubernetes/gpu/kustomization.yaml").read_text())["patches"]
    (server,) = yaml.safe_load(patch["patch"])["spec"]["template"]["spec"]["containers"]
    assert {mount["mountPath"]: mount["name"] for mount in server["volumeMounts"]}[path] == "data"


def test_the_build_is_given_every_folder_of_the_package():
    package = DOCKER.parent / "ct2serve"
    linked = [each.resolve() for each in package.iterdir() if each.is_symlink()]
    allowed = (DOCKER.parent / ".dockerignore").read_text().split()
    assert linked and {f"!{folder.name}" for folder in [package, *linked]} <= set(allowed)


def test_the_probes_pass_without_a_key(serve, bundle):
    server = serve({"server": {"api_keys": ["secret"]}, "models": {"toy": {"path": bundle}}})
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        path = POD["spec"]["containers"][0][probe]["httpGet"]["path"]
        assert server.client.get(path).status_code == 200


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["ctranslate2-2.24.0-cp311-cp311-linux_x86_64.whl", "libctranslate2.so.2"], None),
        (["ctranslate2-2.24.0+cu102-cp311-cp311-manylinux_2_27_x86_64.whl"], None),
        ([".gitignore"], "no wheel"),
        (["a.whl", "b.whl"], "several wheels: a.whl, b.whl"),
        (["ctranslate2-2.24.0-cp38-cp38-linux_x86_64.whl"], "is not CTranslate2 2.24.0 for"),
        (["ctranslate2-3.24.0-cp311-cp311-linux_x86_64.whl"], "is not CTranslate2 2.24.0 for"),
    ],
)
def test_the_cuda10_build_judges_a_wheel_by_its_name(tmp_path, names, problem):
    for name in names:
        (tmp_path / name).touch()
    message = CHECK_WHEEL["main"](["folder", str(tmp_path)])
    assert problem in message if problem else message is None


def test_the_cuda10_build_refuses_a_real_runtime_for_another_cuda(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert re.search(r"built (for CUDA 1[12]|without CUDA)", CHECK_WHEEL["main"](["installed"]))
