"""All that a run will read and write, so that one which would destroy a file never starts.

A file has many names: relative ones, links to it or to a folder above it, hard links, on some file
systems another letter case, and a stream that a shell has opened on it. So files are compared by
their place, which is the same under all of them. The time is linear in the number of files.
"""

import contextlib
import os
import stat
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from ct2serve.bundle.errors import UserError

File = Path | IO[Any]
_STREAMS = {0: "standard input", 1: "standard output"}


class UnsafeStream(UserError):
    """An output stream is open on a file that the run needs, so not even an error may go there."""


class _Place(NamedTuple):
    """A file that exists is an inode. Another is a path below the nearest folder that exists."""

    device: int
    inode: int | str  # its real path, on a file system that numbers no files
    below: str = ""


class _Use(NamedTuple):
    what: str
    file: str | IO[Any]
    may_rewrite: str | None = None

    @property
    def name(self) -> str:
        if isinstance(self.file, str):
            return self.file
        return _STREAMS.get(self.file.fileno(), "a stream")


class Footprint:
    """Say what is read and written, in any order, and then `check`.

    `what` names a file in a refusal, as "the glossary" does. None stands for a file that this run
    lacks. Terminals, pipes and devices hold nothing that could be lost, so they never clash.
    """

    def __init__(self) -> None:
        self._reads: list[_Use] = []
        self._writes: list[_Use] = []
        self._replaced: list[Path] = []

    def reads(self, what: str, *files: File | None) -> Self:
        self._reads += _uses(what, files)
        return self

    def writes(self, what: str, *files: File | None, may_rewrite: str | None = None) -> Self:
        """The files may be read too, if only as that which `may_rewrite` names."""
        self._writes += _uses(what, files, may_rewrite)
        return self

    def replaces_folder(self, folder: Path) -> Self:
        """Nothing that is read may lie in it."""
        self._replaced.append(folder)
        return self

    def check(self) -> None:
        """Raise if a write would hit something that is read, or another write."""
        for folder in self._replaced:
            self._check_nothing_is_read_in(folder)
        places = _Places()
        written: dict[_Place, _Use] = {}
        clash = None
        for write in self._writes:
            if (place := places.of(write.file)) and written.setdefault(place, write) is not write:
                clash = clash or _both_written(written[place], write)
        folders = set(places.folders.values())
        for read in self._reads:
            hit = written.get(place) if (place := places.of(read.file)) else None
            if hit and hit.may_rewrite != read.what:
                raise _would_replace(hit, read)
        if clash:
            raise clash
        for place in folders & written.keys():
            raise UserError(
                f"{written[place].name} cannot be both {written[place].what} and a folder of "
                "other outputs. Name another place."
            )
        for group in _spelt_alike(written):
            if twins := _twins(places.paths[group[0]._replace(below="")], group):
                raise _both_written(*(written[each] for each in twins))

    def _check_nothing_is_read_in(self, folder: Path) -> None:
        for read in self._reads:
            path = real_path(Path(read.name))
            if any(_is_same_folder(each, folder) for each in (path, *path.parents)):
                raise UserError(
                    f"Replacing {folder} would delete {read.what} {read.name}. "
                    "Give --output a new folder."
                )


def real_path(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a link that points to itself."""
    return Path(os.path.realpath(path))


def _uses(what: str, files: Iterable[File | None], may_rewrite: str | None = None) -> list[_Use]:
    return [_Use(what, str(f) if isinstance(f, Path) else f, may_rewrite) for f in files if f]


def _would_replace(write: _Use, read: _Use) -> UserError:
    name = read.name if isinstance(read.file, str) else f"that {read.name} reads"
    return (UserError if isinstance(write.file, str) else UnsafeStream)(
        f"Writing {write.what} to {write.name} would replace {read.what} {name}. "
        "Name another place."
    )


def _both_written(first: _Use, second: _Use) -> UserError:
    other = "" if first.name == second.name else f", which is also {second.name}"
    return UserError(
        f"{first.what[0].upper()}{first.what[1:]} and {second.what} would both be written to "
        f"{first.name}{other}. Give each a place of its own."
    )


def _is_same_folder(path: Path, folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.samefile(folder)
    return False


class _Places:
    """Finds places. Each folder is looked up once."""

    def __init__(self) -> None:
        self.folders: dict[str, _Place] = {}  # by their real paths
        self.paths: dict[_Place, str] = {}  # of the folders that exist
        self._real: dict[str, str] = {}

    def of(self, file: str | IO[Any]) -> _Place | None:
        """None for what is no regular file, and never will be."""
        if not isinstance(file, str):
            with contextlib.suppress(OSError, ValueError):  # it may be closed, or in memory
                return _of_file(os.fstat(file.fileno()), "")
            return None
        folder, name = os.path.split(file)
        if folder not in self._real:
            self._real[folder] = os.path.realpath(folder)
        # `absent/../a.txt` names a.txt as soon as the run has made that folder.
        path = os.path.join(self._real[folder], name)  # noqa: PTH118
        try:
            status = os.lstat(path)
        except OSError:
            return self._absent(path)
        if not stat.S_ISLNK(status.st_mode):
            return _of_file(status, path)
        real = os.path.realpath(path)
        for each in (path, real):  # /dev/stdout may lead to a pipe, which has no real path
            with contextlib.suppress(OSError):
                return _of_file(os.stat(each), real)  # noqa: PTH116
        return self._absent(real)

    def _absent(self, path: str) -> _Place:
        folder, name = os.path.split(path)
        if folder not in self.folders:
            try:
                status = os.stat(folder)  # noqa: PTH116
                self.folders[folder] = _Place(status.st_dev, status.st_ino or folder)
                self.paths[self.folders[folder]] = folder
            except OSError:
                self.folders[folder] = self._absent(folder)
        device, inode, below = self.folders[folder]
        return _Place(device, inode, f"{below}/{name}")


def _of_file(status: os.stat_result, path: str) -> _Place | None:
    return _Place(status.st_dev, status.st_ino or path) if stat.S_ISREG(status.st_mode) else None


def _spelt_alike(places: Iterable[_Place]) -> Iterator[list[_Place]]:
    """Groups of absent files whose names differ only in their case, or in how an accent is kept."""
    first: dict[_Place, _Place] = {}
    groups: dict[_Place, list[_Place]] = {}
    for place in places:
        folded = unicodedata.normalize("NFD", place.below).casefold()
        key = place if folded == place.below else place._replace(below=folded)
        if (other := first.setdefault(key, place)) is not place:
            groups.setdefault(other, [other]).append(place)
    yield from groups.values()


def _twins(folder: str, group: list[_Place]) -> tuple[_Place, _Place] | None:
    """Two of them that would be one file. Only the file system knows, so it is tried there."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(prefix=".", dir=folder) as trial:
        for number, place in enumerate(group):
            path = Path(trial + place.below)
            if path.exists():
                return group[int(path.read_text())], place
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(number))
    return None
