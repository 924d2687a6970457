"""A passage as its segments, which are translated, and the gaps between them, which are copied."""

import bisect
import dataclasses
from collections.abc import Iterable, Iterator

from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.characters import BREAK, TAG, excerpt
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.memory import halfway, recall
from ct2serve.text.passage import Passage, Span
from ct2serve.text.prose.shapes import is_prose
from ct2serve.text.protect import escapes, shortcuts, spans
from ct2serve.text.ranges import Edit, Range, edited, index_of, overlaps
from ct2serve.text.scripts import joiner
from ct2serve.text.sentence import apostrophes, examples
from ct2serve.text.sentence.tries import Tries
from ct2serve.text.split import layout, wrapping
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task
from ct2serve.text.unit import Segment


def translate_passage(passage: Passage, task: Task) -> Steps[Draft]:
    if not _is_wanted(passage, 0, len(passage.reading), task):
        return fixed(passage.written())
    passage, recalled = _with_memory(_readable(passage, task), task)
    passage, ranges = _segmented(_protected(passage, task), task)
    counts = examples.count_offsets(passage, task.counted) if task.counted else None
    steps = (_translate_range(passage, *each, task, counts) for each in ranges)
    drafts = yield from gather(steps, len(ranges))
    segments = [
        draft.segment(*passage.locate(start, end), task.is_scored)
        for (start, end), draft in zip(ranges, drafts, strict=True)
    ]
    if recalled:
        ranges, drafts, segments = _merged(
            passage, recalled, zip(ranges, drafts, segments, strict=True)
        )
    for at in spans.kept_words(passage):
        if _is_wanted(passage, at, at + 1, task):
            _warn_of_kept_words(passage, at, ranges, segments)

    def edits(outputs: list[str]) -> Iterator[Edit]:
        done, was_changed = 0, False
        for (start, end), output in zip(ranges, outputs, strict=True):
            is_changed = output != passage.written(start, end)
            if done and (was_changed or is_changed):
                yield from _respaced(passage, done, start, task)
            yield start, end, output
            done, was_changed = end, is_changed

    whole = combine(drafts, lambda outputs: edited(passage.cells, edits(outputs)))
    return Draft(whole.versions, segments=tuple(segments))


def _readable(passage: Passage, task: Task) -> Passage:
    """The passage with whole sentences and whole words."""
    if passage.is_plain and task.join_lines:
        passage = passage.replace(wrapping.soft_line_ends(passage, task.codec.source))
    if task.codec.pretokenized:  # then `@@` and `&apos;` are meant for the model
        return passage
    passage = escapes.without_soft_hyphens(passage)
    return escapes.unescaped(passage) if passage.is_plain else passage


def _protected(passage: Passage, task: Task) -> Passage:
    """The passage as the model should read it, with no shortcut marks and its spans protected."""
    if passage.is_plain and not task.codec.pretokenized:
        passage = shortcuts.read(passage, alphabet_of(task.codec).pieces)
    return spans.protect(passage, task.glossary, patterns=not task.codec.pretokenized)


def _with_memory(passage: Passage, task: Task) -> tuple[Passage, list[Segment]]:
    """The segments that a memory translates, and the passage with a break in the place of each."""
    if task.follows_memory:
        found = list(halfway.matches(passage))
    elif task.memory:
        own = dataclasses.replace(task, glossary=None)  # a memory outranks it
        ranges = recall.in_passage(passage, *_segmented(_protected(passage, own), own))
        found = recall.matches(passage, ranges, task)
    else:
        return passage, []
    segments = [Segment(*passage.locate(*each[:2]), each[2], origin="memory") for each in found]
    return passage.replace(Span(start, end, BREAK) for start, end, _ in found), segments


def _merged(
    passage: Passage, recalled: list[Segment], translated: Iterable[tuple[Range, Draft, Segment]]
) -> tuple[list[Range], list[Draft], list[Segment]]:
    """The memory's segments among the model's, in order, each with its range and its draft."""
    rows = list(translated)
    for segment in recalled:
        at = passage.reading.index(BREAK, bisect.bisect_left(passage.starts, segment.start))
        rows.append(((at, at + 1), fixed(segment.text), segment))
    rows.sort(key=lambda row: row[0])
    return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def _segmented(passage: Passage, task: Task) -> tuple[Passage, list[Range]]:
    split = task.split_sentences and not task.codec.pretokenized
    language = task.codec.source if split else None
    ranges = list(layout.segments(passage, language))
    mended = spans.protect_cut_terms(passage, task.glossary, ranges) if task.glossary else passage
    ranges = ranges if mended is passage else list(layout.segments(mended, language))
    return mended, [each for each in ranges if _is_wanted(mended, *each, task)]


def _is_wanted(passage: Passage, start: int, end: int, task: Task) -> bool:
    return task.wanted is None or overlaps(task.wanted, passage.starts[start], passage.starts[end])


def _translate_range(
    passage: Passage, start: int, end: int, task: Task, counts: set[int] | None
) -> Steps[Draft]:
    """Translate one segment, and put back its shortcut mark and the line ends of quoted mail.

    `counts` are the offsets at which a plural form shows its count.
    """
    written, reading = passage.written(start, end), passage.reading[start:end]
    if not is_prose(reading) and not (task.glossary and any(task.glossary.find(reading))):
        return fixed(written)
    if written != reading and spans.counts_things(passage, start, end):
        task = dataclasses.replace(task, numeric_masks=True)
    tries = Tries(reading, examples.places(passage, start, end, counts) if counts else None)
    following = passage.written(end, end + 1)
    if (written == reading and not following.strip()) or not passage.is_plain:
        return (yield from tries.segment(passage, start, end, task))
    shortcut = shortcuts.find(passage, start, end)
    line_ends = wrapping.quoted_line_ends(passage, start, end) if task.join_lines else []
    draft = yield from tries.segment(passage, start, end, task, is_label=bool(shortcut))

    def finish(output: str) -> str:
        if output == written:
            return output
        output = apostrophes.without_new_quotes(written, output, following)
        if shortcut:
            output = shortcuts.put_back(shortcut, output)
        return wrapping.wrap(output, line_ends) if line_ends else output

    return draft.rewrite(finish)


def _warn_of_kept_words(
    passage: Passage, at: int, ranges: list[Range], segments: list[Segment]
) -> None:
    """The span at this offset holds words. If no segment holds the span, it becomes one."""
    message = f"{excerpt(passage.cells[at])} looks like code, so its words were not translated."
    kept = passage.kept(at, at + 1, message)
    if (index := index_of(ranges, at, at + 1)) is None:
        segments.append(kept)
    else:
        warnings = segments[index].warnings + kept.warnings
        segments[index] = dataclasses.replace(segments[index], warnings=warnings)


def _respaced(passage: Passage, start: int, end: int, task: Task) -> Iterator[Edit]:
    """Add or remove the space in the gap between two sentences, as the target language wants."""
    space = passage.reading[start:end].replace(TAG, "")
    wanted = joiner(space, task.codec.source, task.codec.target)
    if space == " " and not wanted:
        at = passage.reading.index(" ", start)
        yield at, at + 1, ""
    elif wanted and not space:  # it goes after the closing tags
        at = next((at for at in range(start, end) if passage.partners.get(at, -1) >= at), end)
        yield at, at, " "
