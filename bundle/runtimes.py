"""What each release of CTranslate2 needs from CUDA, and which model files it reads."""

from packaging.version import InvalidVersion, Version

from ct2serve.bundle.errors import UserError

OLDEST_SUPPORTED = Version("2.24.0")

# The release in the image, and in the extra, of each name. Oldest first.
NAMED_RUNTIMES = {
    "cuda10.2": Version("2.24.0"),
    "cuda11": Version("3.24.0"),
    "cuda12": Version("4.9.4"),
}

# First release, model.bin binary version, TransformerSpec revision. Newest first.
_FORMATS = (
    (Version("3.5"), 6, 7),
    (Version("3.3"), 6, 6),
    (Version("3.0"), 6, 5),
    (Version("2.12"), 5, 4),
    (Version("0"), 4, 3),
)


def required_cuda(release: Version) -> str:
    """The oldest CUDA on which a runtime as new as `release` can use a GPU."""
    if release.major <= 2:
        return "10.2"
    return "11.0" if release.major == 3 else "12.0"


def newest_format(release: Version) -> tuple[int, int]:
    """The highest binary version and TransformerSpec revision that `release` reads."""
    return next((binary, revision) for first, binary, revision in _FORMATS if release >= first)


def runtime_for_driver(driver_cuda: Version) -> str | None:
    """The name of the newest runtime that can use a GPU behind this driver."""
    usable = [
        name
        for name, release in NAMED_RUNTIMES.items()
        if Version(required_cuda(release)) <= driver_cuda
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
