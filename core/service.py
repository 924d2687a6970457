"""What every protocol shares: limits, the choice of model, admission and the deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from ct2serve.bundle.errors import BadRequest, TooLarge, Unavailable, quoted
from ct2serve.core.admission import Admission
from ct2serve.core.config.schema import Limits
from ct2serve.core.job import Job, Result
from ct2serve.core.models.loaded import LoadedModel
from ct2serve.core.models.registry import Registry
from ct2serve.core.routing import Hop
from ct2serve.server.access import Caller
from ct2serve.server.metrics import Metrics
from ct2serve.text import detection, pipeline, raw
from ct2serve.text.detection import Guess
from ct2serve.text.languages import distance
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Notice, Translated

T = TypeVar("T")

_DETECTOR = ""  # its place among the models in admission; no model has this name
_TEXT_COST = 16  # in characters: what even an empty text takes of the queue
_INLINE_TERMS = 50


class _Plan(NamedTuple):
    hops: tuple[Hop, ...]  # none for a text in the target language
    guess: Guess | None = None


class Service:
    def __init__(self, registry: Registry, metrics: Metrics, glossaries: dict[str, Glossary]):
        self.registry, self.glossaries = registry, glossaries
        self._metrics = metrics
        self._admission = Admission()
        self._helper = ThreadPoolExecutor(1, "detection")

    @property
    def limits(self) -> Limits:
        return self.registry.config.server.limits

    async def translate(self, job: Job, caller: Caller | None = None) -> list[Result]:
        """One result for each text, in order."""
        self.check(job)
        if job.source and job.source.lower() == "auto":
            plans = await self._detected(job)
        else:
            hops = self.registry.router.route(job.source, job.target, job.model, not job.raw)
            plan = _Plan(hops)
            if outputs := self._finished(hops, job):
                if caller:
                    caller.spend_characters(sum(map(len, job.texts)))
                return [self._result(output, plan) for output in outputs]
            plans = [plan] * len(job.texts)
        routes: dict[tuple[Hop, ...], list[int]] = {}
        for index, plan in enumerate(plans):
            routes.setdefault(plan.hops, []).append(index)

        async def work() -> list[Result]:
            glossary = await self._glossary(job) if job.glossary else None
            results: dict[int, Result] = {}
            for hops, indices in routes.items():
                texts = [job.texts[index] for index in indices]
                outputs = await self._follow(hops, texts, job, glossary)
                for index, output in zip(indices, outputs, strict=True):
                    results[index] = self._result(output, plans[index])
            return [results[index] for index in range(len(plans))]

        models = {hop.model for hops in routes for hop in hops}
        return await self._admitted(models, job.texts, caller, work)

    async def run(
        self,
        name: str,
        texts: Sequence[str],
        steps: Callable[[LoadedModel], Steps[T]],
        caller: Caller | None = None,
    ) -> T:
        """Run a protocol's own pipeline over `texts`, under the same limits as `translate`."""
        self.check(Job(texts, model=name))
        return await self._admitted([name], texts, caller, lambda: self._run(name, texts, steps))

    async def detect(
        self, texts: Sequence[str], offered: Sequence[str], caller: Caller | None = None
    ) -> list[list[Guess]]:
        """For each text, the languages of `offered`, likeliest first."""
        self.check(Job(texts, document=True))

        async def work() -> list[list[Guess]]:
            run = asyncio.get_running_loop().run_in_executor
            # A text at a time, so that requests take turns.
            return [await run(self._helper, detection.rank, text, offered) for text in texts]

        return await self._admitted([_DETECTOR], texts, caller, work)

    def check(self, job: Job) -> None:
        """Raise what is wrong with the job, apart from its languages."""
        limits = self.limits
        if len(job.texts) > limits.max_texts and not job.document:
            raise _past("too_many_texts", len(job.texts), "texts", limits.max_texts)
        if (characters := sum(map(len, job.texts))) > limits.max_characters:
            raise _past("too_many_characters", characters, "characters", limits.max_characters)
        if job.beam_size is not None and not 1 <= job.beam_size <= limits.max_beam_size:
            raise BadRequest("invalid_option", f"beam_size goes from 1 to {limits.max_beam_size}.")
        if not 0 <= job.alternatives <= limits.max_alternatives:
            message = f"alternatives goes from 0 to {limits.max_alternatives}."
            raise BadRequest("invalid_option", message)
        if job.raw and (job.glossary or job.format != "text"):
            message = "raw gives the model's own output, so it takes no glossary and no markup."
            raise BadRequest("invalid_option", message)
        if isinstance(job.glossary, str):
            if job.glossary not in self.glossaries:
                known = ", ".join(self.glossaries) or "none"
                message = f"There is no glossary {quoted(job.glossary)}. Configured: {known}."
                raise BadRequest("unknown_glossary", message)
        elif job.glossary and not isinstance(job.glossary, Glossary):
            if (terms := len(job.glossary)) > limits.max_glossary_terms:
                raise _past("too_many_terms", terms, "glossary terms", limits.max_glossary_terms)
            characters += sum(len(term) + len(other) for term, other in job.glossary.items())
            if characters > limits.max_characters:
                what = "characters with its glossary"
                raise _past("too_many_characters", characters, what, limits.max_characters)
        if job.model is not None and not (slot := self.registry.slot(job.model)).usable:
            raise slot.error()

    def _finished(self, hops: tuple[Hop, ...], job: Job) -> list[Translated] | None:
        model = self.registry.slot(hops[0].model).model
        if not model or not model.finished or len(hops) > 1 or not (key := _key(hops[0], job)):
            return None
        model.last_used = time.monotonic()
        return model.finished.look_up(key, job.texts)

    async def _admitted(
        self,
        models: Collection[str],
        texts: Sequence[str],
        caller: Caller | None,
        work: Callable[[], Awaitable[T]],
    ) -> T:
        limits, characters = self.limits, sum(map(len, texts))
        for name in models:
            if name != _DETECTOR and not (slot := self.registry.slot(name)).usable:
                raise slot.error()
        cost = characters + _TEXT_COST * len(texts)
        self._admission.enter(models, cost, limits)
        try:
            if caller:
                caller.spend_characters(characters)
            async with asyncio.timeout(limits.request_timeout):
                return await work()
        except TimeoutError:
            raise Unavailable(
                "deadline_passed",
                f"The translation took longer than request_timeout, {limits.request_timeout:g} s. "
                "Send less text at once.",
            ) from None
        finally:
            self._admission.leave(models, cost)

    async def _detected(self, job: Job) -> list[_Plan]:
        router = self.registry.router
        sources = router.detectable(job.target, job.model)
        plans = []
        for guesses in await self.detect(job.texts, [*sources, *filter(None, [job.target])]):
            guess = guesses[0]
            if job.target and distance(guess.language, job.target) == 0:
                if guess.confidence >= detection.SURE:
                    spelt = router.route(sources[0], job.target, job.model)[-1].target
                    plans.append(_Plan((), guess._replace(language=spelt)))
                    continue
                # When in doubt, translate.
                others = (g for g in guesses if distance(g.language, job.target) != 0)
                guess = next(others, guess)
            hops = router.route(guess.language, job.target, job.model, not job.raw)
            plans.append(_Plan(hops, guess))
        return plans

    async def _glossary(self, job: Job) -> Glossary | None:
        terms = job.glossary
        if isinstance(terms, str):
            return self.glossaries.get(terms)
        if terms is None or isinstance(terms, Glossary):
            return terms
        if len(terms) <= _INLINE_TERMS:
            return Glossary(terms)
        return await asyncio.get_running_loop().run_in_executor(self._helper, Glossary, terms)

    async def _follow(
        self, hops: tuple[Hop, ...], texts: list[str], job: Job, glossary: Glossary | None
    ) -> list[Translated]:
        if not hops:
            return [Translated(text) for text in texts]
        if len(hops) == 1:
            return await self._hop(hops[0], texts, job, glossary, job.alternatives)
        halfway = await self._hop(hops[0], texts, job, glossary, 0)
        # The first model left the glossary's translations in place, so the second must too.
        kept = glossary and await asyncio.to_thread(
            Glossary, {term: term for term in glossary.terms.values()}
        )
        outputs = await self._hop(hops[1], [h.text for h in halfway], job, kept, job.alternatives)
        return [
            Translated(
                last.text,
                tuple(dict.fromkeys(first.warnings + last.warnings)),
                last.alternatives,
                last.score,
            )
            for first, last in zip(halfway, outputs, strict=True)
        ]

    async def _hop(
        self, hop: Hop, texts: list[str], job: Job, glossary: Glossary | None, alternatives: int
    ) -> list[Translated]:
        def steps(model: LoadedModel) -> Steps[list[Translated]]:
            decoding = model.decoding
            task = model.task(
                model.codec(hop.source, hop.target),
                decoding=decoding._replace(beam_size=job.beam_size) if job.beam_size else decoding,
                format=job.format,
                split_sentences=job.split_sentences,
                join_lines=job.join_lines,
                ignore_tags=job.ignore_tags,
                alternatives=alternatives,
                glossary=glossary,
                max_html_depth=self.limits.max_html_depth,
            )
            translate = raw.translate if job.raw else pipeline.translate
            outputs = yield from gather(translate(text, task) for text in texts)
            if model.finished and alternatives == job.alternatives and (key := _key(hop, job)):
                model.finished.keep(key, texts, outputs)
            return outputs

        return await self._run(hop.model, texts, steps)

    async def _run(
        self, name: str, texts: Sequence[str], steps: Callable[[LoadedModel], Steps[T]]
    ) -> T:
        model = await self.registry.acquire(name)
        try:
            return await model.run(steps(model), sum(map(len, texts)) + _TEXT_COST * len(texts))
        finally:
            model.release()

    def _result(self, output: Translated, plan: _Plan) -> Result:
        hops, guess = plan
        notices = (*_notices(plan), *output.warnings) if guess or len(hops) > 1 else output.warnings
        if hops:
            result = Result(output.text, hops[0].source, hops[-1].target, hops[-1].model)
        else:
            assert guess
            result = Result(output.text, guess.language, guess.language, None)
        result.warnings, result.alternatives = notices, output.alternatives
        result.score, result.confidence = output.score, guess and guess.confidence
        result.pivot = hops[0].target if len(hops) > 1 else None
        for notice in notices:
            self._metrics.warned(result.model, notice.code)
        return result


def _key(hop: Hop, job: Job) -> Hashable:
    """Every option that changes a finished text. None where one of them is too large to keep,
    or may change at a reload."""
    if job.glossary or job.ignore_tags or job.format != "text":
        return None
    return hop, job.raw, job.split_sentences, job.join_lines, job.beam_size, job.alternatives


def _notices(plan: _Plan) -> list[Notice]:
    hops, guess = plan
    notices = []
    if not hops:
        notices.append(Notice("same_language", "The text is in the target language already."))
    elif guess and not guess.clear:
        message = (
            f"The text was read as {guess.language}, the likeliest language on offer, with a "
            f"confidence of only {guess.confidence:.2f}. Name the source language to be sure."
        )
        notices.append(Notice("unsure_language", message))
    if len(hops) > 1:
        message = (
            f"No model translates this pair directly, so the text went through {hops[0].target}, "
            f"by {hops[0].model!r} and then {hops[1].model!r}."
        )
        notices.append(Notice("pivot", message))
    return notices


def _past(code: str, count: int, what: str, limit: int) -> TooLarge:
    return TooLarge(code, f"The request has {count:,} {what}, and the limit is {limit:,}.")
