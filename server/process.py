"""The life of a server process: listening, signals, and a clean end."""

import asyncio
import contextlib
import gc
import ipaddress
import logging
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Awaitable, Callable, Iterator

import uvicorn

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.runtime import unsupported
from ct2serve.server import logs
from ct2serve.server.app import create_app
from ct2serve.server.http.connection import Connection
from ct2serve.server.station import Station

log = logging.getLogger("ct2serve")

_KEEP_ALIVE = 75  # seconds; above the 60 of common balancers, so that they close first
_CLOSING = 2  # seconds that a batch still in the engine may delay the exit


def serve(config: Config, read_config: Callable[[], Config], address: str, port: int) -> int:
    """Run until told to stop. Returns the exit status."""
    logs.configure(config.server.log_format)
    host = probe_host()
    if problem := unsupported(host.runtime):
        raise UserError(problem)
    station = Station(config, host, read_config)
    if not station.registry.usable:
        raise UserError("No model can be served.")
    _allow_many_connections()
    # While a thread prepares a long text, the event loop waits this long at each read and write.
    sys.setswitchinterval(0.0005)
    with _listen(address, port) as listener:
        _announce(listener, station)
        server = _Server(station)
        server.run([listener])
    return server.status


def _allow_many_connections() -> None:
    """The usual soft limit, 1,024 open files, is below max_queued_requests."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # macOS refuses its own hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.create_server((address, port), family=family, dualstack_ipv6=address == "::")
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise UserError(
            f"Cannot listen on {address}, port {port}: {reason}. Choose another --host or --port."
        ) from None


def _announce(listener: socket.socket, station: Station) -> None:
    address, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{address}]" if ":" in address else address, port)
    if not ipaddress.ip_address(address).is_loopback and not station.keys.required:
        log.warning("Anyone who can reach %s may translate: the config has no `api_keys`.", address)


class _Server(uvicorn.Server):
    def __init__(self, station: Station) -> None:
        config = uvicorn.Config(
            create_app(station),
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
        self.status = 0
        self._station = station
        self._chores: set[asyncio.Task[None]] = set()
        self._broken_at: float | None = None

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's would raise the signal again at the end, and so never exit with 0."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._stop, number)
        loop.add_signal_handler(signal.SIGHUP, self._in_background, self._reload)
        self._in_background(self._start)
        yield

    def _in_background(self, work: Callable[[], Awaitable[None]]) -> None:
        task = asyncio.ensure_future(work())
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def _start(self) -> None:
        registry = self._station.registry
        await registry.start()
        if not registry.usable:
            log.error("No model can be served.")
            self.status, self.should_exit = 1, True
            return
        gc.freeze()  # a full collection would walk every imported module, with requests waiting
        log.info("Ready.")

    async def _reload(self) -> None:
        with contextlib.suppress(BadRequest):  # it is in the log
            await self._station.reload()

    def _stop(self, number: int) -> None:
        self.force_exit = self.should_exit and number == signal.SIGINT
        self.should_exit = self._station.stopping = True

    async def on_tick(self, counter: int) -> bool:
        registry = self._station.registry
        registry.tend()
        self._station.store.tend()
        if registry.broken and not self.status:
            log.critical("%s This process must be restarted.", registry.broken)
            self.status, self._broken_at = 1, time.monotonic()
        # Not every supervisor acts on a health check, so after a while it ends by itself.
        grace = self._station.settings.shutdown_grace
        if self._broken_at and time.monotonic() > self._broken_at + grace:
            self.should_exit = True
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        station, tasks = self._station, self.server_state.tasks
        station.stopping = True
        log.info("Stopping, with %d request(s) under way.", len(tasks))
        self.config.timeout_lame_duck = station.settings.shutdown_delay  # type: ignore[assignment]
        self.config.timeout_graceful_shutdown = station.settings.shutdown_grace  # type: ignore[assignment]
        await super().shutdown(sockets)
        for task in tasks if self.force_exit else ():
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=_CLOSING)  # each sends its 503
        loading = not station.registry.started
        _, waiting = await asyncio.wait(
            [asyncio.create_task(station.registry.close())], timeout=_CLOSING
        )
        log.info("Stopped.")
        if waiting or loading or station.registry.broken:
            os._exit(self.status)  # a thread inside the engine cannot be ended, or outlived
