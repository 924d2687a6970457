"""A text in, its translation out."""

import re

from ct2serve.text import inline, markup, sentence
from ct2serve.text.outcome import Outcome, combine, fixed
from ct2serve.text.passage import TAG, Passage
from ct2serve.text.protect import spans
from ct2serve.text.scripts import joiner
from ct2serve.text.split import layout
from ct2serve.text.split.chunks import LONGEST_WHOLE
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Alternative, Notice, Task, Translated

_MOST_OF_A_KIND = 10  # warnings with one code, for one text
_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏА-я"
_WORD = f"[{_LETTERS}0-9,;'\"()’“”-]{{1,40}}+"
# One sentence with no layout and no span, as most texts are. It needs none of the steps below.
_PLAIN = re.compile(rf"[{_LETTERS}]{{1,40}}+,?(?: {_WORD})*+(?:[.!?][\"”]?)?")


def translate(text: str, task: Task) -> Steps[Translated]:
    if (
        len(text) <= LONGEST_WHOLE
        and task.format == "text"
        and not task.glossary
        and _PLAIN.fullmatch(text)
    ):
        outcome = yield from sentence.translate(text, task)
    else:
        outcome = yield from markup.translate(text, task, lambda passage: _passage(passage, task))
    warnings = _few(outcome.warnings) if outcome.warnings else ()
    if not task.alternatives:
        return Translated(outcome.text, warnings)
    best, *others = outcome.versions
    scores = {best.text: best.score}
    for version in sorted(others, key=lambda version: -version.score):
        scores.setdefault(version.text, version.score)
    alternatives = tuple(Alternative(*entry) for entry in scores.items())[1:]
    return Translated(best.text, warnings, alternatives, best.score)


def _prepared(passage: Passage, task: Task) -> Passage:
    if task.format == "text" and task.join_lines:
        passage = layout.join_lines(passage)
    # In text that comes tokenised, `@@` and `&apos;` are meant for the model.
    return spans.protect(passage, task.glossary, patterns=not task.codec.pretokenized)


def _passage(passage: Passage, task: Task) -> Steps[Outcome]:
    passage = _prepared(passage, task)
    codec, length = task.codec, len(passage.reading)
    split = task.split_sentences and not codec.pretokenized
    ranges = list(layout.segments(passage, codec.source if split else None))
    if not ranges:
        return fixed(passage.written(0, length))
    outcomes = yield from gather(inline.translate(passage, *each, task) for each in ranges)

    def join(outputs: list[str]) -> str:
        parts, done, changed = [], 0, False
        for (start, end), output in zip(ranges, outputs, strict=True):
            before, changed = changed, output != passage.written(start, end)
            if done and (before or changed):
                parts += [_gap(passage, done, start, task), output]
            else:
                parts += [passage.written(done, start), output]
            done = end
        return "".join(parts) + passage.written(done, length)

    return combine(outcomes, join)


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


def _few(warnings: tuple[Notice, ...]) -> tuple[Notice, ...]:
    kinds: dict[str, list[Notice]] = {}
    for notice in dict.fromkeys(warnings):
        kinds.setdefault(notice.code, []).append(notice)
    for code, notices in kinds.items():
        if (more := len(notices) - _MOST_OF_A_KIND) > 0:
            notices[_MOST_OF_A_KIND:] = [Notice(code, f"The text has {more} more of this kind.")]
    return tuple(notice for notices in kinds.values() for notice in notices)
