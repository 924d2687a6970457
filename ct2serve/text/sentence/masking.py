"""One sentence through the model, with masks for its spans and for words that it cannot read."""

import itertools
import re
from collections.abc import Callable

from ct2serve.bundle.errors import quoted
from ct2serve.text import capitals
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.passage import STAND_IN
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence.attempts import as_fragment, attempt
from ct2serve.text.sentence.masks import RUN, STYLES, Masked
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task

TranslatePart = Callable[[str], Steps[Draft]]

_STAND_IN = re.compile(STAND_IN)
_CORE = re.compile(r"([\s,;:.!?)\]\"'”’-]*+)(.*?)([\s(\[\"“-]*)", re.S)
IN_PARTS = Notice(
    "translated_in_parts",
    "The model lost a protected span, a glossary term or other words of a sentence, so its parts "
    "were translated separately. The sentence may read badly.",
)


def translate(text: str, task: Task) -> Steps[Draft]:
    """Translate a sentence whose spans are stand-ins. The translation has each of them once."""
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
    if words := " ".join(filter(LETTER.search, foreign.values())):
        message = f"The model cannot read {quoted(words)}. Such words were left as they are."
        return outcome.warn(Notice("unknown_characters", message))
    return outcome


def _masked(text: str, task: Task, last_try: bool) -> Steps[Draft]:
    """Try each style of mask, and then translate around the spans that none kept."""
    if not LETTER.search(text):
        return fixed(text)
    alphabet = alphabet_of(task.codec)
    lost = every = [run.span() for run in RUN.finditer(text)]
    if not every:
        return (yield from attempt(text, alphabet.pieces(text), task))
    # With `X1 files`, a model writes "the files named X1". With `7341 files`, it counts them.
    styles = STYLES[::-1] if task.numeric_masks else STYLES
    for style in styles[:1] if last_try else styles:
        masked = Masked(text, style)
        pieces = alphabet.pieces(masked.text)
        if not pieces or not alphabet.spelling(style.write(0)):
            continue
        outcome = yield from attempt(masked.text, pieces, task)
        if not (missing := masked.lost(outcome.text)):
            sound = tuple(each for each in outcome.versions if not masked.lost(each.text))
            return Draft(sound, outcome.warnings).rewrite(masked.restore)
        lost, task = min(lost, missing, key=len), task.with_whole_vocabulary()
    return (yield from _around(text, every if last_try else lost, task))


def _around(text: str, spans: list[tuple[int, int]], task: Task) -> Steps[Draft]:
    return in_parts(text, spans, task, lambda part: _masked(part, task, last_try=True))


def in_parts(
    text: str, kept: list[tuple[int, int]], task: Task, translate_part: TranslatePart
) -> Steps[Draft]:
    """Copy the `kept` ranges, and translate each run of words between them on its own."""
    cuts = [0, *itertools.chain.from_iterable(kept), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    outcomes = yield from gather(
        _part(part, translate_part, task.codec.target) for part in parts[::2]
    )

    def join(outputs: list[str]) -> str:
        return "".join(itertools.chain(*zip(outputs, [*parts[1::2], ""], strict=True)))

    outcome = combine(outcomes, join)
    return outcome if _is_labelled_value(parts) else outcome.warn(IN_PARTS)


def _is_labelled_value(parts: list[str]) -> bool:
    """Whether each cut is at a colon, as in `Error: %s`, so that no phrase was cut in two."""
    return all(
        ":" in before.rstrip()[-1:] + after.lstrip()[:1]
        for index in range(0, len(parts), 2)
        if LETTER.search(parts[index])
        for before, after in itertools.pairwise(parts[max(index - 1, 0) : index + 2])
    )


def _part(text: str, translate_part: TranslatePart, language: str) -> Steps[Draft]:
    """Translate one part. The punctuation and space at its edges stay as they are."""
    found = _CORE.fullmatch(text)
    assert found
    before, core, after = found.groups()
    if not LETTER.search(core):
        return fixed(text)
    outcome = yield from translate_part(core)
    if core[0].isupper():
        outcome = outcome.rewrite(lambda output: capitals.capitalise(output, language))
    return outcome.rewrite(lambda output: before + as_fragment(output, core) + after)
