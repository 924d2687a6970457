"""A model in memory: its translator, tokenizers, scheduler and caches."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import Unavailable
from ct2serve.core.cache import Cache
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.engine.budget import Budget
from ct2serve.core.engine.host import Host
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.metrics import Observer
from ct2serve.core.models.text_cache import TextCache
from ct2serve.core.models.warm_engine import WARM_UP, WarmEngine
from ct2serve.text import pipeline, stopping
from ct2serve.text.steps import Steps
from ct2serve.text.task import Task

T = TypeVar("T")

_INLINE_CHARACTERS = 4000  # less text than this costs less than a trip to another thread
# Python runs one of them at a time. There are several only so that long texts take turns.
_TEXT_THREADS = 4


@dataclass(frozen=True)
class Resources:
    """What all models share."""

    quota: CpuQuota
    observer: Observer
    sentences: Cache | None
    texts: Cache | None
    text_threads: ThreadPoolExecutor

    @classmethod
    def create(cls, settings: ServerConfig, host: Host, observer: Observer) -> Self:
        entries, size = settings.cache_size, settings.cache_bytes
        return cls(
            CpuQuota(settings.cpu_threads or host.cpus),
            observer,
            Cache(entries, size * 3 // 4) if entries else None,
            Cache(entries, size // 4) if entries else None,
            ThreadPoolExecutor(_TEXT_THREADS, "text"),
        )


class LoadedModel:
    """A model that can translate. Make one with `start`, and free it with `close`.

    A request calls `hold` before it uses the model and `release` afterwards, and `close` waits
    until nobody holds it. All of these belong to the event loop.
    """

    def __init__(
        self,
        name: str,
        engine: WarmEngine,
        budget: Budget,
        resources: Resources,
        on_fatal: Callable[["LoadedModel", str], None],
    ) -> None:
        self.name, self.folder, self._engine = name, engine.folder, engine
        self.placement, self.compute_type = engine.placement, engine.compute_type
        self.decoding, self.shortlisted = engine.decoding, engine.shortlisted
        self.last_used = time.monotonic()
        self.users = 0
        self._unused = asyncio.Event()
        self._unused.set()
        self._text_threads = resources.text_threads
        observer = resources.observer.for_model(name)
        sentences, texts, count = resources.sentences, resources.texts, observer.looked_up
        self.text_cache = None if texts is None else TextCache(texts, count)
        self.scheduler = Scheduler(
            name,
            engine.translator,
            self.placement,
            resources.quota,
            observer,
            None if sentences is None else SentenceCache(sentences, count),
            lambda reason: on_fatal(self, reason),
            budget,
            engine.lone,
            engine.answers_early,
        )

    @classmethod
    async def start(
        cls,
        name: str,
        engine: WarmEngine,
        budget: Budget,
        resources: Resources,
        on_fatal: Callable[["LoadedModel", str], None],
    ) -> Self:
        """Put a scheduler before `engine`, and send one text through the whole pipeline.

        `on_fatal` is called with the reason if its device fails later.
        """
        loaded = cls(name, engine, budget, resources, on_fatal)
        try:
            task = loaded.task(engine.first_codec)
            await loaded.run(pipeline.translate(WARM_UP, task), _INLINE_CHARACTERS)
        except BaseException:
            await loaded.close()
            raise
        return loaded

    def codec(self, source: str, target: str) -> Codec:
        if not any(source in g.sources and target in g.targets for g in self.folder.languages):
            message = f"Model {self.name!r} was just replaced by one with other languages."
            raise Unavailable("model_replaced", message, retry_after=1)
        return self._engine.codecs.for_pair(source, target)

    def task(self, codec: Codec, **options: Any) -> Task:
        options.setdefault("decoding", self.decoding)
        return Task(codec, self.folder.max_source_tokens, self.folder.max_target_tokens, **options)

    async def run(self, steps: Steps[T], characters: int) -> T:
        """Run a pipeline to its end. `characters` is about how much text it works on."""
        answers = None
        while True:
            if characters < _INLINE_CHARACTERS:
                done, value = _advance(steps, answers)
            else:
                done, value = await self._advance_on_thread(steps, answers)
            if done:
                return value  # type: ignore[no-any-return]
            answers = await self.scheduler.submit(value)

    async def _advance_on_thread(self, steps: Steps[T], answers: Any) -> tuple[bool, Any]:
        stop = threading.Event()
        try:
            result = await asyncio.get_running_loop().run_in_executor(
                self._text_threads, stopping.run_until, stop, lambda: _advance(steps, answers)
            )
        finally:
            stop.set()  # if the request was cancelled, this ends the step on its thread
        assert result
        return result

    def hold(self) -> None:
        self.users += 1
        self._unused.clear()

    def release(self) -> None:
        self.users -= 1
        self.last_used = time.monotonic()
        if not self.users:
            self._unused.set()

    async def close(self) -> None:
        """Free the model, once those who hold it have their answers."""
        await self._unused.wait()
        self.scheduler.stop(Unavailable("model_unloaded", f"Model {self.name!r} is unloaded.", 1))
        await asyncio.to_thread(self._free)

    def _free(self) -> None:
        self.scheduler.join()
        self._engine.close()


def _advance(steps: Steps[T], answers: Any) -> tuple[bool, Any]:
    try:
        return False, steps.send(answers)
    except StopIteration as end:
        return True, end.value
