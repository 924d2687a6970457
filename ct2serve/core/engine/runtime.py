"""The one adapter to CTranslate2. Every difference between its releases is settled here."""

import ctypes
import functools
import importlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from packaging.version import Version

from ct2serve.bundle.errors import UserError, install_hint
from ct2serve.bundle.match import match
from ct2serve.bundle.runtimes import OLDEST_SUPPORTED
from ct2serve.core import lifetime
from ct2serve.core.daemon_pool import DaemonPool
from ct2serve.core.engine import allocator, forked_cuda
from ct2serve.core.engine.faults import Fault, classify, explain, may_be_leftover
from ct2serve.core.engine.lasting_thread import LastingThread
from ct2serve.core.engine.placement import Placement
from ct2serve.text.steps import Answer, Ask, Hypothesis, Match, Score, Translate

T = TypeVar("T")

LOGITS_SINCE = Version("4.5.0")
# Older releases cannot copy an encoder's output from a card.
CHECKER_ON_GPU_SINCE = Version("4.0.0")

_FRAMEWORKS = ("torch", "transformers")

# Every model for a GPU is built on this one thread, for two reasons in CTranslate2's CUDA code.
# Weights point to the allocator of the thread that built them, so freeing them crashes once that
# thread has ended. And only the first thread that uses CUDA gets the default stream, which is the
# only one that can load weights onto several cards.
_CUDA_LOADER = LastingThread("cuda-loader")


def unsupported(version: Version | None) -> str | None:
    """Why this runtime cannot serve at all, if it cannot."""
    if version and version >= OLDEST_SUPPORTED:
        return None
    found = f"CTranslate2 {version} is installed" if version else "CTranslate2 is not installed"
    return (
        f"{found}, and ct2serve needs {OLDEST_SUPPORTED} or later. For the CPU, run "
        f"`pip install --upgrade ctranslate2`. For CUDA 11, {install_hint('cuda11')}; for CUDA 12 "
        f"the extra is cuda12. CUDA 10.2 needs your own build of {OLDEST_SUPPORTED}."
    )


@functools.cache
def library() -> Any:
    # CTranslate2 imports torch and transformers if they are installed, which takes seconds and
    # hundreds of megabytes. They are hidden from it during the import.
    hidden = [name for name in _FRAMEWORKS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden, cast(Any, None)))
    try:
        module = importlib.import_module("ctranslate2")
        if not hasattr(module, "Translator"):  # its __init__ hides a missing extension
            raise ImportError("its compiled library is missing")
        return module
    except (ImportError, OSError) as error:
        raise UserError(f"CTranslate2 does not import: {explain(error)}") from None
    finally:
        for name in hidden:
            del sys.modules[name]


@functools.cache
def _release() -> Version:
    return Version(library().__version__)


def compute_types(gpus: Sequence[int] = ()) -> frozenset[str]:
    """The types that the CPU, or all of these cards, can compute in, by their current names."""
    if gpus:
        forked_cuda.claim()
    ask = library().get_supported_compute_types
    names = set.intersection(*(set(ask("cuda", index)) for index in gpus)) if gpus else ask("cpu")
    names = {"float32" if name == "float" else name for name in names}
    return frozenset(names | ({"int8_float32"} if "int8" in names else set()))


def safe_batch_tokens() -> int:
    """The largest batch budget with which this release computes rightly on a GPU.

    Before 3.4, some kernels skip the rows past 65,535 without an error. Half of that leaves room
    for the padding that the runtime adds.
    """
    return 32768 if _release() < Version("3.4") else sys.maxsize


def return_freed_memory() -> None:
    """Give the system back the memory that batches and models freed, which glibc would keep."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@dataclass(eq=False)
class _ReplicaGroup:
    """A translator or an encoder of CTranslate2, whose replicas take batches from one queue."""

    translator: Any
    replicas: int
    batches: int = 0  # how many batches run or wait in it


class Ct2Engine:
    """One model, loaded once on each of its devices. Many threads may call `run` at once."""

    def __init__(
        self, folder: Path, placement: Placement, compute_type: str, is_checker: bool = False
    ) -> None:
        if _release() < Version("3.18"):
            compute_type = {"float32": "float", "int8_float32": "int8"}.get(
                compute_type, compute_type
            )
        elif compute_type == "int8":
            compute_type = "int8_float32"  # plain int8 would inherit a stored float16
        self._replicas = placement.all_replicas
        self._shortages = 0
        self._lock = threading.Lock()

        def build(cards: list[int]) -> _ReplicaGroup:
            translator = (library().Encoder if is_checker else library().Translator)(
                str(folder),
                device=placement.device,
                device_index=cards or 0,
                compute_type=compute_type,
                inter_threads=placement.replicas,
                intra_threads=placement.threads,
                max_queued_batches=-1,
            )
            return _ReplicaGroup(translator, placement.replicas * max(len(cards), 1))

        def build_on_cards() -> list[_ReplicaGroup]:
            """CTranslate2 refuses cards of different compute capabilities in one translator."""
            allocator.make_safe(_release())
            kinds: dict[tuple[int, int], list[int]] = {}
            for card, capability in zip(placement.gpus, placement.capabilities, strict=True):
                kinds.setdefault(capability, []).append(card)
            return [self._past_leftovers(build, cards) for cards in kinds.values()]

        lifetime.tie_to_process(self)  # freeing a translator waits for its threads
        if placement.gpus:
            forked_cuda.claim()
            self._pools = _CUDA_LOADER.submit(build_on_cards).result()
        else:
            # The thread that loads a model gets OpenMP helpers of its own, which last as long as it
            # does. If they make more threads than there are cores, libgomp lets all of them sleep
            # between operations, and a replica of two threads becomes slower than one of one.
            with DaemonPool(1, "cpu-loader", nested=True) as passing_thread:
                self._pools = [passing_thread.submit(build, []).result()]

    def run(self, asks: Sequence[Ask]) -> list[Answer]:
        """One batch, whose asks are of one kind and have equal options."""
        with self._lock:
            pool = min(self._pools, key=lambda pool: pool.batches / pool.replicas)
            pool.batches += 1
        try:
            return self._past_leftovers(_WORK[type(asks[0])], pool.translator, asks)
        finally:
            with self._lock:
                pool.batches -= 1

    def logits(self, asks: Sequence[Translate]) -> Iterator[Any]:
        """For each ask, an array with a row for each step and a column for each target token.

        It needs release `LOGITS_SINCE`, the CPU and a beam of 1.
        """
        import numpy

        for result in _search(self._pools[0].translator, asks, return_logits_vocab=True):
            yield numpy.vstack(list(map(numpy.asarray, result.logits[0])))

    def close(self) -> None:
        """Free the model now. No batch may be running.

        CTranslate2's `unload_model` is avoided, because it frees the replicas' memory from the
        calling thread and stream. Dropping the translator lets each replica free its own.
        """
        for pool in self._pools:
            pool.translator = None

    def _past_leftovers(self, call: Callable[..., T], *arguments: Any) -> T:
        """Repeat a call for as long as its error may be left over from an earlier shortage.

        Each replica's thread may hold one leftover error (see `may_be_leftover`), and a batch goes
        to whichever replica is free, so it may meet them all. Each shortage during the retries can
        leave one more, even before it has been counted. An error that persists after that many
        attempts is real.
        """
        shortages, attempts = self._shortages, 0
        while True:
            try:
                return call(*arguments)
            except RuntimeError as error:
                attempts += 1
                if not may_be_leftover(error):
                    with self._lock:
                        self._shortages += classify(error) is Fault.MEMORY
                    raise
                if attempts > 2 * self._replicas + self._shortages - shortages:
                    raise


def _translate_batch(translator: Any, asks: Sequence[Translate]) -> list[Answer]:
    """Translate a batch, and answer all its sentences at the end.

    CTranslate2's `callback` could answer a sentence earlier. But calling Python for each token
    costs up to a tenth of the throughput, and gives wrong tokens with a shortlist.
    """
    results = _search(translator, asks)
    return [_answer(ask, result) for ask, result in zip(asks, results, strict=True)]


def _search(translator: Any, asks: Sequence[Translate], **options: Any) -> Any:
    decoding = asks[0].decoding
    limit = max(ask.limit for ask in asks)
    # 2.x applies a length penalty of another formula unless scores are normalised.
    if _release().major < 3 and decoding.length_penalty:
        options["normalize_scores"] = True
    return translator.translate_batch(
        [ask.source for ask in asks],
        [list(ask.prefix) for ask in asks] if any(ask.prefix for ask in asks) else None,
        beam_size=decoding.beam_size,
        num_hypotheses=decoding.hypotheses,
        length_penalty=decoding.length_penalty,
        repetition_penalty=decoding.repetition_penalty,
        no_repeat_ngram_size=decoding.no_repeat_ngram_size,
        max_input_length=0,  # the default silently cuts a long input
        max_decoding_length=limit,
        min_decoding_length=min(decoding.min_length, limit),
        return_scores=decoding.scores,
        return_attention=decoding.attention,
        use_vmap=decoding.shortlist,
        **options,
    )


def _score_batch(translator: Any, asks: Sequence[Score]) -> list[Answer]:
    results = translator.score_batch(
        [list(ask.source) for ask in asks],
        [list(ask.target) for ask in asks],
        max_input_length=0,
    )
    return [
        (Hypothesis(ask.target, sum(getattr(result, "log_probs", result))),)
        for ask, result in zip(asks, results, strict=True)
    ]


def _match_batch(encoder: Any, asks: Sequence[Match]) -> list[Answer]:
    import numpy

    texts = list(dict.fromkeys(text for ask in asks for text in ask))  # tries share their source
    states = encoder.forward_batch([*map(list, texts)]).last_hidden_state
    if states.device != "cpu":
        states = states.to_device(library().Device.cpu)
    padded = numpy.asarray(states.to(library().DataType.float32))
    # A checker's recipe puts one control token at each end.
    own = {text: rows[1 : len(text) - 1] for text, rows in zip(texts, padded, strict=True)}
    scores = [match(own[ask.source], own[ask.target]) for ask in asks]
    if not numpy.isfinite(scores).all():
        raise ValueError("The checker's numbers overflowed. Try `compute_type: float32`.")
    return [(Hypothesis((), score),) for score in scores]


_WORK: dict[type[Ask], Callable[[Any, Any], list[Answer]]] = {
    Translate: _translate_batch,
    Score: _score_batch,
    Match: _match_batch,
}


def _answer(ask: Translate, result: Any) -> Answer:
    """Cut the result to this sentence's limit, since the batch ran to the longest of them."""
    decoding, limit = ask.decoding, ask.limit
    scores = result.scores if decoding.scores else None
    attention = result.attention if decoding.attention else None
    return tuple(
        Hypothesis(
            tuple(tokens[:limit]),
            scores[rank] if scores else 0.0,
            len(tokens) >= limit,
            tuple(map(tuple, attention[rank][: min(len(tokens), limit)])) if attention else (),
        )
        for rank, tokens in enumerate(result.hypotheses)
    )
