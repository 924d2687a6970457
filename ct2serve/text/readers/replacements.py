"""Parts of a text that are translated on their own, such as an attribute or a paragraph."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.passage import LINE_END, Passage
from ct2serve.text.steps import Steps, T, gather
from ct2serve.text.stopping import stoppable

_ITEMS_IN_A_ROUND = 20_000
TranslatePassage = Callable[[Passage], Steps[Draft]]


class Part(NamedTuple):
    """A range of a text, and the steps that give what is to be written in its place."""

    start: int
    end: int
    steps: Steps[Draft]


def paced(items: Iterable[T]) -> Steps[list[T]]:
    """The items as a list. Rounds with no asks let a long text's reading be cancelled."""
    collected: list[T] = []
    for item in stoppable(items):
        collected.append(item)
        if len(collected) % _ITEMS_IN_A_ROUND == 0:
            yield []
    return collected


def splice(text: str, parts: Iterable[Part]) -> Steps[Draft]:
    """The text with each part translated. Their warnings count lines from the text's start."""
    ordered = sorted((yield from paced(parts)), key=lambda part: part[:2])
    if not ordered:
        return fixed(text)
    outcomes = yield from gather(part.steps for part in ordered)
    if LINE_END.search(text):
        lines = Passage(text, text).lines(part.start for part in ordered)
        outcomes = [_from_line(line, each) for line, each in zip(lines, outcomes, strict=True)]

    def join(outputs: list[str]) -> str:
        pieces, done = [], 0
        for part, output in zip(ordered, outputs, strict=True):
            pieces += [text[done : part.start], output]
            done = part.end
        return "".join(pieces) + text[done:]

    return combine(outcomes, join)


def inner_first(
    text: str, inner: Iterable[Part], translate: Callable[[str], Steps[Draft]]
) -> Steps[Draft]:
    """Translate what lies inside tags, and then the text, in which the tags stay as they are."""
    prepared = yield from splice(text, inner)
    outcome = yield from translate(prepared.text)
    return outcome.warn(*prepared.warnings)


def _from_line(first: int, outcome: Draft) -> Draft:
    moved = (dataclasses.replace(n, line=first + (n.line or 1) - 1) for n in outcome.warnings)
    return Draft(outcome.versions, tuple(moved))
