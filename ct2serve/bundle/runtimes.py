"""What each release of CTranslate2 needs from CUDA, and which model files it reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ct2serve.bundle.errors import UserError

OLDEST_SUPPORTED = Version("2.24.0")

Capability = tuple[int, int]  # a card's compute capability, such as (8, 6)


@dataclass(frozen=True)
class GpuCode:
    """The kernels in one build of CTranslate2. Capabilities are written as 86 for 8.6.

    Machine code runs on cards of the same major capability and the same or a later minor one. Any
    later card needs PTX, which the driver compiles, if it is as new as the CUDA that wrote it.
    """

    machine_code: tuple[int, ...]
    ptx: int | None  # the oldest capability that there is PTX for
    ptx_cuda: Version

    def is_compiled_for(self, card: Capability) -> bool:
        return any(code // 10 == card[0] and code % 10 <= card[1] for code in self.machine_code)

    def has_ptx_for(self, card: Capability) -> bool:
        return self.ptx is not None and divmod(self.ptx, 10) <= card

    def runs_on(self, card: Capability, driver_cuda: Version) -> bool:
        can_compile = self.has_ptx_for(card) and self.ptx_cuda <= driver_cuda
        return can_compile or self.is_compiled_for(card)


# The release in the cpu, cuda12 and convert images. The file is written as pip's constraints are,
# because the Dockerfile and the Makefile install by it.
IMAGE_RELEASE = Version(Path(__file__).with_name("image-release.txt").read_text().split("==")[1])

# The CTranslate2 release that each GPU image holds. An extra has the same name. Oldest first.
GPU_RUNTIMES = {
    "cuda10.2": Version("2.24.0"),
    "cuda11": Version("3.24.0"),
    "cuda12": IMAGE_RELEASE,
}
NAMED_RUNTIMES = {**GPU_RUNTIMES, "cpu": IMAGE_RELEASE}
RUNTIME_CHOICES = f"a version, or the image that is to serve ({', '.join(NAMED_RUNTIMES)})"

# The entries for CUDA 11 and 12 were read from the published wheels. For CUDA 10.2 the operator
# builds the wheel, which is assumed to cover the cards that CUDA 10.2 knows.
NAMED_GPU_CODE = {
    "cuda10.2": GpuCode((30, 35, 50, 53, 60, 61, 70, 75), 75, Version("10.2")),
    "cuda11": GpuCode((35, 50, 53, 60, 61, 70, 75, 80, 86), 86, Version("11.2")),
    "cuda12": GpuCode((53, 60, 61, 70, 75, 80, 86, 100, 120), 86, Version("12.8")),
}

# Each row is the first release that reads a format, and that format's binary version and
# TransformerSpec revision. Newest first.
_FORMATS = (
    (Version("3.5"), 6, 7),
    (Version("3.3"), 6, 6),
    (Version("3.0"), 6, 5),
    (Version("2.12"), 5, 4),
    (Version("0"), 4, 3),
)


def is_newer(converter_version: str | None, runtime: Version) -> bool:
    """Whether a stamp's converter is newer than `runtime`. One that is not known is not."""
    # `public` drops the label of an operator's own build, as in 2.24.0+cu102.
    return bool(converter_version and Version(Version(converter_version).public) > runtime)


def required_cuda(release: Version) -> str:
    """The oldest CUDA on which a runtime as new as `release` can use a GPU."""
    if release.major <= 2:
        return "10.2"
    return "11.0" if release.major == 3 else "12.0"


def newest_format(release: Version) -> tuple[int, int]:
    """The highest binary version and TransformerSpec revision that `release` reads."""
    return next((binary, revision) for first, binary, revision in _FORMATS if release >= first)


def runtime_for_driver(driver_cuda: Version, cards: Sequence[Capability] = ()) -> str | None:
    """The name of the newest runtime that can use this driver and all of these cards."""
    usable = [
        name
        for name, release in GPU_RUNTIMES.items()
        if Version(required_cuda(release)) <= driver_cuda
        and all(NAMED_GPU_CODE[name].runs_on(card, driver_cuda) for card in cards)
    ]
    return usable[-1] if usable else None


def parse_runtime(value: str) -> Version:
    """The release that a `--runtime` value names."""
    try:
        release = NAMED_RUNTIMES.get(value.lower()) or Version(value)
    except InvalidVersion:
        raise UserError(
            f"--runtime {value!r} is neither a CTranslate2 version, such as 3.24.0, "
            f"nor one of {', '.join(NAMED_RUNTIMES)}."
        ) from None
    if release < OLDEST_SUPPORTED:
        raise UserError(
            f"--runtime {value} is too old: ct2serve supports CTranslate2 {OLDEST_SUPPORTED} "
            "and later."
        )
    return release
