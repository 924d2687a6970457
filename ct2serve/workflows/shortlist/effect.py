"""What a shortlist gains and changes, measured through the same service as the server uses."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sacrebleu.metrics.chrf import CHRF

from ct2serve.core.local import open_model
from ct2serve.core.options import Options
from ct2serve.core.routing import Hop

_ALONE = 10  # sentences that are also sent one at a time


@dataclass(frozen=True)
class TimedTranslations:
    """The times are CPU times, which other work on the host disturbs less than it does a clock."""

    lines: list[str]
    batch_seconds: float
    lone_seconds: float


@dataclass(frozen=True)
class ShortlistEffect:
    unchanged_percent: float
    chrf: float  # against the original's translations
    batch_speedup: float
    lone_speedup: float

    def describe_speed(self) -> str:
        return (
            f"{self.batch_speedup:.2f} times the original's speed in batches, and "
            f"{self.lone_speedup:.2f} times for a lone sentence"
        )

    def describe_output(self) -> str:
        unchanged = f"{self.unchanged_percent:.0f}% unchanged"
        return f"{unchanged}, chrF {self.chrf:.1f} against the original's"


def time_translations(
    bundle: Path, sentences: Sequence[str], hops: Sequence[Hop], use_shortlist: bool
) -> TimedTranslations:
    pairs = [Options(source=hop.source, target=hop.target) for hop in hops]

    async def run() -> TimedTranslations:
        settings = {"device": "cpu", "shortlist": use_shortlist, "use_idle_cores": False}
        lines: list[str] = []
        async with open_model(bundle, **settings) as service:
            started = time.process_time()
            for options in pairs:
                lines += [each.text for each in await service.translate(sentences, options)]
            between = time.process_time()
            for options in pairs:
                for text in sentences[:_ALONE]:
                    await service.translate([text], options)
            return TimedTranslations(lines, between - started, time.process_time() - between)

    return asyncio.run(run())


def effect_of(original: TimedTranslations, copy: TimedTranslations) -> ShortlistEffect:
    same = sum(old == new for old, new in zip(original.lines, copy.lines, strict=True))
    return ShortlistEffect(
        100 * same / len(original.lines),
        CHRF().corpus_score(copy.lines, [original.lines]).score,
        original.batch_seconds / copy.batch_seconds,
        original.lone_seconds / copy.lone_seconds,
    )
