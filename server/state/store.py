"""Uses the state folder on threads, so that a slow disk delays only the requests that need it."""

import asyncio
import contextlib
import errno
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.config.schema import ServerConfig
from ct2serve.server.disk_full import DiskFull
from ct2serve.server.state.folder import EntryKind, Place, StateFolder, StoredEntry

log = logging.getLogger("ct2serve")

T = TypeVar("T")

_SWEEP_SECONDS = 60


class Store:
    """`StateFolder` for the event loop. Changes are made in the order in which they were asked."""

    def __init__(self, settings: Callable[[], ServerConfig]) -> None:
        self._settings = settings
        self._folder = StateFolder(settings)
        self._readers = ThreadPoolExecutor(2, "state-read")
        self._writer = ThreadPoolExecutor(1, "state-write")
        self._sweeping: Future[None] | None = None
        self._next_sweep = 0.0

    async def read(self, place: Place, body: bool = True) -> StoredEntry | None:
        return await self._run(self._readers, lambda: self._folder.read(place, body))

    async def heads(self, kind: EntryKind, owner: str) -> list[dict[str, Any]]:
        return await self._run(self._readers, lambda: self._folder.heads(kind, owner))

    async def write(self, place: Place, entry: StoredEntry) -> None:
        await self._run(self._writer, lambda: self._folder.write(place, entry))

    async def open(self, place: Place) -> tuple[dict[str, Any], BinaryIO] | None:
        return await self._run(self._readers, lambda: self._folder.open(place))

    async def copy_body(self, place: Place, target: BinaryIO) -> bool:
        return await self._run(self._readers, lambda: self._folder.copy_body(place, target))

    async def write_file(
        self, place: Place, head: dict[str, Any], body: BinaryIO, only_replace: bool = False
    ) -> None:
        await self._run(
            self._writer, lambda: self._folder.write_file(place, head, body, only_replace)
        )

    async def scratch_folder(self) -> Path:
        return await self._run(self._readers, self._folder.scratch_folder)

    async def scratch_file(self) -> BinaryIO:
        """A file with no name, which is gone once it is closed."""
        folder = self._folder.scratch_folder
        return await self._run(self._readers, lambda: tempfile.TemporaryFile(dir=folder()))

    async def change(
        self, place: Place, change: Callable[[StoredEntry], StoredEntry | None]
    ) -> StoredEntry | None:
        return await self._run(self._writer, lambda: self._folder.change(place, change))

    async def touch(self, place: Place) -> bool:
        return await self._run(self._writer, lambda: self._folder.touch(place))

    async def delete(self, place: Place) -> bool:
        return await self._run(self._writer, lambda: self._folder.delete(place))

    def tend(self) -> None:
        """Call often: removes what has expired."""
        now = time.monotonic()
        if now > self._next_sweep and (not self._sweeping or self._sweeping.done()):
            self._next_sweep = now + min(self._settings().document_ttl, _SWEEP_SECONDS)
            self._sweeping = self._writer.submit(self._sweep)

    def _sweep(self) -> None:
        try:
            self._folder.sweep()
        except OSError as error:
            folder = self._settings().state_dir
            log.error("Expired documents stay in %s: %s.", folder, error.strerror)

    async def _run(self, threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
        with self.disk_faults():
            return await asyncio.get_running_loop().run_in_executor(threads, work)

    @contextlib.contextmanager
    def disk_faults(self) -> Iterator[None]:
        """Work on files in `state_dir` goes inside this, which gives an `OSError` its meaning."""
        try:
            yield
        except OSError as error:
            # The error's own file name is left out, since it holds the id that fetches the file.
            folder = self._settings().state_dir
            log.error("The state_dir %s cannot be used: %s.", folder, error.strerror)
            message = f"The server cannot use its state_dir: {error.strerror}."
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise DiskFull("state_full", message) from None
            raise Unavailable("state_unusable", message) from None
