"""The files in `state_dir`. Every call here blocks.

An entry is one file: a line of JSON, called its head, and then its body. It is put in place by a
rename, so a reader needs no lock. Writers, in this process and in other servers that share the
folder, take turns through one lock file.
"""

import contextlib
import fcntl
import io
import json
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, get_args

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core.config.schema import ServerConfig

log = logging.getLogger("ct2serve")

EntryKind = Literal["glossaries", "documents", "files", "progress"]

_EXPIRING: tuple[EntryKind, ...] = ("documents", "files", "progress")
_HEAD_KEYS = {
    "glossaries": {"glossary_id", "name", "creation_time", "dictionaries"},
    "documents": {"key", "status"},
    "files": {"name"},
    "progress": {"share"},
}
_ID = re.compile(r"[0-9a-f-]{32,36}")
_BLOCK = 4096  # what even the smallest file takes of a disk
_RECOUNT = 20  # the measured disk use is trusted for this many times as long as measuring took


class Place(NamedTuple):
    """Identifies one stored entry."""

    kind: EntryKind
    owner: str  # a caller's `owner`
    id: str  # as a client typed it


class StoredEntry(NamedTuple):
    head: dict[str, Any]
    body: bytes = b""
    idle: float = 0.0  # seconds since it was written or touched


def damaged(kind: EntryKind) -> RequestError:
    message = f"The stored file for this id, among the {kind}, is damaged. Delete it."
    return RequestError("state_damaged", f"{message} Then make it again.")


class StateFolder:
    """Reads and writes entries, within `max_state_bytes`, and removes those that have expired."""

    def __init__(self, settings: Callable[[], ServerConfig]) -> None:
        self._settings = settings
        self._root = settings().state_dir
        self._used = 0
        self._count_again = 0.0

    def read(self, place: Place, body: bool = True) -> StoredEntry | None:
        if not (opened := self.open(place)):
            return None
        with opened[1] as file:
            idle = time.time() - os.fstat(file.fileno()).st_mtime
            return StoredEntry(opened[0], file.read() if body else b"", idle)

    def open(self, place: Place) -> tuple[dict[str, Any], BinaryIO] | None:
        """The head, and the file at the start of the body. The caller closes it."""
        if not (path := self._live_path(place)):
            return None
        with contextlib.ExitStack() as stack:
            try:
                file = stack.enter_context(path.open("rb"))
                head = json.loads(file.readline())
            except FileNotFoundError:
                return None
            except ValueError:
                head = None
            if not isinstance(head, dict) or not head.keys() >= _HEAD_KEYS[place.kind]:
                raise damaged(place.kind)
            stack.pop_all()
        return head, file

    def copy_body(self, place: Place, target: BinaryIO) -> bool:
        """False if the entry is gone."""
        if opened := self.open(place):
            with opened[1] as file:
                shutil.copyfileobj(file, target)
        return bool(opened)

    def heads(self, kind: EntryKind, owner: str) -> list[dict[str, Any]]:
        """A damaged entry is left out, and logged."""
        heads = []
        for name in (file.name for file in self._files(kind)):
            of, _, id = name.partition("_")
            try:
                if of == owner and (entry := self.read(Place(kind, owner, id), body=False)):
                    heads.append(entry.head)
            except RequestError:
                log.error(
                    "The stored file %s is damaged, and is left out.", self._root / kind / name
                )
        return heads

    def write(self, place: Place, entry: StoredEntry) -> None:
        with self._locked():
            self._write(place, entry.head, io.BytesIO(entry.body))

    def write_file(
        self, place: Place, head: dict[str, Any], body: BinaryIO, only_replace: bool
    ) -> None:
        """With `only_replace`, an entry that has been deleted is not brought back."""
        with self._locked():
            if not only_replace or self._live_path(place):
                self._write(place, head, body)

    def scratch_folder(self) -> Path:
        """For temporary files. There may be no /tmp, or one that is held in memory."""
        self._root.mkdir(parents=True, exist_ok=True)
        return self._root

    def change(
        self, place: Place, change: Callable[[StoredEntry], StoredEntry | None]
    ) -> StoredEntry | None:
        """Replace an entry with what `change` makes of it, if that is not None, with no other
        writer between. Returns what was written."""
        if not self.read(place, body=False):
            return None
        with self._locked():
            if (old := self.read(place)) and (new := change(old)):
                self._write(place, new.head, io.BytesIO(new.body))
                return new
        return None

    def touch(self, place: Place) -> bool:
        """False if the entry is gone."""
        with contextlib.suppress(FileNotFoundError):
            os.utime(self._path(place) or "")
            return True
        return False

    def delete(self, place: Place) -> bool:
        if not (path := self._live_path(place)):
            return False
        with self._locked():
            path.unlink(missing_ok=True)
        return True

    def sweep(self) -> None:
        """Remove what has expired."""
        if any(self._files(kind) for kind in _EXPIRING):
            with self._locked():
                self._count()

    def _path(self, place: Place) -> Path | None:
        if not _ID.fullmatch(id := place.id.lower()):
            return None
        return self._root / place.kind / f"{place.owner}_{id}"

    def _live_path(self, place: Place) -> Path | None:
        """The entry's file, if it exists and has not expired."""
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path = self._path(place)
            if path and not self._expired(place.kind, time.time() - path.stat().st_mtime):
                return path
        return None

    def _expired(self, kind: EntryKind, idle: float) -> bool:
        return kind in _EXPIRING and idle > self._settings().document_ttl

    def _files(self, kind: EntryKind) -> list[os.DirEntry[str]]:
        """The entries of this kind. Other files are skipped, since `state_dir` may hold some."""
        try:
            with os.scandir(self._root / kind) as files:
                return [file for file in files if _ID.fullmatch(file.name.partition("_")[2])]
        except (FileNotFoundError, NotADirectoryError):
            return []

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._root.mkdir(parents=True, exist_ok=True)
        with (self._root / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _write(self, place: Place, head: dict[str, Any], body: BinaryIO) -> None:
        path = self._path(place)
        assert path
        first_line = json.dumps(head).encode() + b"\n"
        size = len(first_line) + body.seek(0, io.SEEK_END)
        body.seek(0)
        self._reserve(_on_disk(size) - (path.exists() and _on_disk(path.stat().st_size)))
        path.parent.mkdir(mode=0o770, exist_ok=True)  # it holds users' text
        incoming = path.with_name(".incoming")
        try:
            with incoming.open("wb") as file:
                file.write(first_line)
                shutil.copyfileobj(body, file)
                file.flush()
                os.fsync(file.fileno())
            incoming.replace(path)
        finally:
            incoming.unlink(missing_ok=True)

    def _reserve(self, growth: int) -> None:
        limit = self._settings().limits.max_state_bytes
        if time.monotonic() > self._count_again or self._used + growth > limit:
            self._count()
        if growth > 0 and self._used + growth > limit:
            raise Unavailable(
                "state_full",
                f"The server stores at most {limit:,} bytes of glossaries and documents, and this "
                "does not fit. Delete a glossary, or try again when documents have expired.",
            )
        self._used += growth

    def _count(self) -> None:
        started, now, used = time.monotonic(), time.time(), 0
        for kind in get_args(EntryKind):
            for file in self._files(kind):
                with contextlib.suppress(FileNotFoundError):
                    if self._expired(kind, now - file.stat().st_mtime):
                        Path(file).unlink()
                    else:
                        used += _on_disk(file.stat().st_size)
        self._used = used
        self._count_again = started + _RECOUNT * (time.monotonic() - started)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK
