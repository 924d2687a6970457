"""One loading of a model: its translator, tokenizers and scheduler."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import Unavailable, UserError
from ct2serve.core.cache import Cache
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine import runtime
from ct2serve.core.engine.host import Gpu
from ct2serve.core.engine.placement import Placement, choose_compute_type, place
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.text_cache import TextCache
from ct2serve.server.metrics import Metrics
from ct2serve.text import pipeline
from ct2serve.text.steps import Decoding, Steps, Translate
from ct2serve.text.task import Task

T = TypeVar("T")

_WARM_UP = "The house is small."
_INLINE_CHARACTERS = 2000  # less text than this costs less than a trip to another thread


@dataclass(frozen=True)
class Resources:
    """What all models share."""

    quota: CpuQuota
    metrics: Metrics
    sentences: Cache | None
    texts: Cache | None
    text_threads: ThreadPoolExecutor


class LoadedModel:
    def __init__(
        self,
        name: str,
        config: ModelConfig,
        folder: Folder,
        gpus: tuple[Gpu, ...],
        resources: Resources,
    ) -> None:
        self.name, self.config, self.folder = name, config, folder
        self.placement: Placement = place(config, gpus, resources.quota.threads)
        self.decoding = Decoding(
            beam_size=config.beam_size,
            repetition_penalty=config.repetition_penalty,
            no_repeat_ngram_size=config.no_repeat_ngram_size,
            length_penalty=config.length_penalty,
        )
        self.last_used = time.monotonic()
        self.users = 0
        self._unused = asyncio.Event()
        self._unused.set()
        self._resources = resources

    async def open(self, on_fatal: Callable[[Self, str], None]) -> None:
        """Load it and translate once, since cuBLAS and tokenizers fail only when first used."""
        resources = self._resources
        await asyncio.to_thread(self._load)
        observer = resources.metrics.observer(self.name)
        sentences, texts, count = resources.sentences, resources.texts, observer.looked_up
        self.finished = None if texts is None else TextCache(texts, count)
        self.scheduler = Scheduler(
            self.name,
            self._translator,
            self.placement,
            resources.quota,
            observer,
            None if sentences is None else SentenceCache(sentences, count),
            lambda reason: on_fatal(self, reason),
        )
        try:
            await self.run(self._warm_up_text(), _INLINE_CHARACTERS)
        except BaseException:
            await self.close()
            raise

    def _load(self) -> None:
        folder, placement = self.folder, self.placement
        assert folder.recipe and folder.header
        self.compute_type = choose_compute_type(
            self.config.compute_type,
            *folder.precision,
            placement.device,
            runtime.compute_types(placement.gpus),
        )
        with ThreadPoolExecutor(1) as beside:
            weights = beside.submit(runtime.Translator, folder.path, placement, self.compute_type)
            self._codecs = Codecs(folder.path, folder.recipe)
            for group in folder.languages:
                self._codecs.check(group)
            self._first_codec = self._codecs.for_pair(*next(folder.languages[0].pairs()))
            self._translator = weights.result()
        # Each replica on each card loads its libraries at its first batch.
        ask = self._sample()
        workers = placement.workers if placement.gpus else 1
        with ThreadPoolExecutor(workers) as replicas:
            answers = list(replicas.map(self._translator.run, [[ask]] * workers))
        if not all(self._first_codec.content(answer[0].tokens) for (answer,) in answers):
            raise UserError(
                f"Its warm-up translation held no text. With compute_type {self.compute_type} "
                "its numbers may overflow; try float32."
            )

    def _sample(self) -> Translate:
        codec = self._first_codec
        source = tuple(codec.frame(codec.pieces(_WARM_UP)))
        limit = min(len(codec.target_prefix) + 8, self.folder.max_target_tokens)
        return Translate(source, codec.target_prefix, limit, self.decoding)

    def _warm_up_text(self) -> Steps[Any]:
        return pipeline.translate(_WARM_UP, self.task(self._first_codec))

    def codec(self, source: str, target: str) -> Codec:
        if not any(source in g.sources and target in g.targets for g in self.folder.languages):
            message = f"Model {self.name!r} was just replaced by one with other languages."
            raise Unavailable("model_replaced", message, retry_after=1)
        return self._codecs.for_pair(source, target)

    def task(self, codec: Codec, **options: Any) -> Task:
        options.setdefault("decoding", self.decoding)
        return Task(codec, self.folder.max_source_tokens, self.folder.max_target_tokens, **options)

    async def run(self, steps: Steps[T], characters: int) -> T:
        """Drive a pipeline over about this much text to its end."""
        answers = None
        while True:
            if characters < _INLINE_CHARACTERS:
                done, value = _advance(steps, answers)
            else:
                done, value = await asyncio.get_running_loop().run_in_executor(
                    self._resources.text_threads, _advance, steps, answers
                )
            if done:
                return value  # type: ignore[no-any-return]
            answers = await self.scheduler.submit(value)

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
        self._translator.close()
        self._codecs.for_pair.cache_clear()
        del self._codecs, self._first_codec
        runtime.return_freed_memory()


def _advance(steps: Steps[T], answers: Any) -> tuple[bool, Any]:
    try:
        return False, steps.send(answers)
    except StopIteration as end:
        return True, end.value
