"""The part of a loaded model that works on text. It runs in the process that took the request."""

import abc
import asyncio
import threading
from collections.abc import Awaitable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core.cache import Cache
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.daemon_pool import DaemonPool
from ct2serve.core.meter import UNWATCHED, Meter
from ct2serve.core.metrics import Observer
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.rounds import RoundMeter
from ct2serve.core.models.text_cache import TextCache
from ct2serve.text import stopping
from ct2serve.text.steps import Answer, Ask, Decoding, Match, OnAnswered, Steps
from ct2serve.text.task import Task

T = TypeVar("T")

INLINE_CHARACTERS = 4000  # less text than this is processed faster without a thread
# The threads for long texts. Python runs one at a time, so there are several only to let texts take
# turns.
_TEXT_THREADS = 4


@dataclass(frozen=True)
class TextResources:
    """What all models share for their work on text, in one process."""

    observer: Observer
    cache: Cache | None
    threads: DaemonPool

    @classmethod
    def create(cls, settings: ServerConfig, observer: Observer, processes: int = 1) -> Self:
        """The cache of texts gets a quarter of `cache_bytes`, divided among the `processes`."""
        entries, size = -(-settings.cache_size // processes), settings.cache_bytes // 4 // processes
        cache = Cache(entries, size) if entries else None
        return cls(observer, cache, DaemonPool(_TEXT_THREADS, "text"))


@dataclass(frozen=True)
class TextSetup:
    """What the text pipeline needs of a loaded model. It can be pickled, for a worker process."""

    name: str
    folder: Folder
    codecs: Codecs
    decoding: Decoding
    shortlisted: Set[tuple[str, str]]  # the pairs for which the shortlist is used


class ServedModel(abc.ABC):
    """A loaded model as a request uses it. Call its methods on the event loop."""

    def __init__(self, setup: TextSetup, resources: TextResources, serial: int) -> None:
        self.setup, self.name = setup, setup.name
        self.serial = serial  # different each time a model is loaded
        self.users = 0  # the requests that hold it
        self._threads = resources.threads
        self.text_cache = None
        if resources.cache is not None:
            count = resources.observer.for_model(setup.name).looked_up
            self.text_cache = TextCache(resources.cache, count)

    @abc.abstractmethod
    def submit(
        self, asks: Sequence[Ask], on_answered: OnAnswered | None = None
    ) -> Awaitable[list[Answer]]:
        """One answer for each ask. Cancelling drops whatever has not started.

        `on_answered` hears of the answers that come before the last batch's, as they come.
        """

    @abc.abstractmethod
    def release(self) -> None:
        """A request that acquired the model is done with it."""

    @abc.abstractmethod
    def touch(self) -> None:
        """Count the model as used now, for a request that needed only its cache."""

    def codec(self, source: str, target: str) -> Codec:
        if not any(
            source in g.sources and target in g.targets for g in self.setup.folder.languages
        ):
            message = f"Model {self.name!r} was just replaced by one with other languages."
            raise Unavailable("model_replaced", message, retry_after=1)
        return self.setup.codecs.for_pair(source, target)

    def task(self, codec: Codec, **options: Any) -> Task:
        options.setdefault("decoding", self.setup.decoding)
        folder = self.setup.folder
        return Task(codec, folder.max_source_tokens, folder.max_target_tokens, **options)

    async def run(
        self,
        steps: Steps[T],
        characters: int,
        checker: "ServedModel | None" = None,
        meter: Meter = UNWATCHED,
    ) -> T:
        """Run a pipeline to its end. `characters` is about how much text it works on.

        It moves the `meter`, and leaves it to the caller to finish.
        """
        answers, rounds = None, RoundMeter(meter) if meter.is_watched else None
        while True:
            if characters < INLINE_CHARACTERS:
                done, value = _advance(steps, answers)
            else:
                done, value = await self._advance_on_thread(steps, answers)
            if done:
                return value  # type: ignore[no-any-return]
            on_answered = rounds.begin(value) if rounds else None
            if checker:
                answers = await self._submit_with(checker, value, on_answered)
            else:
                answers = await self.submit(value, on_answered)

    async def _submit_with(
        self, checker: "ServedModel", asks: Sequence[Ask], on_answered: OnAnswered | None
    ) -> list[Answer]:
        """The checker answers its own asks while this model answers the others."""
        if not (matches := [ask for ask in asks if isinstance(ask, Match)]):
            return await self.submit(asks, on_answered)
        others = [ask for ask in asks if not isinstance(ask, Match)]
        matching = asyncio.create_task(_matched(checker, matches))
        try:
            answered = iter(await self.submit(others, on_answered) if others else ())
            matched = iter(await matching)
        finally:
            matching.cancel()
        return [next(matched if isinstance(ask, Match) else answered) for ask in asks]

    async def _advance_on_thread(self, steps: Steps[T], answers: Any) -> tuple[bool, Any]:
        stop = threading.Event()
        try:
            result = await asyncio.get_running_loop().run_in_executor(
                self._threads, stopping.run_until, stop, lambda: _advance(steps, answers)
            )
        finally:
            stop.set()  # if the request was cancelled, this ends the step on its thread
        assert result
        return result


async def _matched(checker: ServedModel, asks: Sequence[Match]) -> list[Answer]:
    """A checker's failure must not cost a translation, so it gives empty answers."""
    try:
        return await checker.submit(asks)
    except RequestError:
        return [()] * len(asks)


def _advance(steps: Steps[T], answers: Any) -> tuple[bool, Any]:
    try:
        return False, steps.send(answers)
    except StopIteration as end:
        return True, end.value
