"""What this machine offers. Nothing here imports CTranslate2, which may be what is broken."""

import ctypes
import importlib.metadata
import json
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import loky
from packaging.version import Version

from ct2serve.bundle.runtimes import Capability, GpuCode
from ct2serve.core.engine import allocator, driver
from ct2serve.core.engine.build import read_build

_PROBE_TIMEOUT = 60
_CUDA_OF_CUBLAS = {10: "10.2"}  # CUDA 10.1 also has cuBLAS 10, but we support no runtime for it
_NO_DEVICE = 100
_INIT_ERRORS = {
    3: "initialization error",
    34: "libcuda.so.1 is a stub library, not the driver's",
    803: "the driver's library and its kernel module are of different versions",
    804: "a forward-compatibility library is in use on a card that does not support it",
    999: "unknown error",
}


@dataclass(frozen=True)
class Gpu:
    """One card, numbered as CUDA numbers it."""

    index: int
    name: str
    memory: int
    major: int  # of the compute capability
    minor: int
    error: str | None = None  # why CTranslate2 could not use it, if `doctor` has tried
    share: float = 1.0  # of its memory, that this process may use

    @property
    def capability(self) -> Capability:
        return self.major, self.minor


@dataclass(frozen=True)
class Host:
    """The runtime, the driver and the cards, as far as they are known without using them."""

    runtime: Version | None  # None if CTranslate2 is not installed
    cpus: int
    runtime_cuda: Version | None = None  # None for a build without GPU support
    driver_cuda: Version | None = None  # None without a driver
    driver_error: str | None = None
    gpus: tuple[Gpu, ...] = ()
    cublas: str | None = None  # the path or name of the cuBLAS library that was loaded
    gpu_code: GpuCode | None = None  # None if the runtime's library does not show it
    uncached_memory: bool = False  # the runtime must do without its allocator's cache

    def limited_to(self, share: float, cards: Collection[int] | None = None) -> "Host":
        """The host as seen by a process that has this share of each card, or of `cards` alone."""
        own = [gpu for gpu in self.gpus if share and (cards is None or gpu.index in cards)]
        return replace(self, gpus=tuple(replace(gpu, share=share) for gpu in own))


def probe_host(thorough: bool = False) -> Host:
    """Examine this machine. With no driver, CUDA and cuBLAS are looked for only if `thorough`."""
    try:
        runtime = Version(importlib.metadata.version("ctranslate2"))
    except importlib.metadata.PackageNotFoundError:
        runtime = None
    cuda, error, gpus, pools = _probe_driver()
    major, gpu_code = read_build() if cuda or thorough else (None, None)
    pools = pools and major != 10
    return Host(
        runtime=runtime,
        cpus=loky.cpu_count(),
        runtime_cuda=Version(_CUDA_OF_CUBLAS.get(major, f"{major}.0")) if major else None,
        driver_cuda=cuda,
        driver_error=error,
        gpus=gpus,
        cublas=_load_cublas(major) if major else None,
        gpu_code=gpu_code,
        uncached_memory=bool(runtime and not pools and allocator.must_go_uncached(runtime)),
    )


def _probe_driver() -> tuple[Version | None, str | None, tuple[Gpu, ...], bool]:
    """The driver's CUDA, its error, its cards, and whether they all have memory pools."""
    command = [sys.executable, "-I", "-S", driver.__file__]
    try:
        result = subprocess.run(command, capture_output=True, timeout=_PROBE_TIMEOUT)
    except subprocess.TimeoutExpired:
        return None, f"the driver gave no answer in {_PROBE_TIMEOUT} s", (), True
    if result.returncode:
        return None, f"asking the driver crashed with status {result.returncode}", (), True
    report = json.loads(result.stdout)
    if not report:
        return None, None, (), True
    error = None
    if (status := report.get("status")) not in (None, _NO_DEVICE):
        error = f"cuInit returned {status}, {_INIT_ERRORS.get(status, 'an error')}"
    gpus = tuple(Gpu(*gpu) for gpu in report["gpus"])
    return Version(report["cuda"]), error, gpus, not report.get("no_pools")


def _load_cublas(major: int) -> str | None:
    """Load cuBLAS, and return its path or name, or None if it is missing.

    pip's copy is not on the library path. Once it has been loaded by its full path, CTranslate2
    finds it by name.
    """
    name = f"libcublas.so.{major}"
    from_pip = (Path(folder, "nvidia/cublas/lib", name) for folder in sys.path)
    for candidate in [*(str(path) for path in from_pip if path.exists()), name]:
        try:
            ctypes.CDLL(candidate)
        except OSError:
            continue
        return candidate
    return None
