"""One sentence, whose protected spans are stand-ins, to a translation that has each once."""

import itertools
import re

from ct2serve.bundle.errors import quoted
from ct2serve.text import capitals
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.outcome import Outcome, combine, fixed
from ct2serve.text.passage import STAND_IN
from ct2serve.text.protect.masks import RUN, STYLES, Masked
from ct2serve.text.repair.attempts import as_fragment, attempt
from ct2serve.text.scripts import LETTER
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Notice, Task

_STAND_IN = re.compile(STAND_IN)
_CORE = re.compile(r"([\s,;:.!?)\]\"'”’-]*+)(.*?)([\s(\[\"“-]*)", re.S)
_IN_PARTS = Notice(
    "translated_in_parts",
    "The model did not keep a protected span or a glossary term in its place, so the words "
    "around it were translated apart. Nothing is missing, but the sentence may read badly.",
)


def translate(text: str, task: Task) -> Steps[Outcome]:
    return (yield from draft(text, task))


def draft(text: str, task: Task) -> Steps[Outcome]:
    """Translate without the last check. This is for hints, whose text is thrown away."""
    codec = task.codec
    alphabet = alphabet_of(codec)
    shouted = capitals.is_shouted(text) and not codec.pretokenized
    foreign: dict[int, str] = {}
    reading = text
    if shouted:  # a word that cannot be read must keep its case
        reading, foreign = alphabet.without_foreign(text, lambda w: capitals.calm(w, codec.source))
        reading = capitals.calm(reading, codec.source)
    pieces = None if _STAND_IN.search(reading) else alphabet.pieces(reading)
    if pieces:
        outcome = yield from attempt(reading, pieces, task)
    else:
        if not shouted and not alphabet.reads(_STAND_IN.sub(" ", text)):
            reading, foreign = alphabet.without_foreign(text)
        outcome = yield from _masked(reading, task, last_try=False)
    if reading is text and not alphabet.lowercases:
        return outcome

    def restore(output: str) -> str:
        if output == reading:
            return text
        if shouted:
            output = capitals.shout(output, codec.target)
        elif alphabet.lowercases and (first := LETTER.search(text)) and first[0].isupper():
            output = capitals.capitalise(output, codec.target)
        return output.translate(foreign)

    outcome = outcome.rewrite(restore)
    if word := next(filter(LETTER.search, foreign.values()), None):
        message = f"The model cannot read {quoted(word)}. Such words were left as they are."
        return outcome.warn(Notice("unknown_characters", message))
    return outcome


def _masked(text: str, task: Task, last_try: bool) -> Steps[Outcome]:
    """Try each style of mask, and then translate around the spans that none kept."""
    if not LETTER.search(text):
        return fixed(text)
    alphabet = alphabet_of(task.codec)
    lost = every = [run.span() for run in RUN.finditer(text)]
    if not every:
        return (yield from attempt(text, alphabet.pieces(text), task))
    for style in STYLES[:1] if last_try else STYLES:
        masked = Masked(text, style)
        pieces = alphabet.pieces(masked.text)
        if not pieces or not alphabet.spelling(style.write(0)):
            continue
        outcome = yield from attempt(masked.text, pieces, task)
        if not (missing := masked.lost(outcome.text)):
            sound = tuple(each for each in outcome.versions if not masked.lost(each.text))
            return Outcome(sound, outcome.warnings).rewrite(masked.restore)
        lost = min(lost, missing, key=len)
    return (yield from _around(text, every if last_try else lost, task))


def _around(text: str, spans: list[tuple[int, int]], task: Task) -> Steps[Outcome]:
    cuts = [0, *itertools.chain.from_iterable(spans), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    outcomes = yield from gather(_part(part, task) for part in parts[::2])

    def join(outputs: list[str]) -> str:
        return "".join(itertools.chain(*zip(outputs, [*parts[1::2], ""], strict=True)))

    return combine(outcomes, join).warn(_IN_PARTS)


def _part(text: str, task: Task) -> Steps[Outcome]:
    """The punctuation that ties a part to a span stays where it is."""
    found = _CORE.fullmatch(text)
    assert found
    before, core, after = found.groups()
    outcome = yield from _masked(core, task, last_try=True)
    return outcome.rewrite(lambda output: before + as_fragment(output, core) + after)
