"""What the protocols of other servers have in common, and ours lacks."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.job import Job, Result
from ct2serve.core.routing import Router
from ct2serve.server.access import Caller
from ct2serve.server.station import Station
from ct2serve.text.detection import SURE, Guess
from ct2serve.text.languages import base, closest, distance
from ct2serve.text.task import Notice

_SPELLINGS = {"no": "nb", "fil": "tl"}  # LibreTranslate's and DeepL's
_SAMPLE = 20_000  # characters
_CODE = re.compile(r"<(script|style)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


def warnings(notices: Iterable[Notice]) -> dict[str, Any]:
    """A key that these protocols do not have, so it is added only when it has something to say."""
    listed = [{"code": each.code, "message": each.message} for each in dict.fromkeys(notices)]
    return {"warnings": listed} if listed else {}


def plain_code(code: str) -> str:
    """The language alone, in lower case: `de` for `deu_Latn`."""
    return _SPELLINGS.get(language := base(code), language)


@functools.lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    import langcodes  # its table of names takes 18 MB, so only if asked

    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code


def languages(router: Router) -> list[str]:
    """Every language that is read or written, in the models' own spelling."""
    written = (target for targets in router.targets.values() for target in targets)
    return list(dict.fromkeys([*router.targets, *written]))


def sample(texts: Sequence[str], station: Station) -> str:
    """Enough of several texts to tell their one language."""
    length = min(_SAMPLE, station.settings.limits.max_characters)
    return _CODE.sub(" ", " ".join(texts)).strip()[:length]


async def translate(station: Station, job: Job, caller: Caller | None) -> list[Result]:
    """As the service does, but a text comes back as it is when source and target are the same."""
    router = station.registry.router
    if job.source and job.target and job.source.lower() == "auto":
        # The service knows English text as English only by the models' code, not by EN-GB.
        if found := closest(job.target, dict.fromkeys(target for _, target in router.pairs)):
            job = replace(job, target=found[1])
    elif job.source and job.target and _needs_no_model(router, job.source, job.target):
        station.service.check(job)
        return [Result(text, job.source, job.target, None) for text in job.texts]
    return await station.service.translate(job, caller)


async def translate_as_one(station: Station, job: Job, caller: Caller | None) -> list[Result]:
    """As `translate`, with one detection for all the texts: a subtitle says little on its own."""
    if (job.source or "").lower() != "auto":
        return await translate(station, job, caller)
    station.service.check(job)
    guess = await _detect(station, job)
    results = await translate(station, replace(job, source=guess.language), caller)
    for result in results:
        result.confidence = guess.confidence
    if results and results[0].model and not guess.clear:
        notice = Notice(
            "unsure_language",
            f"The text was read as {guess.language}, with a confidence of only "
            f"{guess.confidence:.2f}. Name the source language to be sure.",
        )
        results[0].warnings += (notice,)
        station.metrics.warned(results[0].model, notice.code)
    return results


async def _detect(station: Station, job: Job) -> Guess:
    offered = [*station.registry.router.detectable(job.target, job.model), job.target or ""]
    (guesses,) = await station.service.detect(
        [sample(job.texts, station)], [*filter(None, offered)]
    )
    if job.target and guesses[0].confidence < SURE:  # when in doubt, translate
        return next((g for g in guesses if not _same(g.language, job.target)), guesses[0])
    return guesses[0]


def _same(source: str, target: str) -> bool:
    return distance(source, target) in (0, 1, 2)  # more is another script


def _needs_no_model(router: Router, source: str, target: str) -> bool:
    if not _same(source, target) or not closest(source, languages(router)):
        return False
    try:
        router.route(source, target, pivot=False)  # a model may turn one variety into another
    except BadRequest:
        return True
    return False
