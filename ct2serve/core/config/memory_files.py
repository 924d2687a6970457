"""Whether a translation memory's files have changed, without parsing them."""

import functools
import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import require_file, sha256

_COARSEST_CLOCK = 2  # seconds between two times of change that a file system can tell apart


def version_of(files: Sequence[Path]) -> str:
    """A hash of the files' names and contents. This blocks, and raises for an absent file."""
    contents = [(str(path), _content_hash(path)) for path in files]
    return hashlib.sha256(repr(contents).encode()).hexdigest()


def require_version(files: Sequence[Path], version: str) -> None:
    """Call this after reading. Half of a file that is still being written may be a valid file."""
    if version_of(files) != version:
        names = ", ".join(map(str, files))
        raise UserError(f"The memory {names} changed while it was being read. Try again.")


def _content_hash(path: Path) -> str:
    try:
        require_file(path, "memory")
        status = path.stat()
        if abs(time.time() - status.st_ctime) < _COARSEST_CLOCK:
            return sha256(path)  # it may change again, and keep its size and its times
        return _kept_hash(path, status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
    except OSError as error:
        raise UserError(f"The memory {path} cannot be read: {error.strerror}.") from None


@functools.lru_cache(maxsize=4096)
def _kept_hash(path: Path, *state: float) -> str:
    return sha256(path)
