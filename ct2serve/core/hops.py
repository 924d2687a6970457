"""Units through one loaded model, a window at a time.

Work on a window is short, so it stops soon after its request is cancelled, texts take turns on the
pipeline's threads, and memory follows the window and not the text.
"""

from __future__ import annotations  # or those of inner functions are built at every call

import asyncio
import dataclasses
import itertools
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ct2serve.core.admission import cost_of
from ct2serve.core.checking import Checking
from ct2serve.core.config.schema import Limits
from ct2serve.core.meter import UNWATCHED, Meter
from ct2serve.core.models.served import ServedModel
from ct2serve.core.options import Options
from ct2serve.core.pivot import joined
from ct2serve.text import pipeline, raw
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.scripts import joiner
from ct2serve.text.split.windows import Window, windows
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task, TextOptions
from ct2serve.text.unit import Result, Segment, Unit, size_of_codes

# In characters. A window of 64,000 holds enough sentences for batches of like length. A stream
# starts with one sentence, so that its first piece comes at once. Its next windows each about fill
# a batch on the CPU. They grow slowly, since those that run together also end together.
_WHOLE_SIZES = (64_000,)
_STREAM_SIZES = (1, 1500, 2000, 2000, 3000, 3000, 4000, 4000, 6000, 6000, 12_000)
_AT_ONCE = 3  # windows; those behind the first keep the model busy while it ends
_WORK_OF_A_UNIT = 20  # characters; a single word costs a model about as much as this
_TEXT_OPTIONS = [field.name for field in dataclasses.fields(TextOptions)]


@dataclasses.dataclass(frozen=True, slots=True)
class PartialResult:
    """The next part of one unit's translation."""

    index: int
    result: Result
    end: int  # of what has been translated with this part, in the unit's text
    is_last: bool


OnParts = Callable[[list[PartialResult]], Awaitable[None]]  # takes those of one window


class _Slice(NamedTuple):
    of_unit: int  # its index
    unit: Unit  # or one window of it
    window: Window


async def through_model(
    model: ServedModel,
    units: Sequence[Unit],
    options: Options,
    limits: Limits,
    checking: Checking,
    meter: Meter = UNWATCHED,
    on_parts: OnParts | None = None,
) -> list[Result]:
    """`options` name the languages as the model spells them, and hold a compiled glossary and a
    memory, not their names."""
    task = _task(model, options, limits, checking)
    sizes = _STREAM_SIZES if on_parts else _WHOLE_SIZES
    if not on_parts and sum(len(unit.text) for unit in units) <= sizes[0]:
        results = await _run(model, units, task, options, checking, meter)
        meter.finish()
        return results
    groups = await asyncio.to_thread(lambda: list(_groups(units, sizes, task, options)))
    meters = meter.divided([work_of(each.unit for each in group) for group in groups])
    parts: list[list[Result]] = [[] for _ in units]
    running: deque[asyncio.Task[list[Result]]] = deque()
    waiting = zip(groups, meters, strict=True)
    try:
        for group, own_meter in zip(groups, meters, strict=True):
            for following, its_meter in itertools.islice(waiting, _AT_ONCE - len(running)):
                sources = [each.unit for each in following]
                work = _run(model, sources, task, options, checking, its_meter)
                running.append(asyncio.create_task(work))
            outputs = await running[0]
            own_meter.finish()
            done = []
            for (index, _, window), output in zip(group, outputs, strict=True):
                parts[index].append(result := _in_place(output, window, task))
                end = window.start + len(window.text) + len(window.space or "")
                done.append(PartialResult(index, result, end, end == len(units[index].text)))
            if on_parts:
                await on_parts(done)
            running.popleft()
    finally:
        for unfinished in running:
            unfinished.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    return list(map(joined, parts))


def work_of(units: Iterable[Unit]) -> int:
    """About how much work some units are for a model, beside other units."""
    return sum(1 if unit.is_kept else len(unit.text) + _WORK_OF_A_UNIT for unit in units)


def task_for(
    model: ServedModel, source: str, target: str, checking: Checking, **options: Any
) -> Task:
    codec = model.codec(source, target)
    # A checker cannot read text that is cut into a model's subwords.
    checker = None if codec.pretokenized else checking.for_pair(source, target)
    return model.task(codec, checker=checker, checker_is_down=checking.is_down, **options)


def _task(model: ServedModel, options: Options, limits: Limits, checking: Checking) -> Task:
    assert options.source and options.target
    setup = model.setup
    decoding = setup.decoding._replace(
        beam_size=options.beam_size or setup.decoding.beam_size,
        shortlist=(options.source, options.target) in setup.shortlisted and not options.raw,
    )
    return task_for(
        model,
        options.source,
        options.target,
        checking,
        decoding=decoding,
        glossary=options.glossary,
        memory=options.memory,
        max_html_depth=limits.max_html_depth,
        **{name: getattr(options, name) for name in _TEXT_OPTIONS},
    )


async def _run(
    model: ServedModel,
    units: Sequence[Unit],
    task: Task,
    options: Options,
    checking: Checking,
    meter: Meter,
) -> list[Result]:
    def steps() -> Steps[list[Result]]:
        one = raw.translate_raw if options.raw else pipeline.translate_unit
        outputs = yield from gather((one(unit, task) for unit in units), len(units))
        if model.text_cache:
            model.text_cache.keep(options, units, outputs)
        return outputs

    # A glossary counts too, so that a large one is never matched on the event loop.
    terms = options.glossary.characters if isinstance(options.glossary, Glossary) else 0
    codes = sum(size_of_codes(unit.content) for unit in units)
    size = cost_of([unit.text for unit in units]) + codes + terms
    return await model.run(steps(), size, checking.model, meter)


def _groups(
    units: Sequence[Unit], sizes: Sequence[int], task: Task, options: Options
) -> Iterator[list[_Slice]]:
    """Long texts are cut, and short ones put together, to make groups of about `sizes`."""
    group: list[_Slice] = []
    count = filled = 0

    def room() -> int:
        return sizes[min(count, len(sizes) - 1)] - filled

    for index, unit in enumerate(units):
        text = unit.text
        cut: Iterable[tuple[Unit, Window]] = [(unit, Window(text, None))]
        # Markup, codes and counts are read whole, and alternatives are scored for a whole text.
        is_plain = unit.format == "text" and isinstance(unit.content, str) and not unit.counted
        is_cut = is_plain and not options.raw and not options.alternatives and len(text) > room()
        if is_cut and not (task.memory and pipeline.from_memory(unit, task)):
            found = windows(text, (room() for _ in itertools.count()), task)
            cut = ((Unit(window.text), window) for window in found)
        for part, window in cut:
            group.append(_Slice(index, part, window))
            filled += len(window.text)
            if room() <= 0:
                yield group
                group, count, filled = [], count + 1, 0
    if group:
        yield group


def _in_place(result: Result, window: Window, task: Task) -> Result:
    """With the space that follows the window, and with its places counted in the whole text.

    A long text may have a great many segments, so those that nobody will look at are dropped.
    """
    keeps_all = task.segments or task.quality
    wanted = (each for each in result.segments if keeps_all or each.warnings)
    result = result._replace(segments=tuple(_moved(each, window) for each in wanted))
    if (space := window.space) is None:
        return result
    if result.content != window.text:
        space = joiner(space, task.codec.source, task.codec.target)
    return result._replace(content=result.text + space)


def _moved(segment: Segment, window: Window) -> Segment:
    warnings = segment.warnings
    if window.line:
        warnings = tuple(replace(each, line=(each.line or 1) + window.line) for each in warnings)
    start, end = segment.start + window.start, segment.end + window.start
    return replace(segment, start=start, end=end, warnings=warnings)
