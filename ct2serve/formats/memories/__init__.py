"""Reading translation memories: TMX, and the finished entries of XLIFF and gettext files.

The extension names the format, in any letter case. Each format's module says which entries it
takes, and which of several translations of one source wins. Between files, the later file wins.
`limits.py` has the limits. A file that is past one, is malformed, names something that is no
language, or has no usable entry is refused, and so is the whole memory.
"""

import contextlib
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ct2serve.bundle.errors import UserError, quoted
from ct2serve.formats.memories import limits, po, tmx, xliff
from ct2serve.text.memory import Memory, MemoryBuilder, MemoryEntry

__all__ = ["MEMORY_SUFFIXES", "read_memory"]


class _Format(NamedTuple):
    read: Callable[[BinaryIO, limits.Tally], Iterator[MemoryEntry]]  # the winners come last
    max_bytes: int
    usable: str  # what a usable entry is, for the error about a file that has none


_XLIFF = _Format(xliff.read, limits.MAX_BYTES, xliff.USABLE)
_FORMATS = {
    ".tmx": _Format(tmx.read, limits.MAX_BYTES, tmx.USABLE),
    ".xlf": _XLIFF,
    ".xliff": _XLIFF,
    ".po": _Format(po.read, limits.MAX_PO_BYTES, po.USABLE),
}
MEMORY_SUFFIXES = tuple(_FORMATS)


def read_memory(paths: Sequence[Path]) -> Memory:
    """One memory from all of the files. This blocks, and raises `UserError` for a bad file."""
    size = 0
    for path in paths:  # a wrong name or size is found before any time goes into reading
        with _naming(path):
            size += _checked_size(path, limits.MAX_BYTES - size)
    builder, tally = MemoryBuilder(), limits.Tally()
    for path in paths:
        with _naming(path), path.open("rb") as file:
            kind, is_empty = _format_of(path), True
            for entry in kind.read(file, tally):
                builder.add(entry)
                is_empty = False
            if is_empty:
                raise UserError(f"It has no usable entry. Expected {kind.usable}.")
    return builder.build()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        cause = f"{error.strerror or error}." if isinstance(error, OSError) else error
        raise UserError(f"The translation memory {path} cannot be read. {cause}") from None


def _format_of(path: Path) -> _Format:
    if found := _FORMATS.get(path.suffix.lower()):
        return found
    ending = f"ends in {quoted(path.suffix)}" if path.suffix else "has no extension"
    advice = " Unpack it first." if path.suffix.lower() in (".gz", ".zip") else ""
    raise UserError(f"Its name {ending}. Expected one of {', '.join(MEMORY_SUFFIXES)}.{advice}")


def _checked_size(path: Path, room: int) -> int:
    """`room` is how many bytes the files before it have left of the limit."""
    found = path.stat()
    if not stat.S_ISREG(found.st_mode):
        raise UserError("It is a folder, a pipe or a device. Expected a file.")
    limit = _format_of(path).max_bytes
    if not found.st_size:
        raise UserError("It is empty.")
    if found.st_size > limit:
        raise UserError(
            f"It has {found.st_size:,} bytes, and the limit is {limit:,}. Export fewer entries."
        )
    if found.st_size > room:
        raise UserError(
            f"With the files before it, it is past the limit of {limits.MAX_BYTES:,} bytes. "
            "Give fewer files."
        )
    return found.st_size
