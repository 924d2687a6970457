"""A model in memory: its translator, tokenizers, scheduler and caches."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.errors import Unavailable, UserError
from ct2serve.core.cache import Cache
from ct2serve.core.config.schema import ModelConfig, ServerConfig
from ct2serve.core.engine import runtime
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.engine.placement import Placement, choose_compute_type, place
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.metrics import Observer
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.text_cache import TextCache
from ct2serve.text import pipeline
from ct2serve.text.steps import Decoding, Steps, Translate
from ct2serve.text.task import Task

T = TypeVar("T")

_WARM_UP = "The house is small."
_INLINE_CHARACTERS = 2000  # less text than this costs less than a trip to another thread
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


class _Parts(NamedTuple):
    """What is read from the model's folder."""

    translator: runtime.Translator
    codecs: Codecs
    placement: Placement
    compute_type: str


class LoadedModel:
    """A model that can translate. Make one with `load`, and free it with `close`.

    A request calls `hold` before it uses the model and `release` afterwards, and `close` waits
    until nobody holds it. All of these belong to the event loop.
    """

    def __init__(
        self,
        name: str,
        config: ModelConfig,
        folder: Folder,
        parts: _Parts,
        resources: Resources,
        on_fatal: Callable[["LoadedModel", str], None],
    ) -> None:
        self.name, self.folder = name, folder
        self._translator, self._codecs, self.placement, self.compute_type = parts
        self.decoding = _decoding(config)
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
            self._translator,
            self.placement,
            resources.quota,
            observer,
            None if sentences is None else SentenceCache(sentences, count),
            lambda reason: on_fatal(self, reason),
        )

    @classmethod
    async def load(
        cls,
        name: str,
        config: ModelConfig,
        folder: Folder,
        gpus: tuple[Gpu, ...],
        resources: Resources,
        on_fatal: Callable[["LoadedModel", str], None],
    ) -> Self:
        """Load it and translate once, since cuBLAS and tokenizers fail only when first used.

        `on_fatal` is called with the reason if its device fails later.
        """
        placement = place(config, gpus, resources.quota.threads)
        parts = await asyncio.to_thread(_read_parts, config, folder, placement)
        loaded = cls(name, config, folder, parts, resources, on_fatal)
        try:
            task = loaded.task(_first_codec(parts.codecs, folder))
            await loaded.run(pipeline.translate(_WARM_UP, task), _INLINE_CHARACTERS)
        except BaseException:
            await loaded.close()
            raise
        return loaded

    def codec(self, source: str, target: str) -> Codec:
        if not any(source in g.sources and target in g.targets for g in self.folder.languages):
            message = f"Model {self.name!r} was just replaced by one with other languages."
            raise Unavailable("model_replaced", message, retry_after=1)
        return self._codecs.for_pair(source, target)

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
                done, value = await asyncio.get_running_loop().run_in_executor(
                    self._text_threads, _advance, steps, answers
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
        runtime.return_freed_memory()


def _decoding(config: ModelConfig) -> Decoding:
    return Decoding(
        beam_size=config.beam_size,
        repetition_penalty=config.repetition_penalty,
        no_repeat_ngram_size=config.no_repeat_ngram_size,
        length_penalty=config.length_penalty,
    )


def _first_codec(codecs: Codecs, folder: Folder) -> Codec:
    return codecs.for_pair(*next(folder.languages[0].pairs()))


def _read_parts(config: ModelConfig, folder: Folder, placement: Placement) -> _Parts:
    """Load the weights and the tokenizers side by side, and try them. This blocks."""
    assert folder.recipe and folder.header
    compute_type = choose_compute_type(
        config.compute_type,
        *folder.precision,
        placement.device,
        runtime.compute_types(placement.gpus),
    )
    with ThreadPoolExecutor(1) as beside:
        weights = beside.submit(runtime.Translator, folder.path, placement, compute_type)
        codecs = Codecs(folder.path, folder.recipe)
        for group in folder.languages:
            codecs.check(group)
        codec = _first_codec(codecs, folder)
        translator = weights.result()
    source = tuple(codec.frame(codec.pieces(_WARM_UP)))
    limit = min(len(codec.target_prefix) + 8, folder.max_target_tokens)
    ask = Translate(source, codec.target_prefix, limit, _decoding(config))
    # Each replica on each card loads its libraries at its first batch.
    workers = placement.workers if placement.gpus else 1
    with ThreadPoolExecutor(workers) as replicas:
        answers = list(replicas.map(translator.run, [[ask]] * workers))
    if not all(codec.content(answer[0].tokens) for (answer,) in answers):
        raise UserError(
            f"Its warm-up translation held no text. With compute_type {compute_type} "
            "its numbers may overflow; try float32."
        )
    return _Parts(translator, codecs, placement, compute_type)


def _advance(steps: Steps[T], answers: Any) -> tuple[bool, Any]:
    try:
        return False, steps.send(answers)
    except StopIteration as end:
        return True, end.value
