"""Why this host cannot use a GPU, and what to install or run instead. Pure."""

from packaging.version import Version

from ct2serve.bundle.errors import install_hint
from ct2serve.bundle.runtimes import NAMED_RUNTIMES, runtime_for_driver
from ct2serve.core.config.schema import Device
from ct2serve.core.engine.faults import INITIALIZATION, cublas_advice
from ct2serve.core.engine.host import Host


def gpu_obstacles(device: Device, host: Host) -> list[str]:
    """Everything between this runtime and the cards that `device` names."""
    if not host.driver_cuda:
        if host.driver_error:
            return [f"The NVIDIA driver is broken: {host.driver_error}. {INITIALIZATION}"]
        hint = "" if device == "auto" else " Give a container its GPU, or set `device: cpu`."
        return [f"There is no NVIDIA driver here (libcuda.so.1 was not found).{hint}"]
    obstacles = []
    if host.driver_error:
        obstacles.append(f"CUDA did not start: {host.driver_error}. {INITIALIZATION}")
    elif not host.gpus:
        obstacles.append("The driver shows no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES.")
    elif isinstance(device, tuple) and (absent := set(device) - {g.index for g in host.gpus}):
        present = ", ".join(f"cuda:{gpu.index}" for gpu in host.gpus)
        obstacles.append(f"There is no cuda:{min(absent)}; this host has {present}.")

    if not host.runtime_cuda:
        obstacles.append(
            f"This CTranslate2 was built without CUDA. {runtime_advice(host.driver_cuda)}"
        )
    elif host.runtime_cuda > host.driver_cuda:
        obstacles.append(
            f"CTranslate2 {host.runtime} was built for CUDA {host.runtime_cuda}, and the driver "
            f"offers {host.driver_cuda}. {runtime_advice(host.driver_cuda)}"
        )
    elif not host.cublas:
        major = host.runtime_cuda.major
        obstacles.append(f"cuBLAS (libcublas.so.{major}) is missing. {cublas_advice(major)}")
    return obstacles


def runtime_advice(driver_cuda: Version) -> str:
    name = runtime_for_driver(driver_cuda)
    if not name:
        return "No supported runtime can use a GPU with this driver; use `device: cpu`."
    release = NAMED_RUNTIMES[name]
    if name == "cuda10.2":
        return (
            f"For this driver, use the {name} image with your own build of CTranslate2 {release} "
            f"(no wheel is published for CUDA 10.2), and convert with `--runtime {release}`."
        )
    return (
        f"For this driver, use the {name} image or {install_hint(name)}, and convert with "
        f"`--runtime {release}`."
    )
