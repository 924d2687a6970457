"""What a shortlist gains and changes, measured through the server's own service."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sacrebleu.metrics.chrf import CHRF

from ct2serve.core.local import open_model
from ct2serve.core.options import Options

_ALONE = 10  # sentences that are also sent one at a time


@dataclass(frozen=True)
class Pass:
    """The held-back sentences through one bundle. Times are CPU times, which other work on the
    host disturbs less."""

    lines: list[str]
    batch_seconds: float
    lone_seconds: float


@dataclass(frozen=True)
class Comparison:
    unchanged_percent: float
    chrf: float  # against the original's translations
    batch_speedup: float
    lone_speedup: float


def translate(
    bundle: Path, sentences: Sequence[str], ways: Sequence[Options], listed: bool
) -> Pass:
    bundle = bundle.absolute()

    async def run() -> Pass:
        settings = {"device": "cpu", "shortlist": listed, "use_idle_cores": False}
        lines: list[str] = []
        async with open_model(bundle, **settings) as service:
            started = time.process_time()
            for options in ways:
                lines += [each.text for each in await service.translate(sentences, options)]
            between = time.process_time()
            for options in ways:
                for text in sentences[:_ALONE]:
                    await service.translate([text], options)
            return Pass(lines, between - started, time.process_time() - between)

    return asyncio.run(run())


def compare(original: Pass, listed: Pass) -> Comparison:
    same = sum(old == new for old, new in zip(original.lines, listed.lines, strict=True))
    return Comparison(
        100 * same / len(original.lines),
        CHRF().corpus_score(listed.lines, [original.lines]).score,
        original.batch_seconds / listed.batch_seconds,
        original.lone_seconds / listed.lone_seconds,
    )
