"""One segment of a passage to what is written in its place, with its spans and tags."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Sequence

import regex

from ct2serve.bundle.errors import quoted
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.passage import FIRST_STAND_IN, RESERVED, STAND_IN, TAG, Passage
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence import tries as sentence
from ct2serve.text.sentence.attempts import as_fragment
from ct2serve.text.steps import Steps, gather
from ct2serve.text.tags import matching
from ct2serve.text.tags.outline import CONTENT, Element, Tag, outline, phrases
from ct2serve.text.tags.placement import Placement
from ct2serve.text.task import Task

_MOST_HINTS = 16  # for one sentence, which bounds what nesting can cost
_MOST_SECOND_HINTS = 3
_STAND_IN = re.compile(STAND_IN)
_AT_SENTENCE_EDGE = regex.compile(
    rf"(?<=(?:^|\n|[.!?]{TAG}* )[ {TAG}]{{0,8}})|(?<=[.!?]{TAG}*){TAG}++ |[ {TAG}]{{0,8}}+(?:\n|$)"
)
_EMPTY = re.compile(r"<[^<>]*></[^<>]*>")
_PIECE = re.compile(r"([\s,;:.!?)]*+)(.*?)(\s*)", re.S)

_Hints = dict[str, list[str]]  # for each tagged phrase, what its translation may look like


def translate(passage: Passage, start: int, end: int, task: Task) -> Steps[Draft]:
    source, spans, tags = _taken_apart(passage, start, end)
    unchanged = functools.partial(passage.written, start, end)

    def write(output: str) -> str:
        return passage.escape(output).translate(spans) if spans else passage.escape(output)

    if not tags:
        outcome = yield from sentence.translate(source, task)
        return outcome.rewrite(lambda output: unchanged() if output == source else write(output))

    tree = outline(source, tags)
    outcome, hints = yield from _with_hints(source, tree, task)
    place = functools.partial(Placement, tree, source, hints=hints, escape=write)
    best = None if outcome.text == source else place(outcome.text)
    if best and best.doubted:
        yield from _add_second_hints(source, outcome.text, best.doubted, hints, task)
        best = place(outcome.text)
    if best and (failed := _misplaced(best, spans)):
        pieces = yield from _in_pieces(source, tags, write, task)
        message = (
            f"The translation had no place for {quoted(failed.translate(spans))} in its element, "
            "so the text between the tags was translated piece by piece. It may read badly."
        )
        return pieces.warn(Notice("translated_in_parts", message))

    versions = []
    for rank, version in enumerate(outcome.versions):
        if version.text == source:
            versions.append(version._replace(text=unchanged()))
            continue
        placement = best if best and not rank else place(version.text)
        if not _misplaced(placement, spans):
            versions.append(version._replace(text=placement.written()))
    outcome = Draft(tuple(versions), outcome.warnings)
    if best and best.guessed:
        message = (
            f"No words of the translation match {quoted(best.guessed[0].phrase.translate(spans))}, "
            "so its tags were placed by position."
        )
        return outcome.warn(Notice("tag_position", message))
    return outcome


def _misplaced(placement: Placement, spans: dict[int, str]) -> str | None:
    """The text of an element that was left empty, or an empty element that changed its parent.

    Any other span is a word, and may go where the order of words takes it.
    """
    if placement.emptied:
        return placement.emptied[0].phrase
    return min((s for s in placement.strayed if _EMPTY.fullmatch(spans[ord(s)])), default=None)


def _taken_apart(passage: Passage, start: int, end: int) -> tuple[str, dict[int, str], list[Tag]]:
    """The sentence with a stand-in for each span and without its tags; the spans; the tags."""
    reading = passage.reading
    spans: dict[int, str] = {}
    indices: dict[int, int] = {}

    def take(found: re.Match[str]) -> str:
        at = start + found.start()
        if found[0] == TAG:
            indices[at] = len(indices)
            return ""
        code = FIRST_STAND_IN[found[0]] + len(spans)
        spans[code] = passage.cells[at]
        return chr(code)

    def reach(partner: int) -> int:
        if partner < 0 or not _AT_SENTENCE_EDGE.match(reading, partner):
            return 0
        if partner < start:
            return -bool(LETTER.search(reading, partner, start))
        return partner >= end and bool(LETTER.search(reading, end, partner))

    source = RESERVED.sub(take, reading[start:end])
    tags = []
    for at, index in indices.items():
        partner = passage.partners.get(at, -1)
        is_space = at > start and reading[at - 1] == " " and not passage.cells[at - 1]
        offset = at - start - index
        tags.append(Tag(offset, passage.cells[at], indices.get(partner), is_space, reach(partner)))
    return source, spans, tags


def _with_hints(source: str, tree: Element, task: Task) -> Steps[tuple[Draft, _Hints]]:
    wanted = phrases(tree)[:_MOST_HINTS]
    steps = [sentence.translate(source, task), *(_hint(phrase, task) for phrase in wanted)]
    outcome, *found = yield from gather(steps)
    return outcome, {phrase: [hint.text] for phrase, hint in zip(wanted, found, strict=True)}


def _hint(phrase: str, task: Task) -> Steps[Draft]:
    """A phrase's words alone, and its spans after them: only their likeness matters."""
    words = " ".join(_STAND_IN.sub(" ", phrase).split())
    if not LETTER.search(words):
        return fixed(phrase)
    outcome = yield from sentence.draft(words, dataclasses.replace(task, alternatives=0))
    text = outcome.text if words.endswith(".") else outcome.text.removesuffix(".")
    return fixed(" ".join([text, *_STAND_IN.findall(phrase)]))


def _add_second_hints(
    source: str, output: str, doubted: Sequence[Element], hints: _Hints, task: Task
) -> Steps[None]:
    """A word alone can mean something else. Its match is what goes when it is left out."""
    doubted = doubted[:_MOST_SECOND_HINTS]
    rests = yield from gather(_without(element, source, task) for element in doubted)
    for element, rest in zip(doubted, rests, strict=True):
        runs = matching.missing_runs(output, rest.text, element.phrase)
        hints.setdefault(element.phrase, []).extend(runs)


def _without(element: Element, source: str, task: Task) -> Steps[Draft]:
    """The sentence keeps its spans, or the words that lead up to them would go too."""
    rest = " ".join((source[: element.start] + source[element.end :]).split())
    if not LETTER.search(rest):
        return fixed(rest)
    return (yield from sentence.draft(rest, dataclasses.replace(task, alternatives=0)))


def _in_pieces(
    source: str, tags: Sequence[Tag], write: Callable[[str], str], task: Task
) -> Steps[Draft]:
    """Translate the text between each two tags alone, so that every element has its own words."""
    starts = [0, *(tag.offset for tag in tags)]
    ends = [*(tag.offset - tag.is_space for tag in tags), len(source)]
    pieces = (_piece(source[start:end], task) for start, end in zip(starts, ends, strict=True))
    outcomes = yield from gather(pieces)
    written = [*(tag.written for tag in tags), ""]

    def join(outputs: list[str]) -> str:
        return "".join(itertools.chain(*zip(map(write, outputs), written, strict=True)))

    return combine(outcomes, join)


def _piece(text: str, task: Task) -> Steps[Draft]:
    found = _PIECE.fullmatch(text)
    assert found
    before, words, after = found.groups()
    if not LETTER.search(words):
        return fixed(text)
    outcome = yield from sentence.translate(words, dataclasses.replace(task, alternatives=0))
    if not CONTENT.search(outcome.text):
        message = f"The model did not translate {quoted(_STAND_IN.sub('…', words))}."
        return fixed(text).warn(Notice("untranslated", message))
    return outcome.rewrite(lambda output: before + as_fragment(output, words) + after)
