"""Runs one batch to its end, with the retries that `Scheduler` describes."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core.engine.budget import Budget
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.metrics import ModelObserver
from ct2serve.text.steps import Answer, Ask, Match, Translate

log = logging.getLogger("ct2serve")

_SCORE_WEIGHT = 8  # scoring holds a row of logits for every token at once

Reply = Answer | RequestError


class Engine(Protocol):
    def run(self, asks: Sequence[Ask]) -> list[Answer]: ...


class LoneEngine(NamedTuple):
    """A model's second copy, whose one replica has more threads. See `idle_cores`."""

    engine: Engine
    threads: int


def weight(ask: Ask) -> int:
    """The rows of a batch that one sentence takes."""
    if isinstance(ask, Translate):
        return ask.decoding.beam_size
    return len(ask) if isinstance(ask, Match) else _SCORE_WEIGHT


def length(ask: Ask) -> int:
    """The tokens in each of those rows."""
    return max(map(len, ask)) if isinstance(ask, Match) else len(ask.source)


class Runner:
    """Turns a batch into an answer or an error for each sentence. Many threads may call it.

    A sentence with fewer than `shortest` tokens counts as that long. `on_fatal` is called with an
    error after which the model must be loaded again, and returns the error for the sentences.
    """

    def __init__(
        self,
        name: str,
        engine: Engine,
        replicas: int,
        budget: Budget,
        shortest: int,
        observer: ModelObserver,
        on_fatal: Callable[[Exception], RequestError],
    ) -> None:
        self.stopped: RequestError | None = None  # once set, every later batch gets this error
        self._name, self._engine, self._replicas = name, engine, replicas
        self._budget, self._shortest = budget, shortest
        self._observer, self._on_fatal = observer, on_fatal
        # For each thread with a batch in the engine, in order of arrival: when the batch began to
        # run, or to wait for a replica.
        self._since: dict[int, float] = {}
        self._exclusive = False
        self._changed = threading.Condition()

    @property
    def longest_run(self) -> float:
        """Seconds for which the oldest batch now in the engine has been there."""
        now = time.monotonic()
        return now - min(list(self._since.values()), default=now)

    def run(
        self, asks: Sequence[Ask], engine: Engine | None = None, alone: bool = False
    ) -> Sequence[Reply]:
        """Run a batch, and retry it in halves if it fails.

        `engine` replaces the usual one for the first try only. With `alone`, no other batch of this
        model is in the engine at the same time.
        """
        if self.stopped:
            return [self.stopped] * len(asks)
        try:
            answers, seconds = self._call(engine or self._engine, asks, alone)
        except Exception as error:
            fault = classify(error)
            self._observer.faulted(fault.value)
            if fault is Fault.FATAL:
                return [self._on_fatal(error)] * len(asks)
            if len(asks) == 1 and (alone or fault is Fault.INPUT):
                return [self._give_up(fault, error)]
        else:
            self._observer.ran(asks, answers, seconds)
            self._budget.succeeded()
            return answers
        if len(asks) == 1:
            return self.run(asks, alone=True)
        if fault is Fault.MEMORY:
            self._lower_budget(asks)
        middle = len(asks) // 2
        return [*self.run(asks[:middle]), *self.run(asks[middle:])]

    def _call(self, engine: Engine, asks: Sequence[Ask], alone: bool) -> tuple[list[Answer], float]:
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: not self._exclusive)
            self._exclusive = alone
            self._changed.wait_for(lambda: not (alone and self._since))
            self._since[me] = time.monotonic()
        try:
            answers = engine.run(asks)
        finally:
            with self._changed:
                now, threads = time.monotonic(), list(self._since)
                if me in threads[: self._replicas] and len(threads) > self._replicas:
                    self._since[threads[self._replicas]] = now  # the batch behind it starts now
                seconds = now - self._since.pop(me)
                self._exclusive &= not alone
                self._changed.notify_all()
        return answers, seconds

    def _lower_budget(self, asks: Sequence[Ask]) -> None:
        longest, before = max(map(length, asks)), self._budget.tokens
        self._budget.ran_out(len(asks) * max(longest, self._shortest) * weight(asks[0]))
        if (tokens := self._budget.tokens) < before:
            log.warning(
                "Model %r ran out of memory; batches now hold %d tokens.", self._name, tokens
            )

    def _give_up(self, fault: Fault, error: Exception) -> RequestError:
        # Only the type is logged, because the engine's message may quote the user's text.
        log.error("Model %r failed on one sentence, with %s.", self._name, type(error).__name__)
        if fault is Fault.MEMORY:
            message = "The model ran out of memory on one sentence. Try again, or a smaller beam."
            return Unavailable("out_of_memory", message, retry_after=5)
        return RequestError(
            "translation_failed", f"The model failed on one of the sentences: {explain(error)}"
        )
