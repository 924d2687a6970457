"""Has a child process translate one file, with this process's models. `__main__` is the child.

Parsing a large file holds the GIL for seconds, cannot be interrupted, and leaves the heap large. In
a child, whatever the format, it delays no request, a cancel ends it at once, its memory can be
measured, and all of that memory comes back.
"""

import asyncio
import contextlib
import logging
import pickle
import resource
import signal
import socket
import subprocess
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, BinaryIO

from ct2serve.bundle.errors import RequestError, TooLarge, Unavailable
from ct2serve.core.engine.isolated import ending
from ct2serve.core.file_thread import in_thread
from ct2serve.core.metrics import Observer
from ct2serve.core.models.source import ModelSource, Release
from ct2serve.server import children, logs
from ct2serve.server.documents.translation import Bounds, Facts, Follower, Order
from ct2serve.server.model_link import ModelLink

log = logging.getLogger("ct2serve")

_WATCH_SECONDS = 0.05


class TooMuchMemory(TooLarge):
    def __init__(self, limit: int) -> None:
        message = f"The file takes more memory than max_document_memory, {limit:,} bytes."
        super().__init__("document_too_large", f"{message} Split it, or raise the limit.")
        self.limit = limit


class _Link(ModelLink):
    """Nothing tells a worker when its catalog changes, so the child is told when it next calls."""

    async def _hold(self, *arguments: Any) -> tuple[int, Release]:
        try:
            return await super()._hold(*arguments)
        finally:
            self.send_catalog()

    def _submit(self, *arguments: Any) -> Awaitable[Any]:
        self.send_catalog()
        return super()._submit(*arguments)


class Child:
    """One try at one file. `bounds` hold until the file has been read, and then the limits do."""

    _process: subprocess.Popen[bytes]

    def __init__(
        self, models: ModelSource, observer: Observer, bounds: Bounds, follower: Follower
    ) -> None:
        self._bounds, self._follower = bounds, follower
        self._most_memory = bounds.memory
        self._final_memory = models.catalog.config.server.limits.max_document_memory
        handlers = {"spend_characters": self._spend_characters, "advanced": follower.advanced}
        self._link = _Link(models, observer, handlers)

    async def translate(self, order: Order, content: BinaryIO, output: BinaryIO) -> Facts:
        """However this ends, the process has ended too. The order's glossary must be compiled."""
        content.flush()
        end = self._start(content.fileno(), output.fileno())
        try:
            await self._link.channel.connect(end)
            return await self._run(order)
        except MemoryError:
            raise _out_of_memory() from None
        except RequestError:
            if not self._link.channel.closed.is_set():
                raise
        finally:
            self._process.kill()
            await in_thread(self._process.wait)
        log.error("The process of a document %s.", ending(self._process.returncode))
        if self._process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
            raise _out_of_memory()
        raise RequestError("internal_error", "The server failed on this document.")

    def _start(self, *descriptors: int) -> socket.socket:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                passed = theirs.fileno(), *descriptors
                self._process = children.spawn(__package__, passed, subprocess.PIPE)
        except OSError as error:
            message = f"The server cannot start a process for this file: {error.strerror}."
            raise Unavailable("overloaded", message, retry_after=5) from None
        return ours

    async def _run(self, order: Order) -> Facts:
        channel = self._link.channel
        await in_thread(lambda: self._send(order), piped=True)
        self._link.send_catalog()
        await channel.call("start")
        translating = asyncio.create_task(
            channel.call("translate", self._bounds, logs.request_id.get())
        )
        try:
            before = self._resident()
            while not (await asyncio.wait([translating], timeout=_WATCH_SECONDS))[0]:
                if self._resident() - before > self._most_memory:
                    raise TooMuchMemory(self._most_memory)
        finally:
            translating.cancel()
        outcome: Facts | OSError = translating.result()
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

    def _send(self, order: Order) -> None:
        """A translation memory can be too large for the channel, which the event loop serves."""
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError), self._process.stdin as pipe:
            pickle.dump(order, pipe, pickle.HIGHEST_PROTOCOL)

    async def _spend_characters(self, count: int) -> None:
        self._most_memory = self._final_memory
        await self._follower.spend_characters(count)

    def _resident(self) -> int:
        """The child's memory in bytes, or 0 on a system that does not tell."""
        try:
            pages = Path(f"/proc/{self._process.pid}/statm").read_text().split()[1]
        except OSError:
            return 0
        return int(pages) * resource.getpagesize()


def _out_of_memory() -> Unavailable:
    message = "The process of this file was killed, most likely because the host ran out of memory."
    return Unavailable("out_of_memory", message, retry_after=5)
