"""One range of a passage to what is written in its place, with its spans and tags."""

import dataclasses
import re

from ct2serve.bundle.errors import quoted
from ct2serve.text import sentence
from ct2serve.text.markup import tags
from ct2serve.text.outcome import Outcome, fixed
from ct2serve.text.passage import FIRST_STAND_IN, RESERVED, STAND_IN, TAG, Passage
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Notice, Task

_MOST_HINTS = 16  # for one sentence, which bounds what nesting can cost
_MOST_SECOND_HINTS = 3
_STAND_IN = re.compile(STAND_IN)


def translate(passage: Passage, start: int, end: int, task: Task) -> Steps[Outcome]:
    source, spans, marks = _taken_apart(passage, start, end)
    regions = tags.outline(len(source), marks) if marks else []
    hints: dict[str, list[str]] = {}
    if regions and (phrases := tags.phrases(source, regions)[:_MOST_HINTS]):
        steps = [sentence.translate(source, task), *(_hint(phrase, task) for phrase in phrases)]
        outcome, *found = yield from gather(steps)
        hints = {phrase: [hint.text] for phrase, hint in zip(phrases, found, strict=True)}
        if outcome.text != source:
            yield from _second_hints(source, outcome.text, regions, hints, task)
    else:
        outcome = yield from sentence.translate(source, task)
    guessed: list[str | None] = []

    def write(output: str) -> str:
        if output == source:
            guessed.append(None)
            return passage.written(start, end)
        parts, done = [], 0
        if regions:
            placement = tags.Placement(source, output, hints)
            for offset, tag in placement.tags(regions):
                parts += [passage.escape(output[done:offset]).translate(spans), tag]
                done = offset
            guessed.append(placement.guessed)
        rest = passage.escape(output[done:])
        return "".join(parts) + (rest.translate(spans) if spans else rest)

    outcome = outcome.rewrite(write)
    if guessed and guessed[0]:
        message = (
            f"No words of the translation match {quoted(guessed[0].translate(spans))}, "
            "so its tags were placed by position."
        )
        return outcome.warn(Notice("tag_position", message))
    return outcome


def _taken_apart(
    passage: Passage, start: int, end: int
) -> tuple[str, dict[int, str], list[tuple[int, str, int | None]]]:
    """The sentence with a stand-in for each span; the spans; and the tags, for `tags.outline`."""
    text = passage.reading[start:end]
    spans: dict[int, str] = {}
    indices: dict[int, int] = {}

    def take(found: re.Match[str]) -> str:
        at = start + found.start()
        if found[0] == TAG:
            indices[at] = len(indices)
            return ""
        spans[code := FIRST_STAND_IN[found[0]] + len(spans)] = passage.cells[at]
        return chr(code)

    source = RESERVED.sub(take, text)
    marks = [
        (at - start - index, passage.cells[at], indices.get(passage.partners.get(at, -1)))
        for at, index in indices.items()
    ]
    return source, spans, marks


def _hint(phrase: str, task: Task) -> Steps[Outcome]:
    """A phrase's words alone, and its spans after them: only their likeness matters."""
    words = " ".join(_STAND_IN.sub(" ", phrase).split())
    if not LETTER.search(words):
        return fixed(phrase)
    outcome = yield from sentence.translate(words, dataclasses.replace(task, alternatives=0))
    text = outcome.text if words.endswith(".") else outcome.text.removesuffix(".")
    return fixed(" ".join([text, *_STAND_IN.findall(phrase)]))


def _second_hints(
    source: str, output: str, regions: list[tags.Element], hints: dict[str, list[str]], task: Task
) -> Steps[None]:
    """A word alone can mean something else. Its match is what goes when it is left out."""
    placement = tags.Placement(source, output, hints)
    list(placement.tags(regions))
    doubted = placement.doubted[:_MOST_SECOND_HINTS]
    rests = yield from gather(_hint(source[: e.start] + source[e.end :], task) for e in doubted)
    for element, rest in zip(doubted, rests, strict=True):
        phrase = source[element.start : element.end].strip()
        hints.setdefault(phrase, []).extend(tags.missing_runs(output, rest.text, phrase))
