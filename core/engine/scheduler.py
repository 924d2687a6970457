"""Runs one model's queue: a thread for each replica takes a batch whenever it is free."""

import asyncio
import copy
import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core.engine.batching import Queue, Sentence, fair_share, worth_waiting_for
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.text.steps import Answer, Ask, Translate

log = logging.getLogger("ct2serve")

_CALM_BATCHES = 1000  # after this many with no shortage of memory, a lowered budget doubles
_LINGER = 0.05  # of a batch's time: the longest wait for its clients to send again
_SCORE_WEIGHT = 8  # scoring holds a row of logits for every token at once

_Reply = Answer | RequestError


class Engine(Protocol):
    def run(self, asks: Sequence[Ask]) -> list[Answer]: ...


class Observer(Protocol):
    def waited(self, seconds: Sequence[float]) -> None: ...
    def ran(self, asks: Sequence[Ask], answers: Sequence[Answer], seconds: float) -> None: ...
    def faulted(self, kind: str) -> None: ...


@dataclass(eq=False, slots=True)
class _Ticket:
    future: asyncio.Future[list[Answer]]
    answers: list[Any]
    missing: int
    since: float = field(default_factory=time.monotonic)


_Entry = Sentence[tuple[_Ticket, int, Ask]]


class Scheduler:
    """`submit` and `stop` belong to the event loop, and never wait on the engine."""

    def __init__(
        self,
        name: str,
        engine: Engine,
        placement: Placement,
        quota: CpuQuota,
        observer: Observer,
        cache: SentenceCache | None,
        on_fatal: Callable[[str], None],
    ) -> None:
        self.budget = self._full_budget = placement.max_batch_tokens
        self._name, self._engine, self._observer = name, engine, observer
        self._quota, self._cores = quota, 0 if placement.gpus else placement.threads
        self._cache, self._on_fatal = cache, on_fatal
        self._loop = asyncio.get_running_loop()
        self._queue: Queue[tuple[_Ticket, int, Ask]] = Queue()
        self._tickets: set[_Ticket] = set()
        self._running: dict[Ask, list[_Entry]] = {}  # who waits for each, if results are shared
        self._started: dict[int, float] = {}  # by thread, when its call of the engine began
        self._idle = self._workers = placement.workers
        self._in_engine = 0  # sentences
        self._calm = 0
        self._stopped: RequestError | None = None
        self._wake = threading.Condition()
        self._threads = [
            threading.Thread(target=self._work, name=f"replica-{n}", daemon=True)
            for n in range(placement.workers)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def longest_run(self) -> float:
        """Seconds for which the oldest batch now in the engine has been there."""
        now = time.monotonic()
        return now - min(list(self._started.values()), default=now)

    async def submit(self, asks: Sequence[Ask]) -> list[Answer]:
        """One answer for each ask. Cancelling drops whatever has not started."""
        if self._stopped:
            raise _copy(self._stopped)
        known = self._cache.look_up(asks) if self._cache else [None] * len(asks)
        ticket = _Ticket(self._loop.create_future(), known, 0)
        entries = [
            _entry(ticket, index, ask) for index, ask in enumerate(asks) if known[index] is None
        ]
        if not entries:
            return ticket.answers
        ticket.missing = len(entries)
        self._tickets.add(ticket)
        try:
            with self._wake:
                self._queue.add(entries)
                self._wake.notify(len(entries))
            return await ticket.future
        finally:
            self._tickets.discard(ticket)
            with self._wake:
                self._queue.remove(ticket)

    def stop(self, error: RequestError) -> None:
        """Give `error` to every request, now and later."""
        with self._wake:
            self._stopped = error
            self._wake.notify_all()
        _deliver([(ticket, 0, error) for ticket in self._tickets])

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._stopped or self._queue)
                if self._stopped:
                    return
            self._quota.acquire(self._cores)  # first, so that the batch forms as late as it can
            try:
                answered, seconds = self._take_and_run()
            except Exception as error:  # our own fault; no request may be left waiting
                self._fail(error)
                return
            finally:
                self._quota.release(self._cores)
            self._linger(answered, seconds)

    def _linger(self, answered: int, seconds: float) -> None:
        """Only on a busy CPU, where sending the replies needs this core in any case."""
        with self._wake:
            if self._cores and not self._idle:
                queue = self._queue
                wanted = worth_waiting_for(len(queue), self._in_engine, answered, self._workers)
                self._wake.wait_for(lambda: len(queue) >= wanted, seconds * _LINGER)
            self._idle += 1

    def _take_and_run(self) -> tuple[int, float]:
        """Returns the number of requests in the batch, and its time."""
        with self._wake:
            most = fair_share(len(self._queue) + self._in_engine, self._workers)
            taken = self._queue.take(self.budget, self._idle, most)
            entries = self._unshared(taken) if self._cache else taken
            self._idle -= 1
            self._in_engine += len(entries)
            if self._queue:  # the call for an idle replica may have woken one that lingers
                self._wake.notify(self._workers)
        now = time.monotonic()
        self._observer.waited([now - entry.payload[0].since for entry in taken])
        outcomes = self._run([entry.payload[2] for entry in entries]) if entries else []
        results, requests = [], {entry.request for entry in taken}
        with self._wake:
            self._in_engine -= len(entries)
            self._queue.served(requests)
            for entry, outcome in zip(entries, outcomes, strict=True):
                ask = entry.payload[2]
                if self._cache and not isinstance(outcome, RequestError):
                    self._cache.keep(ask, outcome)
                for waiter in self._running.pop(ask) if self._cache else (entry,):
                    results.append((*waiter.payload[:2], outcome))
        self._tell_loop(_deliver, results)
        return len(requests), time.monotonic() - now

    def _unshared(self, taken: list[_Entry]) -> list[_Entry]:
        """Those whose twin is neither running now, nor has finished since they were queued."""
        assert self._cache
        entries, known = [], []
        for entry in taken:
            ticket, index, ask = entry.payload
            if ask in self._running:
                self._running[ask].append(entry)
            elif answer := self._cache.peek(ask):
                known.append((ticket, index, answer))
            else:
                self._running[ask] = [entry]
                entries.append(entry)
        if known:
            self._tell_loop(_deliver, known)
        return entries

    def _run(self, asks: Sequence[Ask]) -> Sequence[_Reply]:
        """A batch that fails is halved until what fails stands alone."""
        if self._stopped:
            return [self._stopped] * len(asks)
        me = threading.get_ident()
        self._started[me] = started = time.monotonic()
        try:
            answers = self._engine.run(asks)
        except Exception as error:
            fault = classify(error)
            self._observer.faulted(fault.value)
            if fault is Fault.FATAL:
                return [self._fail(error)] * len(asks)
            if len(asks) == 1:
                return [self._lost(fault, error)]
            if fault is Fault.MEMORY:
                self._lower_budget(asks)
        else:
            self._observer.ran(asks, answers, time.monotonic() - started)
            self._calm += 1
            if self._calm % _CALM_BATCHES == 0:
                self.budget = min(self.budget * 2, self._full_budget)
            return answers
        finally:
            del self._started[me]
        middle = len(asks) // 2
        return [*self._run(asks[:middle]), *self._run(asks[middle:])]

    def _lower_budget(self, asks: Sequence[Ask]) -> None:
        cost = len(asks) * max(len(ask.source) for ask in asks) * _weight(asks[0])
        self.budget, self._calm = min(self.budget, max(cost // 2, 1)), 0
        log.warning(
            "Model %r ran out of memory; batches now hold %d tokens.", self._name, self.budget
        )

    def _lost(self, fault: Fault, error: Exception) -> RequestError:
        # Only the type: the engine's message may quote a token of the user's text.
        log.error("Model %r failed on one sentence, with %s.", self._name, type(error).__name__)
        if fault is Fault.MEMORY:
            message = "The model ran out of memory on one sentence. Try again, or a smaller beam."
            return Unavailable("out_of_memory", message, retry_after=5)
        return RequestError(
            "translation_failed", f"The model failed on one of the sentences: {explain(error)}"
        )

    def _fail(self, cause: Exception) -> RequestError:
        reason = explain(cause) if classify(cause) is Fault.FATAL else type(cause).__name__
        error = Unavailable("model_failed", f"Model {self._name!r} failed: {reason}", 5)
        with self._wake:
            first, self._stopped = not self._stopped, error
        if first:
            self._tell_loop(self.stop, error)
            self._tell_loop(self._on_fatal, reason)
        return error

    def _tell_loop(self, function: Callable[[Any], None], argument: Any) -> None:
        try:
            self._loop.call_soon_threadsafe(function, argument)
        except RuntimeError:
            if not self._loop.is_closed():
                raise


def _weight(ask: Ask) -> int:
    return ask.decoding.beam_size if isinstance(ask, Translate) else _SCORE_WEIGHT


def _entry(ticket: _Ticket, index: int, ask: Ask) -> _Entry:
    options = ask.decoding if isinstance(ask, Translate) else None
    return Sentence(ticket, options, len(ask.source) or 1, _weight(ask), (ticket, index, ask))


def _copy(error: RequestError) -> RequestError:
    """Each request gets its own copy: an exception that is raised twice keeps both tracebacks."""
    return copy.copy(error)


def _deliver(results: Sequence[tuple[_Ticket, int, _Reply]]) -> None:
    for ticket, index, outcome in results:
        if ticket.future.done():
            continue
        if isinstance(outcome, RequestError):
            ticket.future.set_exception(_copy(outcome))
            continue
        ticket.answers[index] = outcome
        ticket.missing -= 1
        if not ticket.missing:
            ticket.future.set_result(ticket.answers)
