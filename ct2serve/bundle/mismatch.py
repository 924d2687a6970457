"""Whether a bundle was made from the options that its `convert:` entry has now.

A stamp records absolute paths, and an entry's paths follow its config file. The same entry must
still match after the project is moved, copied or mounted in a container, and after the
checkpoint is deleted. A path therefore counts as changed only when there is evidence for that.
"""

import filecmp
import functools
import os
from pathlib import Path
from typing import Any

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import sha256
from ct2serve.bundle.runtimes import is_newer, parse_runtime
from ct2serve.bundle.stamp import Source, Stamp

# Options that permit or limit a conversion, and do not change what it writes.
_WITHOUT_EFFECT = {"max_unpacked_gb", "unsafe_deserialization"}
_WEIGHTS_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".npz")


def entry_mismatch(options: ConvertOptions, stamp: Stamp, bundle: Path) -> str | None:
    """A sentence on how the bundle differs from its entry, or None if it does not."""
    if not (source := stamp.source):
        return None
    differences = []
    if not _same_source(options.source, source, bundle):
        differences.append(f"`from` is {options.source}, and was {source.location}")
    wanted = options.flags()
    for name, field in ConvertOptions.model_fields.items():
        now, then = (flags.get(name, field.default) for flags in (wanted, source.flags))
        if name == "source" or name in _WITHOUT_EFFECT:
            continue
        if name == "runtime":
            same, then = _suits_runtime(now, stamp), stamp.converter_version
        elif name == "revision":
            same = now == then or bool(now and (source.revision or "").startswith(now))
        elif then and isinstance(path := getattr(options, name), Path):
            same = _same_path(path, Path(then), bundle)
        else:
            same = now == then
        if not same:
            differences.append(f"`{name}` is {_shown(now)}, and was {_shown(then)}")
    if not differences:
        return None
    return f"Its `convert:` entry has changed since it was converted: {'; '.join(differences)}."


def _shown(value: Any) -> str:
    return "not set" if value is None else str(value) or "empty"


def _suits_runtime(name: str | None, stamp: Stamp) -> bool:
    """Whether the converter was no newer than `runtime`, which also loads what older ones wrote."""
    if not name or not stamp.converter_version:
        return True
    try:
        return not is_newer(stamp.converter_version, parse_runtime(name))
    except UserError:  # the conversion will say what is wrong with the name
        return False


def _same_source(wanted: str, source: Source, bundle: Path) -> bool:
    if not Path(source.location).is_absolute():  # a Hugging Face id, which ignores letter case
        return wanted.lower() == source.location.lower()
    return _same_path(Path(wanted), Path(source.location), bundle, source.sha256)


def _same_path(wanted: Path, recorded: Path, bundle: Path, digest: str | None = None) -> bool:
    wanted = wanted.expanduser()
    if wanted.is_absolute() and os.path.realpath(wanted) == os.path.realpath(recorded):
        return True
    tail = _tail(wanted, bundle)
    if tail and Path(os.path.normpath(recorded)).parts[-len(tail) :] != tail:
        return False
    try:
        if not (wanted.is_absolute() and wanted.exists() and recorded.exists()):
            return True  # the project has moved, or the source is gone
        # This is either a copy of the project, or another file of the same name.
        if digest and _holds(wanted, digest):
            return True
        return filecmp.cmp(wanted, recorded) if wanted.is_file() else not digest
    except OSError:  # a file that cannot be read is not evidence of a change
        return True


def _tail(path: Path, bundle: Path) -> tuple[str, ...]:
    """The part of an entry's path that stays the same wherever the project is."""
    if not path.is_absolute():  # a source that does not exist stays as it was written
        return tuple(part for part in Path(os.path.normpath(path)).parts if part != "..")
    path = Path(os.path.normpath(path))
    return path.relative_to(os.path.commonpath([path, bundle.absolute()])).parts


def _holds(source: Path, digest: str) -> bool:
    """Whether the file, or a file of the folder, is the one that was converted."""
    below = (path for pattern in ("*", "*/*", "*/*/*") for path in source.glob(pattern))
    files = [source] if source.is_file() else [p for p in below if p.suffix in _WEIGHTS_SUFFIXES]
    files.sort(key=lambda path: "best" not in path.name)
    return any(_digest(path, path.stat().st_mtime_ns) == digest for path in files)


@functools.lru_cache(maxsize=256)
def _digest(path: Path, _modified: int) -> str:
    return sha256(path)
