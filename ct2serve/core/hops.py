"""Texts through one loaded model, a window at a time.

Work on a window is short, so it stops soon after its request is cancelled, texts take turns on the
pipeline's threads, and memory follows the window and not the text.
"""

from __future__ import annotations  # or those of inner functions are built at every call

import asyncio
import dataclasses
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ct2serve.core.admission import cost_of
from ct2serve.core.config.schema import Limits
from ct2serve.core.models.served import ServedModel
from ct2serve.core.options import Options
from ct2serve.text import pipeline, raw
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.scripts import joiner
from ct2serve.text.split.windows import Window, windows
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task, TextOptions, Translated

# In characters. A window of 64,000 holds enough sentences for batches of like length. A stream
# starts with one sentence, so that its first piece comes at once.
_WHOLE_SIZES = (64_000,)
_STREAM_SIZES = (1, 1500, 6000, 12_000)
_AT_ONCE = 3  # windows; those behind the first keep the model busy while it ends
_TEXT_OPTIONS = [field.name for field in dataclasses.fields(TextOptions)]


@dataclasses.dataclass(frozen=True, slots=True)
class Part:
    """The next part of one text's translation."""

    index: int
    output: Translated
    progress: float  # the share of that text that is done with this part


OnPart = Callable[[Part], None]


class _Slice(NamedTuple):
    of_text: int  # its index
    window: Window
    progress: float


async def translate(
    model: ServedModel,
    texts: Sequence[str],
    options: Options,
    limits: Limits,
    on_part: OnPart | None = None,
) -> list[Translated]:
    """`options` name the languages as the model spells them, and hold a compiled glossary."""
    task = _task(model, options, limits)
    sizes = _STREAM_SIZES if on_part else _WHOLE_SIZES
    if not on_part and sum(map(len, texts)) <= sizes[0]:
        return await _run(model, texts, task, options)
    groups = await asyncio.to_thread(lambda: list(_groups(texts, sizes, task, options)))
    parts: list[list[Translated]] = [[] for _ in texts]
    running: deque[asyncio.Task[list[Translated]]] = deque()
    waiting = iter(groups)
    try:
        for group in groups:
            for following in itertools.islice(waiting, _AT_ONCE - len(running)):
                sources = [each.window.text for each in following]
                running.append(asyncio.create_task(_run(model, sources, task, options)))
            for (index, window, progress), output in zip(group, await running[0], strict=True):
                parts[index].append(_in_place(output, window, task))
                if on_part:
                    on_part(Part(index, parts[index][-1], progress))
            running.popleft()
    finally:
        for unfinished in running:
            unfinished.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    return list(map(_joined, parts))


def _task(model: ServedModel, options: Options, limits: Limits) -> Task:
    assert options.source and options.target
    setup = model.setup
    decoding = setup.decoding._replace(
        beam_size=options.beam_size or setup.decoding.beam_size,
        shortlist=(options.source, options.target) in setup.shortlisted and not options.raw,
    )
    return model.task(
        model.codec(options.source, options.target),
        decoding=decoding,
        glossary=options.glossary,
        max_html_depth=limits.max_html_depth,
        **{name: getattr(options, name) for name in _TEXT_OPTIONS},
    )


async def _run(
    model: ServedModel, texts: Sequence[str], task: Task, options: Options
) -> list[Translated]:
    def steps() -> Steps[list[Translated]]:
        one = raw.translate if options.raw else pipeline.translate
        outputs = yield from gather(one(text, task) for text in texts)
        if model.text_cache:
            model.text_cache.keep(options, texts, outputs)
        return outputs

    # A glossary counts too, so that a large one is never matched on the event loop.
    terms = options.glossary.characters if isinstance(options.glossary, Glossary) else 0
    return await model.run(steps(), cost_of(texts) + terms)


def _groups(
    texts: Sequence[str], sizes: Sequence[int], task: Task, options: Options
) -> Iterator[list[_Slice]]:
    """Long texts are cut, and short ones put together, to make groups of about `sizes`."""
    group: list[_Slice] = []
    count = filled = 0

    def room() -> int:
        return sizes[min(count, len(sizes) - 1)] - filled

    # Markup must be read whole, and alternatives are scored for a whole text.
    divisible = options.format == "text" and not options.raw and not options.alternatives
    for index, text in enumerate(texts):
        done = 0
        cut: Iterable[Window] = [Window(text, None, 0)]
        if divisible and len(text) > room():
            cut = windows(text, (room() for _ in itertools.count()), task)
        for window in cut:
            done += len(window.text) + len(window.space or "")
            group.append(_Slice(index, window, done / len(text) if text else 1.0))
            filled += len(window.text)
            if room() <= 0:
                yield group
                group, count, filled = [], count + 1, 0
    if group:
        yield group


def _in_place(output: Translated, window: Window, task: Task) -> Translated:
    """With the space that follows the window, and with its lines counted in the whole text."""
    space = window.space
    if space is not None and output.text != window.text:
        space = joiner(space, task.codec.source, task.codec.target)
    warnings = output.warnings
    if window.line:
        warnings = tuple(replace(each, line=(each.line or 1) + window.line) for each in warnings)
    return replace(output, text=output.text + (space or ""), warnings=warnings)


def _joined(parts: list[Translated]) -> Translated:
    if len(parts) == 1:
        return parts[0]
    warnings = dict.fromkeys(notice for part in parts for notice in part.warnings)
    return Translated("".join(part.text for part in parts), tuple(warnings))
