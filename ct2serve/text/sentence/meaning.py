"""Whether a translation says what its source says, as far as a checker can tell.

In both texts, each protected span is a stand-in. The checker reads neither the spans nor the tags.
`benchmarks/meaning.py` measures what the constants here give.
"""

import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import regex

from ct2serve.text.characters import PRIVATE_USE, STAND_IN
from ct2serve.text.notices import Notice
from ct2serve.text.scripts import UNSPACED
from ct2serve.text.sentence import checks
from ct2serve.text.steps import Match, Steps
from ct2serve.text.task import Checker, Task

UNCHECKED = Notice(
    "checker_unavailable",
    "The checker is not working, so the meaning of the translation was not checked. The log and "
    "/models say why.",
)
HYPOTHESES = 4  # of a second search

# An encoder cannot judge a label: `Mount` and the right `Einhängen` look unrelated to it.
_FEWEST_WORDS = 4
_FEWEST_UNSPACED = 20  # letters, in a script that has no spaces between words
# It is also unsure of a terse phrase that is no sentence, as most of a program's messages are. The
# quality that such a phrase needs rises with its letters, up to this many.
_LONG_PHRASE = 60
_MOST_UNKNOWN = 0.2  # share of a text's pieces that the checker may be unable to read
_MOST_COPIED = 0.8  # share of a translation's words that may be the source's own
_WORTH_ANOTHER_TRY = 0.25  # a quality this little above the one needed is tried again too
_CLEARLY_BETTER = 0.1  # what a second try must add to the quality, unless it ends a warning

_NOT_READ = regex.compile(f"{STAND_IN.pattern}|{PRIVATE_USE.pattern}")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_UNSPACED = regex.compile(rf"[{UNSPACED}&&\p{{L}}]", regex.V1)
_SENTENCE_END = regex.compile(r"(?<!\.\.)\p{Sentence_Terminal}[\s\p{Pe}\p{Pi}\p{Pf}\"']{0,4}$")


class _Candidate(Protocol):
    @property
    def text(self) -> str: ...


_T = TypeVar("_T", bound=_Candidate)


class Judgement(NamedTuple):
    """What the checker says of one translation."""

    quality: float | None = None  # from 0 to 1, or None if it cannot be judged
    needed: float = 0.0  # below this quality, the meaning has changed
    has_failed: bool = False  # the checker should have judged it, and did not answer

    @property
    def is_changed(self) -> bool:
        return self.quality is not None and self.quality < self.needed

    def warnings(self, source: str) -> tuple[Notice, ...]:
        if self.is_changed:
            return (checks.notice(checks.MEANING, source),)
        return (UNCHECKED,) if self.has_failed else ()


def is_wanted(score: float | None, tokens: int, has_faults: bool, task: Task) -> bool:
    """Whether to judge a translation that the model wrote with this score, in so many tokens."""
    if score is None or not task.checker:
        return False
    # CTranslate2 divides a score by the length raised to the penalty, which is a mean only at 1.
    mean = score * max(tokens, 1) ** (task.decoding.length_penalty - 1)
    return task.quality or has_faults or bool(mean < task.checker.doubt_below)


def best_of(
    source: str,
    first: _T,
    second_tries: Steps[list[_T]],
    checker: Checker,
    read: Callable[[str], str] = str,
) -> Steps[list[tuple[_T, Judgement]]]:
    """The translation to return and, if that is a second try, the other sound ones, best first.

    `second_tries` is run only if `first` is poor. `read` turns a text's spans into stand-ins, if
    they are not that yet.
    """
    source = read(source)
    (verdict,) = yield from judge(source, [read(first.text)], checker)
    if verdict.quality is None or verdict.quality >= verdict.needed + _WORTH_ANOTHER_TRY:
        return [(first, verdict)]
    others = [
        other
        for other in (yield from second_tries)
        if other.text != first.text and not checks.copies_more(source, first.text, other.text)
    ]
    verdicts = yield from judge(source, [read(other.text) for other in others], checker)
    least = verdict.needed if verdict.is_changed else verdict.quality + _CLEARLY_BETTER
    better = [
        (other, each)
        for other, each in zip(others, verdicts, strict=True)
        if each.quality is not None and each.quality >= least
    ]
    return sorted(better, key=lambda pair: -(pair[1].quality or 0)) or [(first, verdict)]


def judge(source: str, outputs: Sequence[str], checker: Checker) -> Steps[list[Judgement]]:
    """A judgement for each translation of one source."""
    source, outputs = _legible(source), [*map(_legible, outputs)]
    words = _WORD.findall(source.lower())
    letters = checks.size("".join(words))
    is_label = len(words) < _FEWEST_WORDS and not (
        letters >= _FEWEST_UNSPACED and _UNSPACED.search(source)
    )
    if is_label or not (tokens := _tokens(source, checker)):
        return [Judgement()] * len(outputs)
    asks = {
        output: Match(tokens, others)
        for output in outputs
        if not _is_copy(words, output) and (others := _tokens(output, checker))
    }
    answers = dict(zip(asks, (yield [*asks.values()]) if asks else (), strict=True))
    is_sentence = _SENTENCE_END.search(source[-8:])
    needed = checker.warn_below * (1 if is_sentence else min(letters / _LONG_PHRASE, 1))

    def judgement(output: str) -> Judgement:
        if not (answer := answers.get(output)):
            return Judgement(has_failed=output in asks)
        repetition = _repetition(words, _WORD.findall(output.lower()))
        quality = checker.scale.scaled(answer[0].score) - repetition
        return Judgement(round(min(max(quality, 0.0), 1.0), 3), needed)

    return [*map(judgement, outputs)]


def _legible(text: str) -> str:
    return " ".join(_NOT_READ.sub(" ", text).split())


def _is_copy(source_words: list[str], output: str) -> bool:
    """A copy matches its source perfectly, which says nothing of it as a translation."""
    words = set(_WORD.findall(output.lower()))
    return len(words.intersection(source_words)) >= _MOST_COPIED * len(words)


def _tokens(text: str, checker: Checker) -> tuple[str, ...] | None:
    """The checker's input for a text, or None if it cannot read all of it."""
    codec = checker.codec
    pieces = codec.pieces(text)
    if not 0 < len(pieces) <= checker.max_tokens - codec.overhead:
        return None
    is_legible = len(codec.unknown(pieces)) <= _MOST_UNKNOWN * len(pieces)
    return tuple(codec.frame(pieces)) if is_legible else None


def _repetition(source: list[str], output: list[str]) -> float:
    """How much more the output repeats itself than the source, which a match does not show.

    Single words count half, since some languages repeat their articles far more than others.
    """
    single = _repeated(output) - _repeated(source)
    pairs = _repeated([*itertools.pairwise(output)]) - _repeated([*itertools.pairwise(source)])
    return max(single, 0) / 2 + max(pairs, 0)


def _repeated(items: Sequence[Hashable]) -> float:
    return 1 - len(set(items)) / len(items) if items else 0.0
