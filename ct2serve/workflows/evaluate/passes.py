"""Translating the corpus with one bundle, through the same service as the server uses."""

import collections
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ct2serve.core.local import open_model
from ct2serve.core.models.folder import Folder
from ct2serve.core.options import Options
from ct2serve.workflows.listener import Listener


@dataclass(frozen=True)
class CorpusPass:
    """One translation of the whole corpus, and how it was made."""

    bundle: Path
    folder: Folder
    device: str
    compute_type: str  # the one that was really used
    beam_size: int
    lines: list[str]
    seconds: float
    warnings: dict[str, int]  # by code, the most frequent first


async def translate_corpus(
    bundle: Path,
    model_settings: dict[str, str],
    beam_sizes: Sequence[int],
    texts: Sequence[str],
    options: Options,
    listener: Listener,
) -> list[CorpusPass]:
    """A pass for each beam size, or one with the default size. The model is loaded once."""
    passes = []
    async with open_model(bundle, **model_settings) as service:
        (model,) = service.models
        assert model.placement and model.compute_type
        for beam_size in beam_sizes or [model.config.beam_size]:
            title = f"Translating with {bundle} ({model.compute_type}, beam {beam_size})"
            with listener.waiting_for(title):
                started = time.perf_counter()
                results = await service.translate(texts, replace(options, beam_size=beam_size))
                seconds = time.perf_counter() - started
            codes = collections.Counter(w.code for each in results for w in each.warnings)
            done = CorpusPass(
                bundle=bundle,
                folder=model.folder,
                device=model.placement.label,
                compute_type=model.compute_type,
                beam_size=beam_size,
                lines=[result.text for result in results],
                seconds=seconds,
                warnings=dict(codes.most_common()),
            )
            passes.append(done)
    return passes
