"""What the self-test does with the engine. Each public function runs in a process of its own.

They load the model exactly as the server does, and only report what happened. `Session` judges it.
"""

import asyncio
import contextlib
import ctypes
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.errors import RequestError
from ct2serve.cli.selftest.comparison import Output
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine import budget, card_memory, warm_up
from ct2serve.core.engine.batching import Queue, QueuedSentence
from ct2serve.core.engine.faults import Fault
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.metrics import ModelObserver
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.warm_engine import WarmEngine
from ct2serve.text.steps import Answer, Score, Translate

_LOADS = 3


@dataclass(frozen=True)
class Subject:
    """A model, where it is to run, and what it is to translate."""

    host: Host
    config: ModelConfig
    folder: Folder
    gpus: tuple[Gpu, ...]
    pair: tuple[str, str]
    sentences: Sequence[str]


@dataclass
class _Loaded:
    engine: WarmEngine
    codec: Codec
    asks: list[Translate]  # one for each of the subject's sentences

    def outputs(self, answers: Sequence[Answer]) -> list[Output]:
        return [Output(self.codec.decode(best.tokens), best.tokens) for best, *_ in answers]

    def translate(self) -> list[Output]:
        return self.outputs(self.engine.translator.run(self.asks))


@contextlib.contextmanager
def _load(subject: Subject) -> Iterator[_Loaded]:
    if subject.gpus and subject.host.cublas:
        ctypes.CDLL(subject.host.cublas)  # CTranslate2 then finds it by its name
    engine = WarmEngine(subject.config, subject.folder, subject.gpus, subject.host.cpus)
    with contextlib.closing(engine):
        codec = engine.codecs.for_pair(*subject.pair)
        yield _Loaded(engine, codec, [engine.ask(text, codec) for text in subject.sentences])


def translate(subject: Subject, reference: Sequence[Output] | None) -> tuple[str, list[Output]]:
    """The compute type, and the translations, with this device's scores of the `reference`.

    Without one, these are to be the reference. Each sentence then runs alone, so that a fault in
    padding a batch shows as a difference.
    """
    with _load(subject) as loaded:
        run = loaded.engine.translator.run
        if reference:
            outputs = loaded.translate()
        else:
            outputs = reference = loaded.outputs([run([ask])[0] for ask in loaded.asks])
        scored = []
        for ask, output, expected in zip(loaded.asks, outputs, reference, strict=True):
            ((result,),) = run([Score(ask.source, expected.tokens)])
            mean = result.score / (len(expected.tokens) + 1)
            scored.append(Output(output.text, output.tokens, mean))
        return loaded.engine.compute_type, scored


def largest_batch(subject: Subject) -> tuple[Placement, list[list[Output]]]:
    """Run full batches on every replica at once: the two extremes, and one of real sentences.

    Returns the placement, and the translations of each copy of the sentences in the last.
    """
    with _load(subject) as loaded:
        engine, asks = loaded.engine, loaded.asks
        placement = engine.placement
        for batch in _extremes(subject, loaded):
            warm_up.on_every_replica(engine.translator, batch, placement.all_replicas)
        longest = max(budget.SHORTEST_ON_GPU, *(len(ask.source) for ask in asks))
        cost = len(asks) * longest * engine.decoding.beam_size
        batch = asks * max(placement.max_batch_tokens // cost, 1)
        return placement, [
            loaded.outputs(answers[start : start + len(asks)])
            for answers in warm_up.on_every_replica(
                engine.translator, batch, placement.all_replicas
            )
            for start in range(0, len(batch), len(asks))
        ]


def _extremes(subject: Subject, loaded: _Loaded) -> list[list[Translate]]:
    limits = subject.folder.max_source_tokens, subject.folder.max_target_tokens
    return warm_up.largest_batches(
        loaded.asks[0], loaded.engine.placement.max_batch_tokens, *limits
    )


def reload(subject: Subject) -> tuple[list[list[Output]], int | None]:
    """Load, translate and unload a few times.

    Returns each round's translations, and the bytes by which the card's free memory fell from the
    first unloading to the last, if there is a card that says.
    """
    runs, readings = [], []
    for _ in range(_LOADS):
        with _load(subject) as loaded:
            runs.append(loaded.translate())
        if subject.gpus and (memory := card_memory.read(subject.gpus[0].index)):
            readings.append(memory.free)
    return runs, readings[0] - readings[-1] if readings else None


@dataclass
class Shortage(ModelObserver):
    """What happened while the cards were full. It is also the scheduler's observer."""

    failed_batches: int = 0
    refused: bool = False  # even one sentence did not fit
    budgets: tuple[int, int] = (0, 0)  # before and after
    outputs: list[Output] = field(default_factory=list)  # once the memory was free again

    def faulted(self, kind: str) -> None:
        self.failed_batches += kind == Fault.MEMORY.value


def shortage(subject: Subject) -> Shortage:
    """Leave the cards less and less memory until a full batch fails, and then free it again."""
    with _load(subject) as loaded:
        return asyncio.run(_force_shortage(subject, loaded))


async def _force_shortage(subject: Subject, loaded: _Loaded) -> Shortage:
    assert subject.folder.header
    engine, seen = loaded.engine, Shortage()
    placement = engine.placement
    # A fatal error needs no handler here, since `submit` raises it too.
    scheduler = Scheduler(
        "model",
        engine.translator,
        placement,
        CpuQuota(1),
        seen,
        None,
        lambda _: None,
        budget.Budget(),
    )
    token_bytes = budget.bytes_per_token(subject.folder.header, engine.compute_type)
    room = token_bytes * placement.max_batch_tokens
    try:
        while room and not seen.failed_batches:
            room //= 4
            with contextlib.ExitStack() as cards:
                for card in placement.gpus:
                    cards.enter_context(card_memory.filled(card, leave=room))
                try:
                    await scheduler.submit(_extremes(subject, loaded)[0] * placement.all_replicas)
                except RequestError as error:
                    if error.code != "out_of_memory":
                        raise
                    seen.refused = True
        seen.budgets = placement.max_batch_tokens, scheduler.budget
        seen.outputs = loaded.outputs(await scheduler.submit(loaded.asks))
    finally:
        scheduler.stop(RequestError("stopped", "The self-test has ended."))
        scheduler.join()
    return seen


def bare_speed(subject: Subject) -> float:
    """Sentences a second of the engine alone, on tokenised batches that are sorted by length."""
    with _load(subject) as loaded:
        placement, queue = loaded.engine.placement, Queue[Translate]()
        shortest = budget.SHORTEST_ON_GPU if placement.gpus else 1
        queue.add(
            [
                QueuedSentence(
                    None, None, max(len(ask.source), shortest), ask.decoding.beam_size, ask
                )
                for ask in loaded.asks
            ]
        )
        batches, most = [], -(-len(queue) // placement.all_replicas)
        while batch := queue.take(placement.max_batch_tokens, most=most):
            batches.append([sentence.payload for sentence in batch])
        # Twice as many threads, so that a batch waits for each replica.
        with ThreadPoolExecutor(2 * placement.all_replicas) as threads:
            started = time.perf_counter()
            count = sum(map(len, threads.map(loaded.engine.translator.run, batches)))
            return count / (time.perf_counter() - started)
