"""A passage as its segments, which are translated, and the gaps between them, which are copied."""

import bisect
import dataclasses
import re

from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.characters import TAG, excerpt
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.passage import Passage
from ct2serve.text.protect import escapes, shortcuts, spans
from ct2serve.text.scripts import joiner
from ct2serve.text.sentence.tries import Tries
from ct2serve.text.split import layout, wrapping
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task
from ct2serve.text.unit import Segment

# In ICU and Java messages, the apostrophe of `d'{name}` would turn the placeholder into text.
_BEFORE_A_BRACE = re.compile(r"(?<=[^\W\d])'(?=\{)")


def translate_passage(passage: Passage, task: Task) -> Steps[Draft]:
    passage, ranges = _segmented(_prepared(passage, task), task)
    drafts = yield from gather(_translate_range(passage, *each, task) for each in ranges)
    segments = [
        draft.segment(*passage.locate(start, end), task.is_scored)
        for (start, end), draft in zip(ranges, drafts, strict=True)
    ]
    for at in spans.kept_words(passage):
        _warn_of_kept_words(passage, at, ranges, segments)

    def join(outputs: list[str]) -> str:
        parts, done, changed = [], 0, False
        for (start, end), output in zip(ranges, outputs, strict=True):
            before, changed = changed, output != passage.written(start, end)
            if done and (before or changed):
                parts += [_gap(passage, done, start, task), output]
            else:
                parts += [passage.written(done, start), output]
            done = end
        return "".join(parts) + passage.written(done)

    whole = combine(drafts, join) if ranges else fixed(passage.written())
    return Draft(whole.versions, segments=tuple(segments))


def _prepared(passage: Passage, task: Task) -> Passage:
    """The passage as the model should read it, with whole words and with its spans protected."""
    if passage.is_plain and task.join_lines:
        passage = wrapping.join_lines(passage, task.codec.source)
    if task.codec.pretokenized:  # then `@@` and `&apos;` are meant for the model
        return spans.protect(passage, task.glossary, patterns=False)
    passage = escapes.without_soft_hyphens(passage)
    if passage.is_plain:
        passage = shortcuts.read(escapes.unescaped(passage), alphabet_of(task.codec).pieces)
    return spans.protect(passage, task.glossary)


def _segmented(passage: Passage, task: Task) -> tuple[Passage, list[tuple[int, int]]]:
    split = task.split_sentences and not task.codec.pretokenized
    language = task.codec.source if split else None
    ranges = list(layout.segments(passage, language))
    mended = spans.protect_cut_terms(passage, task.glossary, ranges) if task.glossary else passage
    return mended, ranges if mended is passage else list(layout.segments(mended, language))


def _translate_range(passage: Passage, start: int, end: int, task: Task) -> Steps[Draft]:
    """Translate one segment, and put back its shortcut mark and the line ends of quoted mail."""
    written, reading = passage.written(start, end), passage.reading[start:end]
    if written != reading and spans.counts_things(passage, start, end):
        task = dataclasses.replace(task, numeric_masks=True)
    if written == reading or not passage.is_plain:
        return (yield from Tries(reading).segment(passage, start, end, task))
    shortcut = shortcuts.find(passage, start, end)
    line_ends = wrapping.quoted_line_ends(passage, start, end) if task.join_lines else []
    draft = yield from Tries(reading).segment(passage, start, end, task, is_label=bool(shortcut))

    def finish(output: str) -> str:
        if output == written:
            return output
        if "'{" not in written:
            output = _BEFORE_A_BRACE.sub("’", output)
        if shortcut:
            output = shortcuts.put_back(shortcut, output)
        return wrapping.wrap(output, line_ends) if line_ends else output

    return draft.rewrite(finish)


def _warn_of_kept_words(
    passage: Passage, at: int, ranges: list[tuple[int, int]], segments: list[Segment]
) -> None:
    """The span at this offset holds words. If no segment holds the span, it becomes one."""
    message = f"{excerpt(passage.cells[at])} looks like code, so its words were not translated."
    kept = passage.kept(at, at + 1, message)
    index = bisect.bisect_right(ranges, at, key=lambda each: each[0]) - 1
    if index < 0 or ranges[index][1] <= at:
        segments.append(kept)
    else:
        warnings = segments[index].warnings + kept.warnings
        segments[index] = dataclasses.replace(segments[index], warnings=warnings)


def _gap(passage: Passage, start: int, end: int, task: Task) -> str:
    """What stands between two translations. Only the space between sentences may change."""
    reading = passage.reading[start:end]
    space = reading.replace(TAG, "")
    if space not in ("", " ") or joiner(space, task.codec.source, task.codec.target) == space:
        return passage.written(start, end)
    if space:
        at = start + reading.index(" ")
        return passage.written(start, at) + passage.written(at + 1, end)
    at = next((at for at in range(start, end) if passage.partners.get(at, -1) >= at), end)
    return passage.written(start, at) + " " + passage.written(at, end)
