"""Judging a finished translation, whoever made it, by every check that needs no model of ours."""

import dataclasses
from collections import Counter
from typing import NamedTuple

from ct2serve.text.characters import BREAK, FIRST_STAND_IN, RESERVED, TAG, WORD
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage
from ct2serve.text.protect import escapes, shortcuts, spans
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.ranges import edited
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence import checks, last_check, meaning
from ct2serve.text.split.boundaries import sentences_of
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Checker
from ct2serve.text.unit import Result, Segment

_STAND_IN = chr(FIRST_STAND_IN[WORD])
_LONGEST = 4000  # characters; the checks are made for sentences, and some take quadratic time
_NOT_JUDGED = Notice(
    "too_long_to_judge",
    f"The text or its translation has over {_LONGEST:,} characters, so nothing was checked. "
    "Give it by sentence or by paragraph.",
)


class Review(NamedTuple):
    """What the checks say of one translation."""

    quality: float | None  # from 0 to 1, or None if its meaning could not be judged
    warnings: tuple[Notice, ...]


class _Reading(NamedTuple):
    text: str  # without tags and shortcut marks, and with one and the same stand-in for each span
    spans: Counter[str]  # its spans and tags, as they were written


def review(
    source: str, translation: str, languages: tuple[str, str], checker: Checker | None
) -> Steps[Review]:
    """`checker` is None if it does not know one of the languages."""
    if max(len(source), len(translation)) > _LONGEST:
        return Review(None, (_NOT_JUDGED,))
    original, translated = _read(source), _read(translation)
    faults = _faults(original, translated, translation, languages)
    warnings = tuple(checks.notice(fault, original.text) for fault in faults)
    if not checker or checks.COPY in faults:
        return Review(None, warnings)
    sources, outputs = map(_sentences, (original.text, translated.text), languages)
    parts = [*zip(sources, outputs, strict=True)] if len(sources) == len(outputs) else []
    verdict = yield from meaning.judge_with_parts(
        original.text, translated.text, parts, checker, are_guessed=True
    )
    return Review(verdict.quality, warnings + verdict.warnings(original.text))


def rejudged(result: Result, checker: Checker, glossary: Glossary | None) -> Steps[Result]:
    """The result, with each segment's meaning judged from its source and its final text alone."""

    def again(segment: Segment) -> Steps[Segment]:
        if segment.origin != "model":
            return segment
        source = words_of(segment.source)
        with_terms = edited(source, glossary.find(source)) if glossary else source
        verdict = yield from meaning.judge(with_terms, words_of(segment.text), checker)
        kept = tuple(notice for notice in segment.warnings if notice.code != checks.MEANING)
        # A warning from one step of a pivot stands, unless the whole is clearly sound.
        if kept != segment.warnings and (verdict.quality is None or verdict.is_poor):
            warnings = (*kept, checks.notice(checks.MEANING, source))
        else:
            warnings = kept + verdict.warnings(source)
        return dataclasses.replace(segment, warnings=warnings, quality=verdict.quality)

    return result._replace(segments=tuple((yield from gather(map(again, result.segments)))))


def words_of(text: str) -> str:
    """A text as `meaning.judge` takes it."""
    return _read(text).text


def _read(text: str) -> _Reading:
    passage = escapes.without_soft_hyphens(Passage.of(RESERVED.sub(" ", text)))
    passage = spans.protect(shortcuts.read(escapes.unescaped(passage), lambda word: [word]), None)
    written = Counter(passage.cells[found.start()] for found in RESERVED.finditer(passage.reading))
    reading = RESERVED.sub(_STAND_IN, passage.reading.replace(TAG, "").replace(BREAK, " "))
    return _Reading(" ".join(reading.split()), written)


def _faults(
    original: _Reading, translated: _Reading, written: str, languages: tuple[str, str]
) -> list[str]:
    """`written` is the translation as it was given."""
    if LETTER.search(original.text) and not LETTER.search(translated.text):
        return [checks.COPY]
    source, output = (each.text.replace(_STAND_IN, "X") for each in (original, translated))
    faults = last_check.faults(source, output, languages[1])
    source_words, output_words = source.lower().split(), output.lower().split()
    if checks.loops(source, output, source_words, output_words) or checks.rambles(
        source_words, output_words
    ):
        faults.append(checks.LOOP)
    may_be_a_copy = languages[0] != languages[1] and checks.SHORT not in faults
    if may_be_a_copy and checks.is_copy(source, source_words, output_words):
        faults.append(checks.COPY)
    # A span may be found in one text and not in the other, where it has other neighbours.
    absent = original.spans - translated.spans
    if any(written.count(span) < original.spans[span] for span in absent):
        faults.append(checks.SPAN)
    return faults


def _sentences(text: str, language: str) -> list[str]:
    return [each for each in sentences_of(text, language) if each.strip()]
