"""Checking for free disk space before a large file is written."""

import shutil
from pathlib import Path

from ct2serve.bundle.errors import EnvironmentFault


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require_space(folder: Path, size: float, what: str, advice: str) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if (free := shutil.disk_usage(existing).free) < size:
        raise EnvironmentFault(
            f"{what} needs about {size_text(size)}, and the disk of {existing} has "
            f"{size_text(free)} free. Free some space, or {advice}."
        )
