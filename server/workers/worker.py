"""The life of a worker process. The main process says when it starts and stops."""

import asyncio
import gc
import logging
import os
import signal
import socket
from collections.abc import Callable
from typing import Any

import uvloop

from ct2serve.core.channel import Channel
from ct2serve.server import interpreter, logs
from ct2serve.server.documents.tracker import Standing
from ct2serve.server.front import Front
from ct2serve.server.state.folder import Place
from ct2serve.server.workers.remote_hub import RemoteHub

log = logging.getLogger("ct2serve")

_HEARTBEAT = 1  # seconds


def run(end: socket.socket, listener: socket.socket) -> None:
    interpreter.tune()
    uvloop.run(_serve(end, listener))


async def _serve(end: socket.socket, listener: socket.socket) -> None:
    worker = _Worker(listener)
    await worker.channel.connect(end)
    watching = asyncio.create_task(worker.watch())
    await worker.started.wait()
    await worker.front.stopped()
    watching.cancel()


class _Worker:
    """Does what the main process's `WorkerPool` and `Link` ask."""

    front: Front  # once it has started

    def __init__(self, listener: socket.socket) -> None:
        self._listener, self.started = listener, asyncio.Event()
        handlers: dict[str, Callable[..., Any]] = {}
        self.channel = Channel(handlers)
        self._hub = RemoteHub(self.channel)
        handlers |= {
            "configure": self._hub.configure,
            "update_catalog": self._hub.models.update,
            "start": self._start,
            "catch_up": self._catch_up,
            "stop": lambda delay: self.front.stop(delay),
            "hurry": lambda: self.front.hurry(),
            "progress": self._progress,
            "cancel_document": self._cancel_document,
        }

    async def watch(self) -> None:
        """Send heartbeats to the main process, and exit at once if it has gone."""
        closed = asyncio.create_task(self.channel.closed.wait())
        while not closed.done():
            self.channel.tell("alive")
            await asyncio.wait([closed], timeout=_HEARTBEAT)
        os._exit(1)

    async def _start(self) -> None:
        logs.configure(self._hub.models.catalog.config.server.log_format)
        self.front = Front(self._hub, self._listener)
        await self._hub.prepared()
        gc.freeze()  # a full collection would walk every imported module, with requests waiting
        # On SIGTERM, the main process decides whether this worker stops, since a supervisor may
        # have sent the signal to all the server's processes.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.channel.tell, "retire")
        self.front.start()
        self.started.set()

    async def _catch_up(self) -> None:
        """All that was sent before this call has been applied by now."""
        try:
            await self._hub.prepared()
        except Exception:  # as for want of RAM. It must not go on with an old glossary or memory.
            log.exception("A worker could not take the new config, and will be replaced.")
            self.channel.tell("retire")

    async def _progress(self, place: Place) -> Standing | None:
        return self.front.instance.documents.progress_here(place)

    async def _cancel_document(self, place: Place) -> bool:
        return self.front.instance.documents.cancel_here(place)
