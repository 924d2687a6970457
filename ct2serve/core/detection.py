"""Which of the languages on offer a text is in."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ct2serve.bundle.language_identifier import likelihoods
from ct2serve.bundle.language_tags import base

SURE = 0.7  # digits and unknown scripts score up to about 0.4

_NOISE = 0.15  # below this, the leader among all languages is a matter of chance
_SAMPLE = 1000  # characters
_NOT_PROSE = re.compile(r"<[^<>]{0,500}>|&#?\w{1,32};|https?://\S+|\{[^{}]{0,80}\}")
# These would fill a sample, and leave no room for the words.
_LONG_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(?:</\1>|\Z)|<[^<>]{500,}+>")
_PARAGRAPH_END = re.compile(r"[\r\n]|</(?:p|div|li|td|h\d)>", re.IGNORECASE)
_SHORTEST_PARAGRAPH = 30  # characters
_MOST_PARAGRAPHS = 200


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 1, against every language that the detector knows
    clear: bool = False  # the likeliest of them all, and twice as likely as any other on offer

    @property
    def sure(self) -> bool:
        return self.clear and self.confidence >= SURE


class Detected(NamedTuple):
    guesses: Sequence[Guess]  # for the whole text, likeliest first
    paragraphs: Sequence[tuple[str, Guess]] = ()  # those whose own language is sure


def rank(text: str, offered: Sequence[str]) -> list[Guess]:
    """`offered`, likeliest first. A text in none of them gives each a low confidence."""
    scores = likelihoods(" ".join(_NOT_PROSE.sub(" ", text[: 20 * _SAMPLE]).split())[:_SAMPLE])
    guesses = [Guess(code, min(scores.get(base(code), 0.0), 1.0)) for code in offered]
    guesses.sort(key=lambda guess: -guess.confidence)
    if guesses and (best := guesses[0]).confidence >= _NOISE:
        rivals = [g.confidence for g in guesses if base(g.language) != base(best.language)]
        leads = max(scores, key=scores.__getitem__) == base(best.language)
        guesses[0] = best._replace(clear=leads and best.confidence >= 2 * max(rivals, default=0))
    return guesses


def detect(text: str, offered: Sequence[str]) -> Detected:
    """The language of a text, and of each of its paragraphs that is long enough to show one."""
    text = _LONG_MARKUP.sub(" ", text)
    paragraphs = [
        words
        for part in _PARAGRAPH_END.split(text)
        if len(words := " ".join(_NOT_PROSE.sub(" ", part).split())) >= _SHORTEST_PARAGRAPH
    ]
    if len(paragraphs) < 2:
        return Detected(rank(text, offered))
    # A very long text is looked at in runs of paragraphs, which bounds the work.
    step = -(-len(paragraphs) // _MOST_PARAGRAPHS)
    runs = (" ".join(paragraphs[at : at + step]) for at in range(0, len(paragraphs), step))
    best = ((run, rank(run, offered)[0]) for run in runs)
    return Detected(rank(text, offered), [(run, guess) for run, guess in best if guess.sure])


def sample(texts: Iterable[str]) -> str:
    """Enough of several texts to tell their one language."""
    return _LONG_MARKUP.sub(" ", " ".join(texts)).strip()[: 20 * _SAMPLE]
