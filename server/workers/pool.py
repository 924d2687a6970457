"""Starts a server's workers, replaces those that end, and stops them."""

import asyncio
import contextlib
import logging
import socket
import subprocess
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from ct2serve.bundle.errors import RequestError
from ct2serve.core.engine.isolated import ending
from ct2serve.server import children
from ct2serve.server.hub import LocalHub
from ct2serve.server.workers.link import Link
from ct2serve.server.workers.usage import Usage

log = logging.getLogger("ct2serve")

_STARTS = 3  # the server gives up after this many failed starts in a row
# These times are in seconds.
_TICK = 0.1
_LONGEST_START = 300
_LEAST_SILENCE = 5  # the shortest silence that can count as stuck; workers report every second
_PROMPT = 1  # the wait for an answer that is not essential
_LAST_WORDS = 5  # the wait for a worker to exit, after the grace period for its requests


@dataclass(eq=False)
class _WorkerProcess:
    process: subprocess.Popen[bytes]
    link: Link = field(init=False)
    serving: bool = False
    # Seconds since the worker last reported. They are counted in ticks and not by the clock, so
    # that a pause of the whole server does not count.
    silence: float = 0.0


class WorkerPool:
    """Keeps `server.workers` processes taking requests from one listening socket.

    `process.Fronts` describes its public methods.
    """

    def __init__(self, hub: LocalHub, listener: socket.socket) -> None:
        self._hub, self._listener = hub, listener
        self.failure: str | None = None
        self._workers: list[_WorkerProcess] = []
        self._keepers: list[asyncio.Task[None]] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._all_serve = asyncio.Event()
        self._stopping = self._catalog_due = False
        self._patience = 0.0  # seconds from the stop until the last workers are killed
        self._usage = Usage(lambda: {each.process.pid: each.serving for each in self._workers})
        hub.metrics.report_processes(self._usage)

    def start(self) -> None:
        self._hub.models.on_change, self._hub.on_reload = self._on_change, self._on_reload
        count = self._hub.settings.workers
        self._keepers = [asyncio.create_task(self._keep_one()) for _ in range(count)]

    async def ready(self) -> None:
        await self._all_serve.wait()
        await self._catch_up()
        pids = ", ".join(str(worker.process.pid) for worker in self._workers)
        log.info("%d workers take requests, as the processes %s.", len(self._workers), pids)

    async def stop(self, delay: float) -> int:
        self._stopping, self._patience = True, delay + self._hub.settings.shutdown_grace
        self._listener.close()  # the port stays open until the workers close it too
        for worker in self._workers:
            if not worker.serving:
                worker.process.kill()
        return sum(await self._ask_promptly(self._workers, "stop", delay))

    def hurry(self) -> None:
        for worker in self._workers:
            if worker.serving:
                worker.link.channel.tell("hurry")

    async def stopped(self) -> None:
        await asyncio.wait(self._keepers, timeout=self._patience + _LAST_WORDS)
        for worker in self._workers:
            log.error("Worker %d did not stop in time, and is killed.", worker.process.pid)
            worker.process.kill()
        await asyncio.wait(self._keepers)

    # Running one worker, and replacing it when it ends

    async def _keep_one(self) -> None:
        failures = 0
        while not self._stopping:
            try:
                served, how = await self._run_one()
            except OSError as error:
                served, how = False, f"No worker could be started: {error.strerror}."
            if self._stopping:
                return
            if (failures := 0 if served else failures + 1) == _STARTS:
                self.failure = f"{how} That makes {_STARTS} in a row that did not start."
                return
            log.error("%s Another is started.", how)
            self._usage.restarts += 1
            await asyncio.sleep(failures)

    async def _run_one(self) -> tuple[bool, str]:
        """Run a worker to its end. Returns whether it ever served, and how it ended."""
        ours, theirs = socket.socketpair()
        with theirs:
            process = children.spawn(__package__, [theirs.fileno(), self._listener.fileno()])
        worker = self._linked(process)
        self._workers.append(worker)
        try:
            await worker.link.channel.connect(ours)
            self._in_background(self._start(worker))
            while (status := process.poll()) is None:
                self._check_silence(worker)
                await asyncio.sleep(_TICK)
        finally:
            process.kill()
            self._workers.remove(worker)
        return worker.serving, f"Worker {process.pid} {ending(status) if status else 'stopped'}."

    def _linked(self, process: subprocess.Popen[bytes]) -> _WorkerProcess:
        def alive() -> None:
            worker.silence = 0

        def retire() -> None:
            if not self._stopping:
                self._in_background(self._ask_promptly([worker], "stop", 0))

        async def ask_others(question: str, *arguments: Any) -> list[Any]:
            others = (each for each in self._workers if each is not worker)
            return await self._ask_promptly(others, question, *arguments)

        worker = _WorkerProcess(process)
        worker.link = Link(self._hub, {"alive": alive, "retire": retire, "ask_others": ask_others})
        worker.link.send_keys_and_versions()
        worker.link.send_catalog()
        return worker

    async def _start(self, worker: _WorkerProcess) -> None:
        try:
            await worker.link.channel.call("start")
        except RequestError:  # it has ended, or has logged why it cannot start
            return worker.process.kill()
        worker.serving = True
        if sum(each.serving for each in self._workers) == len(self._keepers):
            self._all_serve.set()

    def _check_silence(self, worker: _WorkerProcess) -> None:
        """Kill a worker that hangs. Health checks miss it, since the other workers answer them."""
        stuck = max(self._hub.settings.stuck_timeout, _LEAST_SILENCE)
        limit = stuck if worker.serving else _LONGEST_START
        worker.silence += _TICK
        if worker.silence > limit:
            log.error("Worker %d has not answered for %g s.", worker.process.pid, limit)
            worker.process.kill()
            worker.silence = 0

    # All workers

    def _on_change(self) -> None:
        """Send the catalog soon, and before any reply that depends on its change."""
        if not self._catalog_due:
            self._catalog_due = True
            asyncio.get_running_loop().call_soon(self._send_catalog)

    def _send_catalog(self) -> None:
        self._catalog_due = False
        for worker in self._workers:
            worker.link.send_catalog()

    async def _on_reload(self) -> None:
        for worker in self._workers:
            worker.link.send_keys_and_versions()
        await self._catch_up()

    async def _catch_up(self) -> None:
        """Wait until every worker serves by the latest config and catalog, or has ended."""
        self._send_catalog()
        calls = (each.link.channel.call("catch_up") for each in self._workers)
        await asyncio.gather(*calls, return_exceptions=True)

    async def _ask_promptly(
        self, workers: Iterable[_WorkerProcess], question: str, *arguments: Any
    ) -> list[Any]:
        """Call a handler in each worker that serves, and return the answers that come in time.

        A worker that answers late still does what was asked.
        """
        answers = []

        async def ask(worker: _WorkerProcess) -> None:
            with contextlib.suppress(RequestError):
                answers.append(await worker.link.channel.call(question, *arguments))

        if calls := [self._in_background(ask(each)) for each in workers if each.serving]:
            await asyncio.wait(calls, timeout=_PROMPT)
        return answers.copy()

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
