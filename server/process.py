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
from collections.abc import Awaitable, Callable

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.engine.runtime import unsupported
from ct2serve.server import logs
from ct2serve.server.app import create_app
from ct2serve.server.http.server import HttpServer
from ct2serve.server.instance import Instance

log = logging.getLogger("ct2serve")

_CLOSING = 2  # seconds that a batch still in the engine may delay the exit


def serve(config: Config, read_config: Callable[[], Config], address: str, port: int) -> int:
    """Run until told to stop. Returns the exit status."""
    logs.configure(config.server.log_format)
    host = probe_host()
    if problem := unsupported(host.runtime):
        raise UserError(problem)
    instance = Instance(config, host, read_config)
    if not instance.registry.usable:
        raise UserError("No model can be served.")
    _allow_many_connections()
    # While a thread prepares a long text, the event loop waits this long at each read and write.
    sys.setswitchinterval(0.0005)
    # At the usual 700, the collector keeps walking the objects of requests that are under way.
    gc.set_threshold(20_000)
    with _listen(address, port) as listener:
        _announce(listener, instance)
        process = _Process(instance)
        process.http.run([listener])
    return process.status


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


def _announce(listener: socket.socket, instance: Instance) -> None:
    address, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{address}]" if ":" in address else address, port)
    if not ipaddress.ip_address(address).is_loopback and not instance.keys.required:
        log.warning("Anyone who can reach %s may translate: the config has no `api_keys`.", address)


class _Process:
    """Starts the models beside the HTTP server, answers signals, and stops everything in order."""

    def __init__(self, instance: Instance) -> None:
        self.http = HttpServer(create_app(instance), self)
        self.status = 0
        self._instance = instance
        self._tasks: set[asyncio.Task[None]] = set()
        self._broken_at: float | None = None

    def on_start(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._on_signal, number)
        loop.add_signal_handler(signal.SIGHUP, self._in_background, self._reload)
        self._in_background(self._load_models)

    def on_tick(self) -> None:
        self._instance.tend()
        if (reason := self._instance.registry.broken) and not self.status:
            log.critical("%s This process must be restarted.", reason)
            self.status, self._broken_at = 1, time.monotonic()
        # Not every supervisor acts on a health check, so after a while the process ends by itself.
        grace = self._instance.settings.shutdown_grace
        if self._broken_at and time.monotonic() > self._broken_at + grace:
            self.http.should_exit = True

    async def on_stop(self) -> None:
        instance, registry = self._instance, self._instance.registry
        instance.stopping = True
        log.info("Stopping, with %d request(s) under way.", self.http.requests_under_way)
        delay, grace = instance.settings.shutdown_delay, instance.settings.shutdown_grace
        deadline = time.monotonic() + delay + grace
        await self.http.drain(delay, grace)
        await self._finish_documents(deadline)
        loading = not registry.started
        _, waiting = await asyncio.wait([asyncio.create_task(registry.close())], timeout=_CLOSING)
        log.info("Stopped.")
        if waiting or loading or registry.broken:
            # A thread inside the engine cannot be ended, and a normal exit would wait for it.
            os._exit(self.status)

    async def _finish_documents(self, deadline: float) -> None:
        """Those that are not done by then are left for another replica to take over."""
        documents = self._instance.documents
        if documents.tasks:
            log.info("Waiting for %d document(s).", len(documents.tasks))
        while documents.tasks and not self.http.force_exit and time.monotonic() < deadline:
            await asyncio.wait(documents.tasks, timeout=0.1)
        for task in documents.tasks:
            task.cancel()

    def _in_background(self, work: Callable[[], Awaitable[None]]) -> None:
        task = asyncio.ensure_future(work())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _load_models(self) -> None:
        registry = self._instance.registry
        await registry.start()
        if not registry.usable:
            log.error("No model can be served.")
            self.status, self.http.should_exit = 1, True
            return
        gc.freeze()  # a full collection would walk every imported module, with requests waiting
        log.info("Ready.")

    async def _reload(self) -> None:
        with contextlib.suppress(BadRequest):  # the refusal is in the log
            await self._instance.reload()

    def _on_signal(self, number: int) -> None:
        """A second Ctrl-C ends the wait for requests."""
        self.http.force_exit = self.http.should_exit and number == signal.SIGINT
        self.http.should_exit = self._instance.stopping = True
