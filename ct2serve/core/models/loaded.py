"""A model in memory: its translator, tokenizers, scheduler and caches."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Self

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.cache import Cache
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.engine.budget import Budget
from ct2serve.core.engine.host import Host
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.metrics import Observer
from ct2serve.core.models.served import INLINE_CHARACTERS, ServedModel, TextResources, TextSetup
from ct2serve.core.models.warm_engine import WARM_UP, WarmEngine
from ct2serve.text import pipeline
from ct2serve.text.steps import Answer, Ask, OnAnswered
from ct2serve.text.unit import Unit

_SERIALS = itertools.count(1)


@dataclass(frozen=True)
class Resources:
    """What all models share."""

    quota: CpuQuota
    observer: Observer
    sentences: Cache | None
    text: TextResources
    fixed_batches: bool

    @classmethod
    def create(
        cls, settings: ServerConfig, host: Host, observer: Observer, fixed_batches: bool
    ) -> Self:
        entries, size = settings.cache_size, settings.cache_bytes
        return cls(
            CpuQuota(settings.cpu_threads or host.cpus),
            observer,
            Cache(entries, size * 3 // 4) if entries else None,
            TextResources.create(settings, observer),
            fixed_batches,
        )


class LoadedModel(ServedModel):
    """A model that can translate, or a checker. Make one with `start`, and free it with `close`.

    A request calls `hold` before it uses the model and `release` afterwards, and `close` waits
    until nobody holds it. Call all of these on the event loop.
    """

    def __init__(
        self,
        name: str,
        engine: WarmEngine,
        budget: Budget,
        resources: Resources,
        on_fatal: Callable[["LoadedModel", str], None],
    ) -> None:
        setup = TextSetup(name, engine.folder, engine.codecs, engine.decoding, engine.shortlisted)
        super().__init__(setup, resources.text, next(_SERIALS))
        self._engine = engine
        self.placement, self.compute_type = engine.placement, engine.compute_type
        self.last_used = time.monotonic()
        self._unused = asyncio.Event()
        self._unused.set()
        observer = resources.observer.for_model(name)
        sentences, count = resources.sentences, observer.looked_up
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
            resources.fixed_batches,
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
        """Start a scheduler for `engine`, and send one text through the whole pipeline.

        `on_fatal` is called with the reason if its device fails later.
        """
        loaded = cls(name, engine, budget, resources, on_fatal)
        if engine.folder.is_checker:
            return loaded
        try:
            task = loaded.task(engine.first_codec)
            await loaded.run(pipeline.translate_unit(Unit(WARM_UP), task), INLINE_CHARACTERS)
        except BaseException:
            await loaded.close()
            raise
        return loaded

    def submit(
        self, asks: Sequence[Ask], on_answered: OnAnswered | None = None
    ) -> Awaitable[list[Answer]]:
        return self.scheduler.submit(asks, on_answered)

    def touch(self) -> None:
        self.last_used = time.monotonic()

    def hold(self) -> None:
        self.users += 1
        self._unused.clear()

    def release(self) -> None:
        self.users -= 1
        self.touch()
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
