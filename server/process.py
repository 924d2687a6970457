"""The life of a server's main process: listening, signals, and a clean end."""

import asyncio
import contextlib
import gc
import ipaddress
import logging
import os
import resource
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

import uvloop

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.runtime import unsupported
from ct2serve.server import interpreter, logs
from ct2serve.server.hub import LocalHub
from ct2serve.server.workers.pool import WorkerPool

log = logging.getLogger("ct2serve")

_CLOSING = 2  # seconds that a batch still in the engine may delay the exit
_TICK = 0.1  # seconds


class Fronts(Protocol):
    """What takes the requests: a `Front` in this process, or a `WorkerPool` with one per worker."""

    def start(self) -> None: ...

    async def ready(self) -> None:
        """Returns once requests are accepted, and every front knows the models' current state."""

    @property
    def failure(self) -> str | None:
        """Why no more requests can be taken, if that is so."""

    async def stop(self, delay: float) -> int:
        """Begin to stop, and close the port after `delay`. Returns the requests under way."""

    def hurry(self) -> None:
        """Stop waiting for the requests that are under way."""

    async def stopped(self) -> None: ...


def serve(config: Config, read_config: Callable[[], Config], address: str, port: int) -> int:
    """Run until told to stop. Returns the exit status."""
    logs.configure(config.server.log_format)
    host = probe_host()
    if problem := unsupported(host.runtime):
        raise UserError(problem)
    hub = LocalHub(config, host, read_config)
    if not hub.models.catalog.usable:
        raise UserError("No model can be served.")
    _allow_many_connections()
    interpreter.tune()
    with _listen(address, port) as listener:
        fronts = _fronts(hub, listener)
        _announce(listener, hub)
        return uvloop.run(_Process(hub, fronts).run())


def _fronts(hub: LocalHub, listener: socket.socket) -> Fronts:
    if hub.settings.workers > 1:
        return WorkerPool(hub, listener)
    from ct2serve.server.front import Front  # with workers, this process needs no web framework

    return Front(hub, listener)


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


def _announce(listener: socket.socket, hub: LocalHub) -> None:
    address, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{address}]" if ":" in address else address, port)
    if not ipaddress.ip_address(address).is_loopback and not hub.keys.required:
        log.warning("Anyone who can reach %s may translate: the config has no `api_keys`.", address)


class _Process:
    """Loads the models while the fronts start, handles signals, and stops everything in order."""

    def __init__(self, hub: LocalHub, fronts: Fronts) -> None:
        self._hub, self._registry, self._fronts = hub, hub.models, fronts
        self._status = 0
        self._ending = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._broken_at: float | None = None

    async def run(self) -> int:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._on_signal, number)
        loop.add_signal_handler(signal.SIGHUP, self._in_background, self._reload)
        self._in_background(self._load_models)
        self._fronts.start()
        while not self._ending.is_set():
            self._tend()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), _TICK)
        await self._stop()
        return self._status

    def _tend(self) -> None:
        self._registry.tend()
        if reason := self._fronts.failure:
            self._fail(reason)
        if (reason := self._registry.broken) and not self._status:
            log.critical("%s This process must be restarted.", reason)
            self._status, self._broken_at = 1, time.monotonic()
        # Not every supervisor acts on a health check, so after a while the process ends by itself.
        grace = self._hub.settings.shutdown_grace
        if self._broken_at and time.monotonic() > self._broken_at + grace:
            self._ending.set()

    async def _stop(self) -> None:
        registry = self._registry
        under_way = await self._fronts.stop(self._hub.settings.shutdown_delay)
        log.info("Stopping, with %d request(s) under way.", under_way)
        await self._fronts.stopped()
        loading = not registry.started
        _, waiting = await asyncio.wait([asyncio.create_task(registry.close())], timeout=_CLOSING)
        log.info("Stopped.")
        if waiting or loading or registry.broken:
            # A thread inside the engine cannot be ended, and a normal exit would wait for it.
            os._exit(self._status)

    def _fail(self, reason: str) -> None:
        log.error("%s", reason)
        self._status = 1
        self._ending.set()

    def _in_background(self, work: Callable[[], Awaitable[None]]) -> None:
        task = asyncio.ensure_future(work())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _load_models(self) -> None:
        await self._registry.start()
        if not self._registry.catalog.usable:
            return self._fail("No model can be served.")
        await self._fronts.ready()
        gc.freeze()  # a full collection would walk every imported module, with requests waiting
        log.info("Ready.")

    async def _reload(self) -> None:
        with contextlib.suppress(BadRequest):  # the refusal is in the log
            await self._hub.reload()

    def _on_signal(self, number: int) -> None:
        """A second Ctrl-C ends the wait for requests."""
        if self._ending.is_set() and number == signal.SIGINT:
            self._fronts.hurry()
        self._ending.set()
