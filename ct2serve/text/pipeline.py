"""A text in, its translation out."""

import dataclasses
import re

from ct2serve.bundle.errors import quoted
from ct2serve.text import readers as markup
from ct2serve.text import segment
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.passage import TAG, Passage
from ct2serve.text.protect import escapes, shortcuts, spans
from ct2serve.text.readers import icu
from ct2serve.text.scripts import joiner
from ct2serve.text.sentence import checks
from ct2serve.text.sentence import tries as sentence
from ct2serve.text.split import layout, wrapping
from ct2serve.text.split.chunks import LONGEST_WHOLE
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Alternative, Task, Translated

_MOST_OF_A_KIND = 10  # warnings with one code, for one text
_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏА-я"
_WORD = f"[{_LETTERS}0-9,;'\"()’“”-]{{1,40}}+"
# One sentence with no layout, as most texts are. It can go straight to `sentence.translate`.
_PLAIN = re.compile(
    rf"[\"“]?[{_LETTERS}]{{1,40}}+(?:['’][a-z]{{1,2}}+)?,?(?: {_WORD})*+(?:[.!?][\"”]?)?"
)


def translate(text: str, task: Task) -> Steps[Translated]:
    """Translate one text of a request. The caller answers the asks that this yields."""
    if task.format != "text":
        outcome = yield from _text(text, task)
    elif _is_plain(text) and not task.glossary:
        outcome = yield from sentence.translate(text, task)
    elif icu.HEAD.search(text) and not task.codec.pretokenized:
        outcome = yield from icu.translate(text, lambda part: _text(part, task))
    else:
        outcome = yield from _text(text, task)
    warnings = _few(outcome.warnings) if outcome.warnings else ()
    if not task.alternatives:
        return Translated(outcome.text, warnings)
    best, *others = outcome.versions
    scores = {best.text: best.score}
    for version in sorted(others, key=lambda version: -version.score):
        scores.setdefault(version.text, version.score)
    alternatives = tuple(Alternative(*entry) for entry in scores.items())[1:]
    return Translated(best.text, warnings, alternatives, best.score)


def _is_plain(text: str) -> bool:
    if len(text) > LONGEST_WHOLE or not _PLAIN.fullmatch(text):
        return False
    return ("-" not in text and "()" not in text) or not spans.may_hold_spans(text)


def _text(text: str, task: Task) -> Steps[Draft]:
    return markup.translate(text, task, lambda passage: _passage(passage, task))


def _prepared(passage: Passage, task: Task) -> Passage:
    """The passage as the model should read it, with whole words and with its spans protected."""
    codec, is_text = task.codec, task.format == "text"
    if is_text and task.join_lines:
        passage = wrapping.join_lines(passage, codec.source)
    if codec.pretokenized:  # then `@@` and `&apos;` are meant for the model
        return spans.protect(passage, task.glossary, patterns=False)
    passage = escapes.without_soft_hyphens(passage)
    if is_text:
        passage = shortcuts.read(escapes.unescaped(passage), alphabet_of(codec).pieces)
    return spans.protect(passage, task.glossary)


def _segmented(passage: Passage, task: Task) -> tuple[Passage, list[tuple[int, int]]]:
    split = task.split_sentences and not task.codec.pretokenized
    language = task.codec.source if split else None
    ranges = list(layout.segments(passage, language))
    mended = spans.protect_cut_terms(passage, task.glossary, ranges) if task.glossary else passage
    return mended, ranges if mended is passage else list(layout.segments(mended, language))


def _passage(passage: Passage, task: Task) -> Steps[Draft]:
    passage, ranges = _segmented(_prepared(passage, task), task)
    length = len(passage.reading)
    outcomes = yield from gather(segment.translate(passage, *each, task) for each in ranges)
    notices = [
        (start, notice)
        for (start, _), outcome in zip(ranges, outcomes, strict=True)
        for notice in outcome.warnings
    ]
    for at in spans.kept_words(passage):
        message = f"{quoted(passage.cells[at])} looks like code, so its words were not translated."
        notices.append((at, Notice(checks.COPY, message)))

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

    whole = combine(outcomes, join) if ranges else fixed(passage.written(0, length))
    return Draft(whole.versions, _with_lines(passage, notices) if notices else ())


def _with_lines(passage: Passage, notices: list[tuple[int, Notice]]) -> tuple[Notice, ...]:
    """Each warning with the line of its offset, if the text has several lines."""
    notices = sorted(notices, key=lambda entry: entry[0])
    *lines, last = passage.lines([*(at for at, _ in notices), len(passage.reading)])
    return tuple(
        dataclasses.replace(notice, line=line) if last > 1 else notice
        for (_, notice), line in zip(notices, lines, strict=True)
    )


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
    """Each warning once, and a count in place of the rest where a code has many."""
    kinds: dict[str, list[Notice]] = {}
    for notice in dict.fromkeys(warnings):
        kinds.setdefault(notice.code, []).append(notice)
    for code, notices in kinds.items():
        if (more := len(notices) - _MOST_OF_A_KIND) > 0:
            notices[_MOST_OF_A_KIND:] = [Notice(code, f"The text has {more} more of this kind.")]
    return tuple(notice for notices in kinds.values() for notice in notices)
