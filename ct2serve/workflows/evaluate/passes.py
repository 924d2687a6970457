"""Translating the corpus with one bundle, through the same service as the server uses."""

import collections
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.core.local import open_service, read_local_config
from ct2serve.core.models.catalog import ModelInfo
from ct2serve.core.models.folder import Folder
from ct2serve.core.options import Options
from ct2serve.text.sentence.checks import MEANING
from ct2serve.text.sentence.meaning import UNCHECKED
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
    flagged_lines: int  # those with any warning
    meaning_changed_lines: int | None  # None without a checker that knows both languages


async def translate_corpus(
    bundle: Path,
    model_settings: dict[str, str],
    checker: Path | None,
    beam_sizes: Sequence[int],
    texts: Sequence[str],
    options: Options,
    listener: Listener,
) -> list[CorpusPass]:
    """A pass for each beam size, or one with the default size. The model is loaded once."""
    passes = []
    async with open_service(read_local_config(bundle, model_settings, checker=checker)) as service:
        (model,) = service.models
        assert model.placement and model.compute_type
        is_checked = _is_checked(service.models.checker, options)
        for beam_size in beam_sizes or [model.config.beam_size]:
            title = f"Translating with {bundle} ({model.compute_type}, beam {beam_size})"
            with listener.waiting_for(title):
                started = time.perf_counter()
                results = await service.translate(texts, replace(options, beam_size=beam_size))
                seconds = time.perf_counter() - started
            codes = collections.Counter(w.code for each in results for w in each.warnings)
            if UNCHECKED.code in codes:
                raise UserError(
                    "The checker failed during the translation, so the figures would be wrong. "
                    "Try again with --device cpu, or without --checker."
                )
            changed = sum(any(w.code == MEANING for w in each.warnings) for each in results)
            done = CorpusPass(
                bundle=bundle,
                folder=model.folder,
                device=model.placement.label,
                compute_type=model.compute_type,
                beam_size=beam_size,
                lines=[result.text for result in results],
                seconds=seconds,
                warnings=dict(codes.most_common()),
                flagged_lines=sum(bool(each.warnings) for each in results),
                meaning_changed_lines=changed if is_checked else None,
            )
            passes.append(done)
    return passes


def _is_checked(checker: ModelInfo | None, options: Options) -> bool:
    """A server goes on without a checker that did not load, but an evaluation must not."""
    if not checker:
        return False
    if checker.error:
        raise checker.error
    assert options.source and options.target
    return checker.folder.knows(options.source) and checker.folder.knows(options.target)
