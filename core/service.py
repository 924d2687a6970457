"""The one way to translate, for the server, the command line and the Python API."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol, TypeVar

from ct2serve.bundle.errors import BadRequest, Unavailable, quoted
from ct2serve.core import planning
from ct2serve.core.admission import Admission
from ct2serve.core.config.schema import Limits
from ct2serve.core.limits import check_options, check_size
from ct2serve.core.metrics import Observer
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.loaded import LoadedModel
from ct2serve.core.models.registry import Registry
from ct2serve.core.options import Options, Translation
from ct2serve.core.planning import Plan
from ct2serve.core.routing import Hop
from ct2serve.text import detection, pipeline, raw
from ct2serve.text.detection import Detected, Guess
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task, TextOptions, Translated

T = TypeVar("T")

_DETECTOR = ""  # detection has its own allowance in admission, under a name that no model has
_TEXT_COST = 16  # in characters: what even an empty text takes of the queue
_INLINE_TERMS = 50  # a larger glossary is compiled off the event loop
_DETECTED_AT_ONCE = 16  # texts, so that requests take turns on the detector's thread
_TEXT_OPTIONS = [field.name for field in dataclasses.fields(TextOptions)]

TaskFor = Callable[[str, str], Task]  # takes a source and a target, as the model spells them


class Account(Protocol):
    """Whoever pays for a request."""

    def spend_characters(self, count: int) -> None:
        """Raise a `RequestError` to refuse them."""


class Service:
    """Translates texts with the registry's models. Use it from one event loop:

        translations = await service.translate(["The gate is open."], Options(target="de"))

    A request is checked against the limits, routed to a model, admitted to that model's queue and
    held to its deadline. What goes wrong is raised as a `RequestError`.
    """

    def __init__(self, registry: Registry, glossaries: dict[str, Glossary], observer: Observer):
        self.models = Catalog(registry)
        self.glossaries = glossaries  # the configured ones, by name
        self._registry, self._observer = registry, observer
        self._admission = Admission()
        self._detector = ThreadPoolExecutor(1, "detection")

    @property
    def limits(self) -> Limits:
        return self._registry.config.server.limits

    async def translate(
        self, texts: Sequence[str], options: Options, account: Account | None = None
    ) -> list[Translation]:
        """One translation for each text, in order."""
        check_size(texts, options, self.limits)
        self.check(options)
        if options.detects_source:
            with self._admitted([_DETECTOR], texts, None):
                plans = await self._detected_plans(texts, options, texts)
        else:
            plan = planning.for_named_source(self._registry.router, options.source, options)
            if outputs := self._cached(plan, texts, options):
                if account:
                    account.spend_characters(sum(map(len, texts)))
                return [self._translation(output, plan) for output in outputs]
            plans = [plan] * len(texts)
        with self._admitted(_models_of(plans), texts, account):
            return await self._follow_plans(plans, texts, options)

    async def translate_units(
        self, texts: Sequence[str], options: Options, context: Sequence[str]
    ) -> list[Translation]:
        """As `translate`, for some units of a file. `context` shows the file's language.

        A file has limits of its own and sends little at a time, so a busy model delays its units
        and never refuses them.
        """
        self.check(options)
        if options.detects_source:
            plans = await self._detected_plans(texts, options, context)
        else:
            plan = planning.for_named_source(self._registry.router, options.source, options)
            plans = [plan] * len(texts)
        return await self._follow_plans(plans, texts, options)

    async def run(
        self,
        name: str,
        texts: Sequence[str],
        steps: Callable[[TaskFor], Steps[T]],
        account: Account | None = None,
    ) -> T:
        """Run a protocol's own pipeline over `texts`, under the same limits as `translate`."""
        check_size(texts, Options(), self.limits)
        with self._admitted([name], texts, account):
            async with self._deadline(), self._holding(name) as model:
                own = steps(lambda source, target: model.task(model.codec(source, target)))
                return await model.run(own, _cost(texts))

    async def detect(
        self, texts: Sequence[str], offered: Sequence[str], account: Account | None = None
    ) -> list[Guess]:
        """The languages of `offered`, by how likely it is that the texts are in each."""
        check_size(texts, Options(), self.limits)
        sample = detection.sample(texts)
        with self._admitted([_DETECTOR], [sample], account):
            async with self._deadline():
                return await self._on_detector(lambda: detection.rank(sample, offered))

    def check(self, options: Options) -> None:
        """Raise what is wrong with the options, apart from their languages."""
        check_options(options, self.limits)
        if isinstance(options.glossary, str):
            self._configured_glossary(options.glossary)
        if options.model is not None:
            self._require_usable(options.model)

    async def compiled(self, options: Options) -> Options:
        """The options with their glossary ready for use, which a file needs only once."""
        terms = options.glossary
        if terms is None or isinstance(terms, Glossary):
            return options
        if not terms:
            glossary = None
        elif isinstance(terms, str):
            glossary = self._configured_glossary(terms)
        elif len(terms) <= _INLINE_TERMS:
            glossary = Glossary(terms)
        else:
            glossary = await asyncio.to_thread(Glossary, terms)
        return replace(options, glossary=glossary)

    async def load(self, name: str) -> None:
        (await self._registry.acquire(name)).release()

    async def unload(self, name: str) -> None:
        await self._registry.unload(name)

    def count_warning(self, model: str | None, code: str) -> None:
        """For a warning that a protocol adds itself."""
        self._observer.warned(model, code)

    def _configured_glossary(self, name: str) -> Glossary:
        if name not in self.glossaries:
            known = ", ".join(self.glossaries) or "none"
            message = f"There is no glossary {quoted(name)}. Configured: {known}."
            raise BadRequest("unknown_glossary", message)
        return self.glossaries[name]

    def _require_usable(self, name: str) -> None:
        if not (model := self._registry.model(name)).usable:
            raise model.error()

    def _cached(
        self, plan: Plan, texts: Sequence[str], options: Options
    ) -> list[Translated] | None:
        if len(plan.hops) != 1:
            return None
        model = self._registry.model(plan.hops[0].model).loaded
        if not model or not model.text_cache:
            return None
        model.last_used = time.monotonic()
        return model.text_cache.look_up(_for_hop(options, plan.hops[0]), texts)

    @contextlib.contextmanager
    def _admitted(
        self, models: Collection[str], texts: Sequence[str], account: Account | None
    ) -> Iterator[None]:
        for name in models:
            if name != _DETECTOR:
                self._require_usable(name)
        cost = _cost(texts)
        self._admission.enter(models, cost, self.limits)
        try:
            if account and models:
                account.spend_characters(sum(map(len, texts)))
            yield
        finally:
            self._admission.leave(models, cost)

    @contextlib.asynccontextmanager
    async def _deadline(self) -> AsyncIterator[None]:
        seconds = self.limits.request_timeout
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise Unavailable(
                "deadline_passed",
                f"The translation took longer than request_timeout, {seconds:g} s. "
                "Send less text at once.",
            ) from None

    @contextlib.asynccontextmanager
    async def _holding(self, name: str) -> AsyncIterator[LoadedModel]:
        model = await self._registry.acquire(name)
        try:
            yield model
        finally:
            model.release()

    async def _on_detector(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._detector, work)

    async def _detected_plans(
        self, texts: Sequence[str], options: Options, context: Sequence[str]
    ) -> list[Plan]:
        router = self._registry.router
        offered = planning.candidates(router, options)

        def detect_from(first: int) -> Callable[[], list[Detected]]:
            some = texts[first : first + _DETECTED_AT_ONCE]
            return lambda: [detection.detect(text, offered) for text in some]

        shared, found = None, []
        async with self._deadline():
            if options.detect_together:
                shared = await self._on_detector(
                    lambda: detection.rank(detection.sample(context), offered)
                )
            for first in range(0, len(texts), _DETECTED_AT_ONCE):
                found += await self._on_detector(detect_from(first))
        return [planning.for_detected_source(router, own, shared, options) for own in found]

    async def _follow_plans(
        self, plans: list[Plan], texts: Sequence[str], options: Options
    ) -> list[Translation]:
        routes: dict[tuple[Hop, ...], list[int]] = {}
        for index, plan in enumerate(plans):
            routes.setdefault(plan.hops, []).append(index)
        outputs: dict[int, Translated] = {}
        async with self._deadline():
            options = await self.compiled(options)
            for hops, indices in routes.items():
                done = await self._follow(hops, [texts[index] for index in indices], options)
                outputs.update(zip(indices, done, strict=True))
        return [self._translation(outputs[index], plan) for index, plan in enumerate(plans)]

    async def _follow(
        self, hops: tuple[Hop, ...], texts: list[str], options: Options
    ) -> list[Translated]:
        if not hops:
            return [Translated(text) for text in texts]
        if len(hops) == 1:
            return await self._hop(hops[0], texts, options)
        halfway = await self._hop(hops[0], texts, replace(options, alternatives=0))
        if isinstance(options.glossary, Glossary):
            # The first model wrote the glossary's translations, so the second must keep them.
            kept = {term: term for term in options.glossary.terms.values()}
            options = replace(options, glossary=await asyncio.to_thread(Glossary, kept))
        outputs = await self._hop(hops[1], [each.text for each in halfway], options)
        return [
            replace(last, warnings=tuple(dict.fromkeys(first.warnings + last.warnings)))
            for first, last in zip(halfway, outputs, strict=True)
        ]

    async def _hop(self, hop: Hop, texts: list[str], options: Options) -> list[Translated]:
        async with self._holding(hop.model) as model:
            steps = _steps(model, texts, _for_hop(options, hop), self.limits)
            return await model.run(steps, _cost(texts))

    def _translation(self, output: Translated, plan: Plan) -> Translation:
        hops, warnings = plan.hops, plan.warnings + output.warnings
        model = hops[-1].model if hops else None
        for notice in warnings:
            self._observer.warned(model, notice.code)
        return Translation(
            output.text,
            plan.source,
            plan.target,
            model,
            warnings,
            output.alternatives,
            output.score,
            hops[0].target if len(hops) > 1 else None,
            plan.confidence,
        )


def _steps(
    model: LoadedModel, texts: list[str], options: Options, limits: Limits
) -> Steps[list[Translated]]:
    assert options.source and options.target
    task = model.task(
        model.codec(options.source, options.target),
        decoding=model.decoding._replace(beam_size=options.beam_size or model.decoding.beam_size),
        glossary=options.glossary,
        max_html_depth=limits.max_html_depth,
        **{name: getattr(options, name) for name in _TEXT_OPTIONS},
    )
    translate = raw.translate if options.raw else pipeline.translate
    outputs = yield from gather(translate(text, task) for text in texts)
    if model.text_cache:
        model.text_cache.keep(options, texts, outputs)
    return outputs


def _for_hop(options: Options, hop: Hop) -> Options:
    """With the model's own spelling of the languages, so that all spellings share the cache."""
    return replace(options, source=hop.source, target=hop.target, model=hop.model)


def _models_of(plans: list[Plan]) -> set[str]:
    return {hop.model for plan in plans for hop in plan.hops}


def _cost(texts: Sequence[str]) -> int:
    return sum(map(len, texts)) + _TEXT_COST * len(texts)
