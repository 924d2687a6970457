"""Translating the corpus with each bundle and setting, through the server's own service."""

import asyncio
import collections
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ct2serve.converters.progress import step
from ct2serve.core.engine.host import Host
from ct2serve.core.local import config_for, open_service
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.model import Model
from ct2serve.core.options import Options


@dataclass(frozen=True)
class Run:
    """One pass over the corpus."""

    path: Path
    folder: Folder
    device: str
    compute_type: str  # the one that was really used
    beam_size: int
    lines: list[str]
    seconds: float
    warnings: dict[str, int]  # by code, the most frequent first


def inspected(path: Path, settings: dict[str, Any], host: Host) -> Model:
    """The model, if the gate lets it load here."""
    config = config_for(path.absolute(), **settings).models["model"]
    if not (model := Model.inspect(str(path), config, host)).usable:
        raise model.error()
    return model


def translate(
    path: Path,
    settings: dict[str, Any],
    beam_sizes: Sequence[int | None],
    texts: Sequence[str],
    options: Options,
) -> list[Run]:
    """A run for each beam size, with the model loaded once. None is the server's default."""
    config = config_for(path.absolute(), **settings)

    async def run_all() -> list[Run]:
        runs = []
        async with open_service(config) as service:
            (model,) = service.models
            assert model.placement and model.compute_type
            for beam_size in (size or model.config.beam_size for size in beam_sizes):
                with step(f"Translating with {path} ({model.compute_type}, beam {beam_size})"):
                    started = time.perf_counter()
                    results = await service.translate(texts, replace(options, beam_size=beam_size))
                    seconds = time.perf_counter() - started
                codes = collections.Counter(w.code for each in results for w in each.warnings)
                run = Run(
                    path=path,
                    folder=model.folder,
                    device=model.placement.label,
                    compute_type=model.compute_type,
                    beam_size=beam_size,
                    lines=[result.text for result in results],
                    seconds=seconds,
                    warnings=dict(codes.most_common()),
                )
                runs.append(run)
        return runs

    return asyncio.run(run_all())
