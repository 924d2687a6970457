"""Pinned packages that conversion needs and that cannot live in the user's environment.

Each is a folder in the cache, put on the path of a script's subprocess and of nothing else.
"""

import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from packaging.version import Version

from ct2serve.bundle.errors import EnvironmentFault, install_hint
from ct2serve.bundle.runtimes import parse_runtime
from ct2serve.converters.progress import step

_FAIRSEQ = "fairseq==0.12.2"
_FAIRSEQ_NEEDS = (
    "omegaconf==2.0.6",
    "hydra-core==1.0.7",
    "antlr4-python3-runtime==4.8",
    "bitarray==3.13.0",
)
_OPENNMT = ("OpenNMT-py==3.5.1", "configargparse==1.10.2", "pyonmttok==1.38.1")
_EOLE = ("eole==0.6.4", *_OPENNMT[1:])
_EXTRA_MODULES = ("torch", "transformers", "sacrebleu", "uv")


@dataclass(frozen=True)
class ConvertingRelease:
    """The CTranslate2 that converts: the installed one, or a cached release at `folder`."""

    version: Version
    folder: Path | None = None

    @property
    def path(self) -> list[Path]:
        return [self.folder] if self.folder else []

    @property
    def can_translate(self) -> bool:
        return self.folder is None or any((self.folder / "ctranslate2").glob("*.so"))


def cache_folder() -> Path:
    return Path(os.environ.get("CT2SERVE_CACHE") or platformdirs.user_cache_dir("ct2serve"))


def cached() -> dict[Path, int]:
    """Each toolchain in the cache, and its size in bytes."""
    return {
        folder: sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        for folder in sorted((cache_folder() / "toolchains").glob("*"))
    }


def clean() -> int:
    """Delete the toolchains, and say how many bytes that freed."""
    sizes = cached()
    for folder in sizes:
        # Renamed first, so that an interrupted deletion leaves nothing that looks usable.
        shutil.rmtree(folder.rename(folder.with_name(f".partial-{folder.name}")))
    return sum(sizes.values())


def has_convert_extra() -> bool:
    return all(importlib.util.find_spec(name) for name in _EXTRA_MODULES)


def require_convert_extra() -> None:
    if not has_convert_extra():
        raise EnvironmentFault(
            "Converting needs the `convert` extra, which brings torch and transformers: "
            f"{install_hint('convert')}."
        )


def installed_version() -> Version:
    return Version(importlib.metadata.version("ctranslate2"))


def wanted_version(name: str | None) -> Version:
    return parse_runtime(name) if name else installed_version()


def prepare_runtime(version: Version) -> ConvertingRelease:
    if version == installed_version():
        return ConvertingRelease(version)

    def install(folder: Path) -> None:
        requirement = f"ctranslate2=={version}"
        # An old release has no wheel for a new Python, and its library does not load on
        # glibc 2.41. Its converters are pure Python and still work, with the library removed.
        try:
            _install(folder, requirement, "--only-binary", ":all:")
        except EnvironmentFault:
            _install(folder, requirement, *_linux_wheel_for("3.11"))
        check = [sys.executable, "-c", "from ctranslate2 import Translator"]
        if subprocess.run(check, cwd=folder, capture_output=True).returncode:
            for library in (folder / "ctranslate2").glob("*.so"):
                library.unlink()

    return ConvertingRelease(version, _cached(f"ctranslate2-{version}", install))


def prepare_fairseq() -> Path:
    def install(folder: Path) -> None:
        # Conversion never touches fairseq's compiled parts, so its last Linux wheel works on any
        # Python, with no compiler. uv installs it, because pip rejects omegaconf 2.0's metadata.
        _install(folder, _FAIRSEQ, *_linux_wheel_for("3.8"))
        _install(folder, *_FAIRSEQ_NEEDS)

    return _cached(_FAIRSEQ.replace("==", "-"), install)


def prepare_opennmt() -> Path:
    """Only `--check` needs it."""
    return _cached(_OPENNMT[0].replace("==", "-"), lambda folder: _install(folder, *_OPENNMT))


def prepare_eole() -> Path:
    """Only `--check` needs it."""
    return _cached(_EOLE[0].replace("==", "-"), lambda folder: _install(folder, *_EOLE))


def _linux_wheel_for(python: str) -> list[str]:
    platform = "x86_64-manylinux_2_28"
    return ["--only-binary", ":all:", "--python-version", python, "--python-platform", platform]


def _cached(name: str, install: Callable[[Path], None]) -> Path:
    python = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
    folder = (cache_folder() / "toolchains" / f"{name}-{python}").absolute()
    if folder.is_dir():
        return folder
    require_convert_extra()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder.parent))
    except OSError as error:
        raise EnvironmentFault(
            f"The cache {cache_folder()} is not writable ({error.strerror}). "
            "Set CT2SERVE_CACHE to a folder that is."
        ) from None
    try:
        with step(f"Fetching the {name} toolchain, once"):
            (scratch / name).mkdir()
            install(scratch / name)
        try:
            (scratch / name).rename(folder)
        except OSError:
            if not folder.is_dir():  # if it is, another conversion got there first
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _install(folder: Path, *arguments: str) -> None:
    from uv import find_uv_bin

    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-cache", "--no-deps"]
    command += ["--python", sys.executable, "--target", str(folder), *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise EnvironmentFault(
            f"Could not fetch {arguments[0]} for the converter toolchain:\n"
            f"{result.stderr.strip()}\n"
            "For a package mirror, set UV_DEFAULT_INDEX. For a host that is offline, run "
            "`ct2serve toolchain prepare` elsewhere and copy the cache."
        )
