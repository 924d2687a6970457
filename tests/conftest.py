"""Models that the whole suite shares, each made once by the real command, and servers for them.

Set CT2SERVE_TEST_MODELS to a folder to keep the models between runs. With `--runtime 3.24.0`,
that release of CTranslate2 converts the models and runs in the servers. With `--workers 2`, every
server has that many workers, unless its test says otherwise. Either option leaves out the tests
that it would not change.
"""

import contextlib
import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock

from ct2serve.converters.tools import toolchain
from ct2serve.core.engine.host import probe_host
from support import preloaded, serving

# Test files share the cores, so a thread that spins while it waits takes time from another test.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # the least; numpy's threads spin at import

# These have the longest files. They start first, so that no core waits for one at the end.
SLOW_FOLDERS = (
    "datasets",
    "convert",
    "hosts",
    "web",
    "bench",
    "text",
    "fake_gpu",
    "server",
    "protocols",
)


def pytest_addoption(parser):
    parser.addoption("--runtime", help="the CTranslate2 release that the servers run on")
    parser.addoption("--workers", type=int, help="the workers that each server has")


def _is_changed_by_options(item, options):
    if options.workers and not {"serve", "serve_module"} & set(item.fixturenames):
        return False
    if options.runtime:
        return "runtime" in item.fixturenames and not item.get_closest_marker("any_runtime")
    return True


def pytest_collection_modifyitems(config, items):
    unchanged = {item for item in items if not _is_changed_by_options(item, config.option)}
    config.hook.pytest_deselected(items=list(unchanged))
    rank = {folder: place for place, folder in enumerate(SLOW_FOLDERS)}
    items[:] = [item for item in items if item not in unchanged]
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not probe_host().gpus:
        pytest.skip("there is no GPU")


def convert(source, output, *flags):
    with FileLock(f"{output}.lock"):  # test files run side by side
        if not output.exists():
            subprocess.run([*serving.COMMAND, "convert", source, "-o", output, *flags], check=True)
    return output


@pytest.fixture(scope="session", autouse=True)
def shared_imports(tmp_path_factory, worker_id):
    """Conversions and training share one import of torch. `support.preloaded` says how."""
    base = tmp_path_factory.getbasetemp()
    first_runs = (base if worker_id == "master" else base.parent) / "first-runs"
    first_runs.mkdir(exist_ok=True)
    with preloaded.running(first_runs) as variables, mock.patch.dict(os.environ, variables):
        yield


@pytest.fixture(scope="session")
def runtime(request):
    return toolchain.prepare_runtime(toolchain.wanted_version(request.config.option.runtime))


@pytest.fixture(scope="session")
def runtime_env(runtime):
    """The variables that give a ct2serve process that runtime."""
    assert runtime.can_translate, f"CTranslate2 {runtime.version} does not load here"
    return {"PYTHONPATH": str(runtime.folder)} if runtime.folder else {}


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    kept = os.environ.get("CT2SERVE_TEST_MODELS")
    folder = Path(kept).resolve() if kept else tmp_path_factory.mktemp("models")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def checkpoint(models):
    """A tiny Transformer, trained by real fairseq on a toy English and German."""
    from support import tiny_fairseq

    made = models / "checkpoint.path"
    with FileLock(f"{made}.lock"):
        if not made.exists():
            made.write_text(str(tiny_fairseq.make_checkpoint(models / "fairseq")))
    return Path(made.read_text())


@pytest.fixture(scope="session")
def bundle(models, checkpoint, runtime):
    flags = ["--quantization", "float32", "--runtime", str(runtime.version)]
    return convert(checkpoint, models / f"toy-{runtime.version}", *flags)


@pytest.fixture(scope="session")
def t5(models, runtime):
    """Stored in int8. Where a test needs its exact words, compute in float32: in int8 they vary
    with the CPU and the runtime."""
    if runtime.version.major < 3:
        pytest.skip("CTranslate2 2 has no T5")
    output = models / f"t5-small-{runtime.version}"
    return convert("google-t5/t5-small", output, "--runtime", str(runtime.version))


@pytest.fixture(scope="session")
def checker(models, runtime):
    """The multilingual MiniLM as a checker's bundle, in int8."""
    if runtime.version.major < 3:
        pytest.skip("CTranslate2 2 has no encoders")
    source = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    return convert(source, models / f"checker-{runtime.version}", "--runtime", str(runtime.version))


def _servers(tmp_path_factory, runtime_env, workers):
    with contextlib.ExitStack() as stack:

        def start(config, env=None, wait=True, workers=workers, flags=(), **options):
            folder, env = tmp_path_factory.mktemp("server"), runtime_env | (env or {})
            flags = [*flags, "--workers", str(workers)] if workers else flags
            server = serving.Server(folder, config, env, flags=flags, **options)
            stack.callback(server.stop)
            return server.wait() if wait else server

        yield start


@pytest.fixture
def serve(tmp_path_factory, runtime_env, pytestconfig):
    """Starts a `support.serving.Server`, which is stopped when the test ends."""
    yield from _servers(tmp_path_factory, runtime_env, pytestconfig.option.workers)


@pytest.fixture(scope="module")
def serve_module(tmp_path_factory, runtime_env, pytestconfig):
    """As `serve`, for a fixture that a module's tests share."""
    yield from _servers(tmp_path_factory, runtime_env, pytestconfig.option.workers)
