"""Why this host cannot use a GPU, and what to install or run instead. There is no I/O here."""

from collections.abc import Iterator, Sequence

from ct2serve.bundle.errors import install_hint
from ct2serve.bundle.runtimes import NAMED_RUNTIMES, is_newer, runtime_for_driver
from ct2serve.core.config.schema import Device
from ct2serve.core.engine.allocator import NO_THREAD_CACHE
from ct2serve.core.engine.faults import INITIALIZATION, cublas_advice
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.engine.placement import wanted_gpus

# For each CUDA version that a published wheel's PTX needs, the first driver that offers it.
_FIRST_DRIVERS = {"11.2": 460, "12.2": 535, "12.4": 550, "12.8": 570}


def gpu_obstacles(device: Device, host: Host) -> list[str]:
    """Every reason why the installed runtime cannot use the cards that `device` names."""
    if not host.driver_cuda:
        if host.driver_error:
            return [f"The NVIDIA driver is broken: {host.driver_error}. {INITIALIZATION}"]
        hint = "" if device == "auto" else " Give a container its GPU, or set `device: cpu`."
        return [f"There is no NVIDIA driver here (libcuda.so.1 was not found).{hint}"]
    obstacles = []
    if host.driver_error:
        obstacles.append(f"CUDA did not start: {host.driver_error}. {INITIALIZATION}")
    elif not host.gpus:
        obstacles.append(
            "The driver shows no GPU, or none was given to this process. Check `nvidia-smi`, "
            "CUDA_VISIBLE_DEVICES and `gpu_share`."
        )
    elif isinstance(device, tuple) and (absent := set(device) - {g.index for g in host.gpus}):
        present = ", ".join(f"cuda:{gpu.index}" for gpu in host.gpus)
        obstacles.append(f"There is no cuda:{min(absent)}; this host has {present}.")

    gpus = wanted_gpus(device, host)
    if not host.runtime_cuda:
        obstacles.append(f"This CTranslate2 was built without CUDA. {_runtime_advice(host, gpus)}")
    elif host.runtime_cuda > host.driver_cuda:
        obstacles.append(
            f"CTranslate2 {host.runtime} was built for CUDA {host.runtime_cuda}, and the driver "
            f"offers {host.driver_cuda}. {_runtime_advice(host, gpus)}"
        )
    elif lacking := _without_code(host, gpus):
        obstacles.append(f"{_no_code(host, lacking)} {_runtime_advice(host, gpus)}")
        if others := [f"cuda:{gpu.index}" for gpu in host.gpus if not _without_code(host, [gpu])]:
            obstacles[-1] += f" Or leave that card out, with `device: [{', '.join(others)}]`."
    elif not host.cublas:
        major = host.runtime_cuda.major
        obstacles.append(f"cuBLAS (libcublas.so.{major}) is missing. {cublas_advice(major)}")
    return obstacles or [
        f"CTranslate2 could not use cuda:{gpu.index}: {gpu.error}" for gpu in gpus if gpu.error
    ]


def runtime_suits(host: Host, gpus: Sequence[Gpu]) -> bool:
    """Whether the installed runtime was built for this driver and these cards."""
    built, offered = host.runtime_cuda, host.driver_cuda
    return bool(built and offered and built <= offered and not _without_code(host, gpus))


def suited_runtime(host: Host, gpus: Sequence[Gpu]) -> str | None:
    """The name of the image, and of the extra, for this driver and these cards."""
    if not host.driver_cuda:
        return None
    return runtime_for_driver(host.driver_cuda, [gpu.capability for gpu in gpus])


def image_notice(image: str, host: Host) -> str | None:
    """What follows for bundles, if the installed runtime is not the release in this image."""
    release, installed = NAMED_RUNTIMES[image], host.runtime
    if installed and is_newer(str(installed), release):
        return (
            f"The installed CTranslate2 {installed} is newer than the {release} in the {image} "
            f"image, which refuses what is converted here without `--runtime {image}`."
        )
    if installed and installed < release:
        return (
            f"The installed CTranslate2 {installed} is older than the {release} in the {image} "
            f"image, and refuses what is converted with `--runtime {image}`. What is converted "
            f"with `--runtime {installed.base_version}` loads in both."
        )
    return None


def slowness_warnings(gpus: Sequence[Gpu], host: Host) -> Iterator[str]:
    """What will be slow on these cards, and how to avoid it."""
    if gpus and host.uncached_memory:
        yield (
            "This host has no CUDA memory pools, and the allocator that CTranslate2 "
            f"{host.runtime} uses instead crashes when memory runs short. Its cache is therefore "
            f"off, which is slower. To keep it, start with GLIBC_TUNABLES={NO_THREAD_CACHE}."
        )
    code = host.gpu_code
    if slow := [gpu for gpu in gpus if code and not code.is_compiled_for(gpu.capability)]:
        yield (
            f"CTranslate2 {host.runtime} holds no machine code for {_describe(slow[0])}, so the "
            "driver compiles it, which can take a minute. Keep the driver's cache "
            "(CUDA_CACHE_PATH, or ~/.nv) between starts, and that happens only once."
        )


def _without_code(host: Host, gpus: Sequence[Gpu]) -> list[Gpu]:
    code, cuda = host.gpu_code, host.driver_cuda
    return [gpu for gpu in gpus if code and cuda and not code.runs_on(gpu.capability, cuda)]


def _describe(gpu: Gpu) -> str:
    return f"cuda:{gpu.index} ({gpu.name}, compute capability {gpu.major}.{gpu.minor})"


def _no_code(host: Host, lacking: Sequence[Gpu]) -> str:
    code, gpu = host.gpu_code, lacking[0]
    assert code
    start = f"CTranslate2 {host.runtime} holds no code for {_describe(gpu)}"
    if not code.has_ptx_for(gpu.capability):
        held = ", ".join(f"{each // 10}.{each % 10}" for each in code.machine_code)
        return f"{start}; it was built for {held}."
    driver = _FIRST_DRIVERS.get(str(code.ptx_cuda))
    return (
        f"{start} that this driver can run. The driver would have to compile it, which needs CUDA "
        f"{code.ptx_cuda}{f' (driver {driver} or later)' if driver else ''}, and it offers "
        f"{host.driver_cuda}. Update the driver, if you may."
    )


def _runtime_advice(host: Host, gpus: Sequence[Gpu]) -> str:
    name = suited_runtime(host, gpus)
    if not name:
        return "No supported runtime can use this GPU with this driver; use `device: cpu`."
    release = NAMED_RUNTIMES[name]
    if name == "cuda10.2":
        return (
            f"For this host, use the {name} image with your own build of CTranslate2 {release} "
            f"(no wheel is published for CUDA 10.2), and convert with `--runtime {release}`."
        )
    install = install_hint(name)
    if name == "cuda12":  # this extra also allows later releases, which may not suit the host
        install += f" and then `pip install ctranslate2=={release}`"
    return (
        f"For this host, use the {name} image or {install}, and convert with `--runtime {release}`."
    )
