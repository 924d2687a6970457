"""The HTTP server of one process, from its start to a clean end."""

import asyncio
import logging
import socket
import time

from ct2serve.server.app import create_app
from ct2serve.server.http.server import HttpServer
from ct2serve.server.hub import Hub
from ct2serve.server.instance import Instance

log = logging.getLogger("ct2serve")


class Front:
    """Takes requests from `listener`. `process.Fronts` describes its methods."""

    _serving: asyncio.Task[None]

    def __init__(self, hub: Hub, listener: socket.socket) -> None:
        self.instance = Instance(hub)
        self._http, self._listener = HttpServer(create_app(self.instance), self), listener
        self._delay = 0.0

    def start(self) -> None:
        self._serving = asyncio.create_task(self._http.serve([self._listener]))

    async def ready(self) -> None:
        pass

    @property
    def failure(self) -> str | None:
        return "The HTTP server has ended." if self._serving.done() else None

    async def stop(self, delay: float) -> int:
        self._delay = delay
        self._http.should_exit = self.instance.stopping = True
        return self._http.requests_under_way

    def hurry(self) -> None:
        self._http.force_exit = True

    async def stopped(self) -> None:
        await self._serving

    def on_tick(self) -> None:
        self.instance.tend()

    async def on_stop(self) -> None:
        grace = self.instance.settings.shutdown_grace
        deadline = time.monotonic() + self._delay + grace
        await self._http.drain(self._delay, grace)
        await self._finish_documents(deadline)

    async def _finish_documents(self, deadline: float) -> None:
        """Wait for documents until `deadline`, and leave the rest for another server to finish."""
        documents = self.instance.documents
        if documents.tasks:
            log.info("Waiting for %d document(s).", len(documents.tasks))
        while documents.tasks and not self._http.force_exit and time.monotonic() < deadline:
            await asyncio.wait(documents.tasks, timeout=0.1)
        for task in documents.tasks:
            task.cancel()
