"""uvicorn's server, with our own connections, signals and shutdown."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from typing import Protocol

import uvicorn

from ct2serve.server.http.connection import Connection
from ct2serve.server.http.tracking import Tracking

_KEEP_ALIVE = 75  # seconds; above the 60 of common balancers, so that they close first
_LAST_REPLIES = 2  # seconds for cancelled requests to send their 503


class ServerHooks(Protocol):
    """The callbacks of `HttpServer`. They are called on the event loop."""

    def on_tick(self) -> None:
        """Called ten times a second."""

    async def on_stop(self) -> None:
        """Called when the server stops. It must call the server's `drain`."""


class HttpServer(uvicorn.Server):
    """Serves `app` until `should_exit` is set. Setting `force_exit` too cuts the drain short."""

    def __init__(self, app: Tracking, hooks: ServerHooks) -> None:
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            interface="asgi3",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE,
            backlog=4096,
        )
        super().__init__(config)
        self._hooks = hooks

    @property
    def requests_under_way(self) -> int:
        return len(self.server_state.tasks)

    async def drain(self, delay: float, grace: float) -> None:
        """Go on accepting for `delay` seconds, give requests `grace` more, and cancel the rest."""
        self.config.timeout_lame_duck = delay  # type: ignore[assignment]
        self.config.timeout_graceful_shutdown = grace  # type: ignore[assignment]
        await super().shutdown()
        tasks = self.server_state.tasks
        for task in tasks if self.force_exit else ():
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=_LAST_REPLIES)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Do nothing. uvicorn would raise the signal again at the end, and never exit with 0."""
        yield

    async def on_tick(self, counter: int) -> bool:
        self._hooks.on_tick()
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._hooks.on_stop()
