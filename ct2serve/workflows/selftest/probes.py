"""What the self-test does with the engine. Each public function runs in a process of its own.

They load the model exactly as the server does, and only report what happened. `run.py` judges it.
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
from ct2serve.workflows.selftest.comparison import DeviceOutput

_LOADS = 3


@dataclass(frozen=True)
class ProbeSetup:
    """A model, where it is to run, and what it is to translate."""

    host: Host
    config: ModelConfig
    folder: Folder
    gpus: tuple[Gpu, ...]
    pair: tuple[str, str]
    sentences: Sequence[str]


@dataclass
class _OpenModel:
    engine: WarmEngine
    codec: Codec
    asks: list[Translate]  # one for each of the setup's sentences

    def outputs(self, answers: Sequence[Answer]) -> list[DeviceOutput]:
        return [DeviceOutput(self.codec.decode(best.tokens), best.tokens) for best, *_ in answers]

    def translate_batch(self) -> list[DeviceOutput]:
        return self.outputs(self.engine.translator.run(self.asks))


@contextlib.contextmanager
def _load(setup: ProbeSetup) -> Iterator[_OpenModel]:
    if setup.gpus and setup.host.cublas:
        ctypes.CDLL(setup.host.cublas)  # once it is loaded, CTranslate2 finds it by name
    engine = WarmEngine(setup.config, setup.folder, setup.gpus, setup.host.cpus)
    with contextlib.closing(engine):
        codec = engine.codecs.for_pair(*setup.pair)
        yield _OpenModel(engine, codec, [engine.ask(text, codec) for text in setup.sentences])


def translate_and_score(
    setup: ProbeSetup, reference: Sequence[DeviceOutput] | None
) -> tuple[str, list[DeviceOutput]]:
    """Returns the compute type, and each translation with this device's score of the `reference`.

    Without a `reference`, this call makes it. Each sentence then runs alone, so that a fault in
    the padding of a batch shows later as a difference.
    """
    with _load(setup) as loaded:
        run = loaded.engine.translator.run
        if reference:
            outputs = loaded.translate_batch()
        else:
            outputs = reference = loaded.outputs([run([ask])[0] for ask in loaded.asks])
        scored = []
        for ask, output, expected in zip(loaded.asks, outputs, reference, strict=True):
            ((result,),) = run([Score(ask.source, expected.tokens)])
            mean = result.score / (len(expected.tokens) + 1)
            scored.append(DeviceOutput(output.text, output.tokens, mean))
        return loaded.engine.compute_type, scored


def largest_batch(setup: ProbeSetup) -> tuple[Placement, list[list[DeviceOutput]]]:
    """Run full batches on every replica at once: the warm-up's two largest, then real sentences.

    The last batch holds the sentences several times. Returns the placement, and the translations
    of each of those copies.
    """
    with _load(setup) as loaded:
        engine, asks = loaded.engine, loaded.asks
        placement = engine.placement
        for batch in _largest_batches(setup, loaded):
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


def _largest_batches(setup: ProbeSetup, loaded: _OpenModel) -> list[list[Translate]]:
    limits = setup.folder.max_source_tokens, setup.folder.max_target_tokens
    return warm_up.largest_batches(
        loaded.asks[0], loaded.engine.placement.max_batch_tokens, *limits
    )


def reload(setup: ProbeSetup) -> tuple[list[list[DeviceOutput]], int | None]:
    """Load, translate and unload a few times.

    Returns each round's translations, and the bytes by which the card's free memory fell from the
    first unloading to the last. That is None on the CPU, or if the card does not report it.
    """
    runs, readings = [], []
    for _ in range(_LOADS):
        with _load(setup) as loaded:
            runs.append(loaded.translate_batch())
        if setup.gpus and (memory := card_memory.read(setup.gpus[0].index)):
            readings.append(memory.free)
    return runs, readings[0] - readings[-1] if readings else None


@dataclass
class Shortage(ModelObserver):
    """What happened while the cards were full. It is also the scheduler's observer."""

    failed_batches: int = 0
    refused: bool = False  # even one sentence did not fit
    budgets: tuple[int, int] = (0, 0)  # before and after
    outputs: list[DeviceOutput] = field(default_factory=list)  # once the memory was free again

    def faulted(self, kind: str) -> None:
        self.failed_batches += kind == Fault.MEMORY.value


def shortage(setup: ProbeSetup) -> Shortage:
    """Leave the cards less and less memory until a full batch fails, and then free it again."""
    with _load(setup) as loaded:
        return asyncio.run(_force_shortage(setup, loaded))


async def _force_shortage(setup: ProbeSetup, loaded: _OpenModel) -> Shortage:
    assert setup.folder.header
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
    token_bytes = budget.bytes_per_token(setup.folder.header, engine.compute_type)
    room = token_bytes * placement.max_batch_tokens
    try:
        while room and not seen.failed_batches:
            room //= 4
            with contextlib.ExitStack() as cards:
                for card in placement.gpus:
                    cards.enter_context(card_memory.filled(card, leave=room))
                try:
                    await scheduler.submit(
                        _largest_batches(setup, loaded)[0] * placement.all_replicas
                    )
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


def bare_speed(setup: ProbeSetup) -> float:
    """Sentences a second of the engine alone, on tokenised batches that are sorted by length."""
    with _load(setup) as loaded:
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
        # With two threads for each replica, its next batch is always waiting.
        with ThreadPoolExecutor(2 * placement.all_replicas) as threads:
            started = time.perf_counter()
            count = sum(map(len, threads.map(loaded.engine.translator.run, batches)))
            return count / (time.perf_counter() - started)
