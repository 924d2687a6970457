"""Texts along their plans: through no model, one, or two with a pivot language between them."""

import asyncio
import contextlib
import functools
import itertools
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import replace

from ct2serve.core import hops, pivot
from ct2serve.core.admission import cost_of
from ct2serve.core.checking import holding_checker, serial_now
from ct2serve.core.meter import UNWATCHED, Meter
from ct2serve.core.metrics import Observer
from ct2serve.core.models.served import ServedModel
from ct2serve.core.models.source import ModelSource
from ct2serve.core.options import Options, Piece, Translation
from ct2serve.core.planning import Plan
from ct2serve.core.routing import Hop
from ct2serve.core.stream_progress import StreamProgress
from ct2serve.text.memory import Memory
from ct2serve.text.memory.halfway import without_brackets
from ct2serve.text.notices import Cap, Notice, capped
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.review import rejudged
from ct2serve.text.sentence.meaning import UNCHECKED
from ct2serve.text.steps import gather
from ct2serve.text.unit import Result, Segment, Unit, unchanged

_MOST_LISTED = 20  # of a memory's languages, in a warning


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
        serial = serial_now(self._models.catalog) if _is_checked(options) else None
        own = _for_hop(_for_route(options, plan.hops), plan.hops[0], serial)
        outputs = model.text_cache.look_up(own, texts)
        if not outputs:
            return None
        model.touch()
        return [self.translation(each, plan, options) for each in _with_advice(outputs, own)]

    async def results(
        self, plans: list[Plan], units: Sequence[Unit], options: Options, meter: Meter = UNWATCHED
    ) -> list[Result]:
        routes: dict[tuple[Hop, ...], list[int]] = {}
        for index, plan in enumerate(plans):
            routes.setdefault(() if units[index].is_kept else plan.hops, []).append(index)
        results: dict[int, Result] = {}
        shares = [[units[index] for index in indices] for indices in routes.values()]
        meters = _for_routes(meter, zip(routes, shares, strict=True))
        for (route, indices), share, its_meter in zip(routes.items(), shares, meters, strict=True):
            own = _for_route(options, route)
            done = await self._follow(route, share, own, its_meter)
            results.update(zip(indices, _with_advice(done, own), strict=True))
        return [results[index] for index in range(len(plans))]

    async def stream(
        self,
        plans: list[Plan],
        units: Sequence[Unit],
        options: Options,
        put: Callable[[Piece], None],
    ) -> None:
        caps: dict[int, Cap] = {}  # for each text that has begun

        def put_empty(index: int, share: float) -> None:
            put(Piece(index, _translation(Result(""), plans[index], (), options), share))

        progress = StreamProgress([len(unit.text) for unit in units], put_empty)

        async def on_parts(first: int, parts: list[hops.PartialResult]) -> None:
            for part in parts:
                put_text(first, part)

        def put_text(first: int, part: hops.PartialResult) -> None:
            index = first + part.index
            plan = plans[index]
            advice = () if index in caps else _advice(_for_route(options, plan.hops))
            plan = plan._replace(warnings=() if index in caps else plan.warnings + advice)
            cap, warnings = caps.setdefault(index, Cap()), self.warnings(part.result, plan)
            listed = [notice for notice in warnings if cap.admits(notice.code)]
            listed += cap.summaries("text") if part.is_last else ()
            translation = _translation(part.result, plan, tuple(listed), options)
            put(Piece(index, translation, progress.of_piece(part.is_last)))

        grouped = itertools.groupby(zip(plans, units, strict=True), lambda each: each[0].hops)
        runs = [(route, [unit for _, unit in run]) for route, run in grouped]
        first = 0
        for (route, own), meter in zip(runs, _for_routes(progress.meter, runs), strict=True):
            on_own_parts = functools.partial(on_parts, first)
            await self._follow(route, own, _for_route(options, route), meter, on_own_parts)
            first += len(own)

    def translation(self, result: Result, plan: Plan, options: Options) -> Translation:
        return _translation(result, plan, capped(self.warnings(result, plan)), options)

    def warnings(self, result: Result, plan: Plan) -> tuple[Notice, ...]:
        """Those of the plan and then those of each segment. This counts them in the metrics."""
        warnings = plan.warnings + result.warnings
        if warnings and any(notice.code == UNCHECKED.code for notice in warnings):  # once is enough
            warnings = (UNCHECKED, *(each for each in warnings if each.code != UNCHECKED.code))
        for notice in warnings:
            self._observer.warned(plan.model, notice.code)
        return warnings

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
        units: list[Unit],
        options: Options,
        meter: Meter,
        on_parts: hops.OnParts | None = None,
    ) -> list[Result]:
        """With `on_parts`, that is given the results, and what is returned must not be used."""
        if len(route) == 1:
            return await self._hop(route[0], units, options, meter, on_parts)
        if route:
            return await self._through_pivot(route, units, options, meter, on_parts)
        results = [*map(unchanged, units)]
        if on_parts:
            numbered = enumerate(results)
            await on_parts(
                [hops.PartialResult(at, each, len(each.text), True) for at, each in numbered]
            )
        return results

    async def _through_pivot(
        self,
        route: tuple[Hop, ...],
        units: list[Unit],
        options: Options,
        meter: Meter,
        on_parts: hops.OnParts | None,
    ) -> list[Result]:
        """One model at a time, since `max_loaded_models` may leave no room for both."""
        if self._models.catalog.checker:  # it judges the segments
            options = replace(options, segments=True)
        first = replace(options, alternatives=0, final_target=route[1].target)
        first_meter, second_meter = meter.divided([1, 1])
        halfway = await self._hop(route[0], units, first, first_meter)

        def finished(result: Result) -> Result:
            return without_brackets(result) if first.memory else result

        def chained(unit: Unit, one: Result, other: Result) -> Result:
            return finished(pivot.chained(unit, one, other))

        def chained_parts(parts: list[hops.PartialResult]) -> list[hops.PartialResult]:
            added = (
                (part, chains[part.index].add(part.result, part.end, part.is_last))
                for part in parts
            )
            return [replace(part, result=finished(result)) for part, result in added if result]

        async def on_second(parts: list[hops.PartialResult]) -> None:
            assert on_parts
            parts = await asyncio.to_thread(chained_parts, parts)
            judged = await self._judged_end_to_end([part.result for part in parts], route, first)
            await on_parts([replace(p, result=each) for p, each in zip(parts, judged, strict=True)])

        if options.memory:  # the first hop wrote its translations, in the final language
            options = replace(options, memory=None, memory_languages=None, follows_memory=True)
        if isinstance(glossary := options.glossary, Glossary):
            # The first model wrote the glossary's translations, so the second must keep them.
            options = replace(options, glossary=await asyncio.to_thread(glossary.keeping))
        if any(unit.format != "text" for unit in units):  # its tags still name the first language
            options = replace(options, first_source=route[0].source)
        between = [
            unit._replace(content=each.content) for unit, each in zip(units, halfway, strict=True)
        ]
        if on_parts:
            chains = await asyncio.to_thread(lambda: list(map(pivot.Chain, units, halfway)))
            return await self._hop(route[1], between, options, second_meter, on_second)
        results = await self._hop(route[1], between, options, second_meter)
        results = await asyncio.to_thread(lambda: list(map(chained, units, halfway, results)))
        return await self._judged_end_to_end(results, route, first)

    async def _judged_end_to_end(
        self, results: list[Result], route: tuple[Hop, ...], options: Options
    ) -> list[Result]:
        """Two small changes may add up to a large one, so every segment is judged."""
        async with holding_checker(self._models) as checking:
            checker = checking.for_pair(route[0].source, route[-1].target)
            if not checker or not checking.model:
                return results
            glossary = options.glossary if isinstance(options.glossary, Glossary) else None
            steps = gather(rejudged(result, checker, glossary) for result in results)
            size = cost_of([each.text for each in results]) + (
                glossary.characters if glossary else 0
            )
            return await checking.model.run(steps, size, checking.model)

    async def _hop(
        self,
        hop: Hop,
        units: list[Unit],
        options: Options,
        meter: Meter,
        on_parts: hops.OnParts | None = None,
    ) -> list[Result]:
        held = holding_checker(self._models, _is_checked(options))
        async with held as checking, self.holding(hop.model) as model:
            limits = self._models.catalog.config.server.limits
            options = _for_hop(options, hop, checking.serial)
            return await hops.through_model(
                model, units, options, limits, checking, meter, on_parts
            )


def _translation(
    result: Result, plan: Plan, warnings: tuple[Notice, ...], options: Options
) -> Translation:
    return Translation(
        result.text,
        plan.source,
        plan.target,
        plan.model,
        warnings,
        result.alternatives,
        result.score,
        plan.hops[0].target if len(plan.hops) > 1 else None,
        plan.confidence,
        result.segments if options.segments else (),
        result.quality if options.quality else None,
    )


def _for_routes(meter: Meter, routes: Iterable[tuple[tuple[Hop, ...], list[Unit]]]) -> list[Meter]:
    """A meter for each route with its units."""
    if not meter.is_watched:
        return [meter for _ in routes]
    return meter.divided([len(route) * hops.work_of(units) for route, units in routes])


def _for_route(options: Options, route: tuple[Hop, ...]) -> Options:
    """A memory is asked for the request's own languages, which may say more than a model's do."""
    if options.memory is None or not route:
        return options
    source = None if options.detects_source else options.source
    languages = source or route[0].source, options.target or route[-1].target
    return replace(options, memory_languages=languages)


def _advice(options: Options) -> tuple[Notice, ...]:
    """A warning if the memory has nothing for these languages, which is most likely a mistake."""
    memory, languages = options.memory, options.memory_languages
    if not isinstance(memory, Memory) or not languages or memory.serves(*languages):
        return ()
    message = (
        f"The memory has no entry from {languages[0]} to {languages[1]}, so it was not used. "
        f"Its languages are: {', '.join(memory.languages[:_MOST_LISTED]) or 'none'}"
        f"{', …' if len(memory.languages) > _MOST_LISTED else '.'}"
    )
    return (Notice("memory_unused", message),)


def _with_advice(results: list[Result], options: Options) -> list[Result]:
    """It goes on each text's first segment."""

    def advised(result: Result) -> Result:
        first, *rest = result.segments or [Segment(0, 0, "", "")]
        return result._replace(segments=(replace(first, warnings=advice + first.warnings), *rest))

    advice = _advice(options)
    return [advised(each) if each.text.strip() else each for each in results] if advice else results


def _is_checked(options: Options) -> bool:
    return options.quality or not options.raw


def _for_hop(options: Options, hop: Hop, checked_by: int | None) -> Options:
    """With the model's own spelling of the languages, so that all spellings share the cache."""
    return replace(
        options, source=hop.source, target=hop.target, model=hop.model, checked_by=checked_by
    )
