"""Texts along their plans: through no model, one, or two with a pivot language between them."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

from ct2serve.core import hops
from ct2serve.core.metrics import Observer
from ct2serve.core.models.served import ServedModel
from ct2serve.core.models.source import ModelSource
from ct2serve.core.options import Options, Piece, Translation
from ct2serve.core.planning import Plan
from ct2serve.core.routing import Hop
from ct2serve.text.notices import Notice
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.task import Translated


class PlanRunner:
    """Does the work of a request that the service has checked. Each text has one plan.

    To translate or stream, the options must hold their glossary compiled.
    """

    def __init__(self, models: ModelSource, observer: Observer) -> None:
        self._models, self._observer = models, observer

    def cached(
        self, plans: list[Plan], texts: Sequence[str], options: Options
    ) -> list[Translation] | None:
        """The translations, if the cache has them all. The texts must share one plan."""
        if not plans or len((plan := plans[0]).hops) != 1:
            return None
        model = self._models.loaded(plan.hops[0].model)
        if not model or not model.text_cache:
            return None
        outputs = model.text_cache.look_up(_for_hop(options, plan.hops[0]), texts)
        if not outputs:
            return None
        model.touch()
        return [self._translation(output, plan) for output in outputs]

    async def translate(
        self, plans: list[Plan], texts: Sequence[str], options: Options
    ) -> list[Translation]:
        routes: dict[tuple[Hop, ...], list[int]] = {}
        for index, plan in enumerate(plans):
            routes.setdefault(plan.hops, []).append(index)
        outputs: dict[int, Translated] = {}
        for route, indices in routes.items():
            done = await self._follow(route, [texts[index] for index in indices], options)
            outputs.update(zip(indices, done, strict=True))
        return [self._translation(outputs[index], plan) for index, plan in enumerate(plans)]

    async def stream(
        self,
        plans: list[Plan],
        texts: Sequence[str],
        options: Options,
        put: Callable[[Piece], None],
    ) -> None:
        begun: set[int] = set()

        def on_part(first: int, part: hops.Part) -> None:
            index = first + part.index
            plan = plans[index]._replace(warnings=()) if index in begun else plans[index]
            begun.add(index)
            put(Piece(index, self._translation(part.output, plan), part.progress))

        for route, run in itertools.groupby(range(len(texts)), lambda index: plans[index].hops):
            indices = list(run)
            own = [texts[index] for index in indices]
            await self._follow(route, own, options, functools.partial(on_part, indices[0]))

    @contextlib.asynccontextmanager
    async def holding(self, name: str) -> AsyncIterator[ServedModel]:
        model = await self._models.acquire(name)
        try:
            yield model
        finally:
            model.release()

    async def _follow(
        self,
        route: tuple[Hop, ...],
        texts: list[str],
        options: Options,
        on_part: hops.OnPart | None = None,
    ) -> list[Translated]:
        if len(route) == 1:
            return await self._hop(route[0], texts, options, on_part)
        if not route:
            outputs = [Translated(text) for text in texts]
            for index, output in enumerate(outputs):
                if on_part:
                    on_part(hops.Part(index, output, 1.0))
            return outputs
        # One model at a time, since `max_loaded_models` may leave no room for both.
        halfway = await self._hop(route[0], texts, replace(options, alternatives=0))
        untold = dict(enumerate(each.warnings for each in halfway))

        def on_second(part: hops.Part) -> None:
            if on_part:
                on_part(replace(part, output=_after(untold.pop(part.index, ()), part.output)))

        if isinstance(glossary := options.glossary, Glossary):
            # The first model wrote the glossary's translations, so the second must keep them.
            options = replace(options, glossary=await asyncio.to_thread(glossary.keeping))
        texts = [each.text for each in halfway]
        outputs = await self._hop(route[1], texts, options, on_second if on_part else None)
        return [_after(first.warnings, last) for first, last in zip(halfway, outputs, strict=True)]

    async def _hop(
        self, hop: Hop, texts: list[str], options: Options, on_part: hops.OnPart | None = None
    ) -> list[Translated]:
        async with self.holding(hop.model) as model:
            limits = self._models.catalog.config.server.limits
            return await hops.translate(model, texts, _for_hop(options, hop), limits, on_part)

    def _translation(self, output: Translated, plan: Plan) -> Translation:
        route, warnings = plan.hops, plan.warnings + output.warnings
        model = route[-1].model if route else None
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
            route[0].target if len(route) > 1 else None,
            plan.confidence,
        )


def _after(warnings: tuple[Notice, ...], output: Translated) -> Translated:
    """The second model's output, with the first one's warnings."""
    return replace(output, warnings=tuple(dict.fromkeys(warnings + output.warnings)))


def _for_hop(options: Options, hop: Hop) -> Options:
    """With the model's own spelling of the languages, so that all spellings share the cache."""
    return replace(options, source=hop.source, target=hop.target, model=hop.model)
