"""What CTranslate2's errors mean, and what to do about each."""

import enum
import re

from ct2serve.bundle.errors import install_hint


class Fault(enum.Enum):
    """The kinds of error from the engine. The values are labels of a metric."""

    MEMORY = "out_of_memory"  # a smaller batch may succeed
    FATAL = "fatal"  # the model must be loaded again
    INPUT = "input"  # one sentence caused it, so the others may succeed


_MEMORY = re.compile("out of memory|ALLOC_FAILED|failed to allocate|bad_alloc", re.IGNORECASE)
_FATAL = re.compile(r"(CUDA|cuBLAS|cuDNN) failed|cudaError|Library \S+ is not found")
# These errors are worded by Thrust, a CUDA library. CTranslate2's own checks say "CUDA failed with
# error ..." instead.
_LEFTOVER = re.compile("cudaErrorInvalidDevice:|cudaErrorMemoryAllocation:")

INITIALIZATION = (
    "The driver is there but did not start. Check that `nvidia-smi` works, that the container "
    "was given a GPU, and that the machine was restarted after a driver update. A runtime built "
    "for a newer CUDA than the driver's can cause it too."
)

_NOT_SUPPORTED = "CUBLAS_STATUS_NOT_SUPPORTED"

_ADVICE = {
    _NOT_SUPPORTED: (
        "cuBLAS refuses this compute type on this card, as it does int8 on some. Set another "
        "`compute_type`, or `auto`, which then tries the next."
    ),
    "initialization error": INITIALIZATION + " `ct2serve doctor` names the runtime to use.",
    "driver version is insufficient": (
        "There is no NVIDIA driver here, or it is older than the CUDA that this CTranslate2 was "
        "built for. `ct2serve doctor` names the runtime and the image that suit it."
    ),
    "no kernel image|unsupported toolchain": (
        "This CTranslate2 holds no code for this card that the driver can run. `ct2serve doctor` "
        "names the runtime that does."
    ),
    "executable stack": (
        "Wheels of CTranslate2 before 4.6 do not load on glibc 2.41 or later. Use our image for "
        "that CUDA, or run `patchelf --clear-execstack` on ctranslate2.libs/libctranslate2*."
    ),
    "out of memory|ALLOC_FAILED": (
        "Lower `replicas` or `max_batch_tokens`, convert to int8, or set `max_loaded_models`."
    ),
    "variable .* not found|Unsupported model (binary version|revision|spec)": (
        "The model was converted by a newer CTranslate2 than this one. Convert it again with "
        "`--runtime` and the version that `ct2serve doctor` shows."
    ),
}


def classify(error: BaseException) -> Fault:
    if isinstance(error, MemoryError) or _MEMORY.search(str(error)):
        return Fault.MEMORY
    return Fault.FATAL if _FATAL.search(str(error)) else Fault.INPUT


def refuses_compute_type(message: str) -> bool:
    """Whether cuBLAS refused the compute type. It may do so only for batches of some shapes."""
    return _NOT_SUPPORTED in message


def may_be_leftover(error: BaseException) -> bool:
    """Whether this error may be left over from an earlier shortage of memory on the same thread.

    CUDA keeps a thread's last error until it is read, and CTranslate2 never reads it. The next
    call of Thrust on that thread does, and fails with it, or with a device number that it could
    not get. The thread is clean after that.
    """
    return bool(_LEFTOVER.search(str(error)))


def cublas_advice(major: int) -> str:
    if major in (11, 12):
        return f"To get it, {install_hint(f'cuda{major}')}, or use the cuda{major} image."
    image = ", or use the cuda10.2 image" if major == 10 else ""
    return f"Put the folder that holds it on LD_LIBRARY_PATH{image}."


def explain(error: BaseException) -> str:
    """The error's own words, and what to do if it is one that we know."""
    message = (str(error) or type(error).__name__).rstrip(".") + "."
    if missing := re.search(r"libcublas\.so\.(\d+)", message):
        return f"{message} cuBLAS is missing. {cublas_advice(int(missing[1]))}"
    return " ".join([message, *(tip for sign, tip in _ADVICE.items() if re.search(sign, message))])
