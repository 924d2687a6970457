"""Runs one model's queue of sentences on its replicas."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core import lifetime
from ct2serve.core.engine.batching import (
    Queue,
    QueuedSentence,
    fair_share,
    fix_batches,
    worth_waiting_for,
)
from ct2serve.core.engine.budget import SHORTEST_ON_GPU, Budget
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.runner import Engine, LoneEngine, Reply, Runner, length, weight
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.engine.ticket import Ticket, deliver, own_copy
from ct2serve.core.metrics import ModelObserver
from ct2serve.text.steps import Answer, Ask, OnAnswered, Translate

_LINGER = 0.05  # the longest wait for a batch's clients to send again, as a share of its time
_WORTH_A_WAKE = 32  # with this many sentences queued, replicas are woken at once
_MOST_LONE = 8  # sentences; a larger request is shared among the replicas


_Queued = QueuedSentence[tuple[Ticket, int, Ask]]


class Scheduler:
    """Gathers the sentences of all requests for one model into batches, and runs them.

    `submit` and `stop` are called on the event loop, and never wait for the engine. Each replica
    has a thread, which takes a batch as soon as the replica is free. Each card has one thread more,
    which hands the engine its next batch while the replicas are still busy, so that the card does
    not wait for Python. It takes only a full batch, since a smaller one would still have grown.
    A small request that finds the model idle runs on the `lone` engine, if there is one.

    When a batch fails, what is tried again depends on the error:

    - Out of memory: the budget falls to half of that batch's cost, and its two halves run one
      after the other, halved again if need be. A single sentence is tried once more with none of
      this model's other batches in the engine, and only then does its request get `out_of_memory`.
    - A CUDA error that an earlier shortage left on a replica's thread: the same batch runs again.
      `runtime.Ct2Engine` does that, so it is not counted as a fault.
    - Any other CUDA error: nothing is tried again. Every waiting request gets `model_failed`, the
      scheduler stops, and `on_fatal` is told the reason, so that the model can be loaded anew.
    - Anything else is taken for the fault of one sentence. The batch is halved until that sentence
      is alone. Its request gets `translation_failed`, and the others get their answers.

    `budget` carries a lowered budget over from an earlier loading of the model. With
    `fixed_batches`, requests share no batch, so without a cache each always has the same answers.
    """

    def __init__(
        self,
        name: str,
        engine: Engine,
        placement: Placement,
        quota: CpuQuota,
        observer: ModelObserver,
        cache: SentenceCache | None,
        on_fatal: Callable[[str], None],
        budget: Budget,
        lone: LoneEngine | None = None,
        fixed_batches: bool = False,
    ) -> None:
        self._lone, self._fixed_batches = lone, fixed_batches
        self._budget = budget
        self._budget.start(placement.max_batch_tokens)
        self._shortest = SHORTEST_ON_GPU if placement.gpus else 1
        self._runner = Runner(
            name, engine, placement.all_replicas, self._budget, self._shortest, observer, self._fail
        )
        self._name, self._observer = name, observer
        self._quota, self._cores = quota, 0 if placement.gpus else placement.threads
        self._cache, self._on_fatal = cache, on_fatal
        self._loop = asyncio.get_running_loop()
        self._queue: Queue[tuple[Ticket, int, Ask]] = Queue()
        self._tickets: set[Ticket] = set()
        # With a cache, equal asks run once. This maps each running ask to the sentences that wait
        # for it.
        self._running: dict[Ask, list[_Queued]] = {}
        self._replicas = placement.all_replicas
        self._idle = placement.all_replicas  # replicas; negative while batches wait in the engine
        self._in_engine = 0  # sentences
        self._wake, self._wake_is_due = threading.Condition(), False
        self._threads = [
            threading.Thread(target=self._work, name=f"replica-{n}", daemon=True)
            for n in range(placement.all_replicas + len(placement.gpus))
        ]
        for thread in self._threads:
            thread.start()

    @property
    def budget(self) -> int:
        """The tokens that a batch may hold now."""
        return self._budget.tokens

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def longest_run(self) -> float:
        """Seconds for which the oldest batch now in the engine has been there."""
        return self._runner.longest_run

    async def submit(
        self, asks: Sequence[Ask], on_answered: OnAnswered | None = None
    ) -> list[Answer]:
        """As `ServedModel.submit`."""
        if error := self._runner.stopped:
            raise own_copy(error)
        known = self._cache.look_up(asks) if self._cache else [None] * len(asks)
        ticket = Ticket(self._loop.create_future(), known, 0, on_answered)
        entries = [
            self._entry(ticket, index, ask)
            for index, ask in enumerate(asks)
            if known[index] is None
        ]
        if not entries:
            return ticket.answers
        if on_answered and len(entries) < len(asks):
            on_answered([index for index, answer in enumerate(known) if answer is not None])
        ticket.missing = len(entries)
        if self._fixed_batches:
            fix_batches(entries, self.budget)
        ticket.lone = bool(self._lone) and not self._tickets and len(entries) <= _MOST_LONE
        self._tickets.add(ticket)
        try:
            with self._wake:
                self._queue.add(entries)
            self._wake_replicas_soon()
            return await ticket.future
        finally:
            self._tickets.discard(ticket)
            with self._wake:
                self._queue.remove(ticket)

    def stop(self, error: RequestError) -> None:
        """Give `error` to every request, now and later."""
        with self._wake:
            self._runner.stopped = error
            self._wake.notify_all()
        deliver([(ticket, 0, error) for ticket in self._tickets])

    def join(self) -> None:
        with lifetime.waiting():
            for thread in self._threads:
                thread.join()

    def _entry(self, ticket: Ticket, index: int, ask: Ask) -> _Queued:
        options = ask.decoding if isinstance(ask, Translate) else None
        tokens = max(length(ask), self._shortest)
        return QueuedSentence(ticket, options, tokens, weight(ask), (ticket, index, ask))

    def _wake_replicas_soon(self) -> None:
        """Wake the replicas at the end of the event loop's turn, or now if many sentences wait.

        Requests that arrive in the same turn then share a batch. Waking a thread for each of them
        would cost more than translating it.
        """
        if len(self._queue) >= _WORTH_A_WAKE:
            self._wake_replicas()
        elif not self._wake_is_due:
            self._wake_is_due = True
            self._loop.call_soon(self._wake_replicas)

    def _wake_replicas(self) -> None:
        self._wake_is_due = False
        with self._wake:
            lone = len(self._tickets) == 1 and next(iter(self._tickets)).lone
            self._wake.notify(1 if lone else len(self._queue))

    def _batch_is_due(self) -> bool:
        if self._idle > 0 or self._fixed_batches:
            return bool(self._queue)
        return self._queue.can_fill(self.budget)

    def _work(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._runner.stopped or self._batch_is_due())
                if self._runner.stopped:
                    return
            with lifetime.working():
                self._quota.acquire(self._cores)  # first, so that the batch forms as late as it can
                try:
                    finished = self._take_and_run()
                except Exception as error:  # a bug of ours must not leave requests waiting
                    self._fail(error)
                    return
                finally:
                    self._quota.release(self._cores)
            if finished:
                self._linger(*finished)

    def _linger(self, answered: int, seconds: float) -> None:
        """Wait a moment for the clients that were just answered, and then count as idle.

        A replica waits only on the CPU, and only if no other is idle. Sending the replies then
        needs its core in any case.
        """
        with self._wake:
            if self._cores and not self._idle:
                queue = self._queue
                wanted = worth_waiting_for(len(queue), self._in_engine, answered, self._replicas)
                self._wake.wait_for(lambda: len(queue) >= wanted, seconds * _LINGER)
            self._idle += 1

    def _take_and_run(self) -> tuple[int, float] | None:
        """Run the next batch, and return how many requests it served and how long it took.

        Returns None if another thread took the batch first.
        """
        with self._wake:
            if not self._batch_is_due():
                return None
            if (lone := self._borrow_idle_cores()) or self._fixed_batches:
                taken = self._queue.take(self.budget)
            else:
                most = fair_share(len(self._queue) + self._in_engine, self._replicas)
                taken = self._queue.take(self.budget, max(self._idle, 1), most)
            entries = self._unshared(taken) if self._cache else taken
            self._idle -= 1
            self._in_engine += len(entries)
            if self._queue:  # `submit` may have woken a thread that lingers, and not an idle one
                self._wake.notify_all()
        now, requests = time.monotonic(), {entry.request for entry in taken}
        self._observer.waited([now - entry.payload[0].since for entry in taken])
        asks = [entry.payload[2] for entry in entries]
        try:
            outcomes = self._runner.run(asks, lone and lone.engine) if asks else []
        finally:
            if lone:
                self._quota.release(lone.threads - self._cores)
        with self._wake:
            self._queue.served(requests)
        self._answer(list(zip(entries, outcomes, strict=True)))
        return len({entry.request for entry in entries}), time.monotonic() - now

    def _borrow_idle_cores(self) -> LoneEngine | None:
        """The second copy, if the only work is one lone request and its extra cores are free.

        A request that arrived while another was under way is not lone, because two steady clients
        are served faster on two replicas.
        """
        tickets = list(self._tickets)
        if not self._lone or len(tickets) != 1 or not tickets[0].lone or self._in_engine:
            return None
        return self._lone if self._quota.take_if_idle(self._lone.threads - self._cores) else None

    def _answer(self, outcomes: Sequence[tuple[_Queued, Reply]]) -> None:
        """Deliver each outcome to its sentence, and to the equal sentences that waited for it."""
        results = []
        with self._wake:
            self._in_engine -= len(outcomes)
            for entry, outcome in outcomes:
                ask = entry.payload[2]
                if self._cache and not isinstance(outcome, RequestError):
                    self._cache.keep(ask, outcome)
                for waiter in self._running.pop(ask) if self._cache else (entry,):
                    results.append((*waiter.payload[:2], outcome))
        self._tell_loop(deliver, results)

    def _unshared(self, taken: list[_Queued]) -> list[_Queued]:
        """The sentences that must run: those that are neither cached nor already running."""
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
            self._tell_loop(deliver, known)
        return entries

    def _fail(self, cause: Exception) -> RequestError:
        reason = explain(cause) if classify(cause) is Fault.FATAL else type(cause).__name__
        error = Unavailable("model_failed", f"Model {self._name!r} failed: {reason}", 5)
        with self._wake:
            first, self._runner.stopped = not self._runner.stopped, error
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
