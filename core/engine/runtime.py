"""The one adapter to CTranslate2. Every difference between its releases is settled here."""

import ctypes
import functools
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from packaging.version import Version

from ct2serve.bundle.errors import UserError, install_hint
from ct2serve.bundle.runtimes import OLDEST_SUPPORTED
from ct2serve.core.engine.faults import explain
from ct2serve.core.engine.placement import Placement
from ct2serve.text.steps import Answer, Ask, Hypothesis, Score, Translate

_FRAMEWORKS = ("torch", "transformers")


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
    # Its converters import these if they are installed: seconds, and hundreds of megabytes.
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
def _is_2x() -> bool:
    return Version(library().__version__).major < 3


def compute_types(gpus: Sequence[int] = ()) -> frozenset[str]:
    """The types that the CPU, or all of these cards, can compute in, by their current names."""
    ask = library().get_supported_compute_types
    names = set.intersection(*(set(ask("cuda", index)) for index in gpus)) if gpus else ask("cpu")
    names = {"float32" if name == "float" else name for name in names}
    return frozenset(names | ({"int8_float32"} if "int8" in names else set()))


def return_freed_memory() -> None:
    """glibc keeps what a batch or a model freed, in the arenas of the engine's threads."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class Translator:
    """One model, loaded once for each device. `run` may be called by one thread per replica."""

    def __init__(self, folder: Path, placement: Placement, compute_type: str) -> None:
        if Version(library().__version__) < Version("3.18"):
            compute_type = {"float32": "float", "int8_float32": "int8"}.get(
                compute_type, compute_type
            )
        elif compute_type == "int8":
            compute_type = "int8_float32"  # plain int8 would inherit a stored float16
        self._translator = library().Translator(
            str(folder),
            device=placement.device,
            device_index=list(placement.gpus) or 0,
            compute_type=compute_type,
            inter_threads=placement.replicas,
            intra_threads=placement.threads,
            max_queued_batches=-1,
        )

    def run(self, asks: Sequence[Ask]) -> list[Answer]:
        """One batch, whose asks are of one kind and have equal options."""
        if isinstance(asks[0], Score):
            return self._score(cast(Sequence[Score], asks))
        return self._translate(cast(Sequence[Translate], asks))

    def _translate(self, asks: Sequence[Translate]) -> list[Answer]:
        decoding = asks[0].decoding
        limit = max(ask.limit for ask in asks)
        # 2.x applies a length penalty of another formula unless scores are normalised.
        old = {"normalize_scores": True} if _is_2x() and decoding.length_penalty else {}
        results = self._translator.translate_batch(
            [ask.source for ask in asks],
            [list(ask.prefix) for ask in asks] if any(ask.prefix for ask in asks) else None,
            beam_size=decoding.beam_size,
            num_hypotheses=decoding.hypotheses,
            length_penalty=decoding.length_penalty,
            repetition_penalty=decoding.repetition_penalty,
            no_repeat_ngram_size=decoding.no_repeat_ngram_size,
            max_input_length=0,  # the default cuts it without a word
            max_decoding_length=limit,
            min_decoding_length=min(decoding.min_length, limit),
            return_scores=decoding.scores,
            return_attention=decoding.attention,
            **old,
        )
        return [_answer(ask, result) for ask, result in zip(asks, results, strict=True)]

    def _score(self, asks: Sequence[Score]) -> list[Answer]:
        results = self._translator.score_batch(
            [list(ask.source) for ask in asks],
            [list(ask.target) for ask in asks],
            max_input_length=0,
        )
        return [
            (Hypothesis(ask.target, sum(getattr(result, "log_probs", result))),)
            for ask, result in zip(asks, results, strict=True)
        ]

    def close(self) -> None:
        """Free the model now. No batch may be running."""
        self._translator = None


def _answer(ask: Translate, result: Any) -> Answer:
    """A batch runs to its longest limit; each sentence is held to its own."""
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
