"""Whether a translation says what its source says, as far as a checker can tell.

In both texts, each protected span is a stand-in. The checker reads neither the spans nor the tags.
`benchmarks/meaning.py` measures what the constants here give.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import regex

from ct2serve.text.characters import PRIVATE_USE, STAND_IN
from ct2serve.text.draft import ModelRun
from ct2serve.text.notices import Notice
from ct2serve.text.scripts import UNSPACED
from ct2serve.text.sentence import checks
from ct2serve.text.steps import Match, Steps, gather
from ct2serve.text.task import Checker, Task

UNCHECKED = Notice(
    "checker_unavailable",
    "The checker is not working, so the meaning was not checked. The log says why.",
)
HYPOTHESES = 4  # of a second search

# An encoder cannot judge a label: `Mount` and the right `Einhängen` look unrelated to it.
_FEWEST_WORDS = 4
_FEWEST_UNSPACED = 20  # letters, in a script that has no spaces between words
# It is also unsure of a phrase: a text with no full stop, or with gaps where its spans were. The
# quality that a phrase needs rises with its letters, up to this many.
_LONG_PHRASE = 80
_MOST_UNKNOWN = 0.2  # share of a text's pieces that the checker may be unable to read
_MOST_COPIED = 0.8  # share of their words that a text and its translation may have in common
_WORTH_ANOTHER_TRY = 0.2  # a quality this little above the one needed is tried again too
_CLEARLY_BETTER = 0.1  # what a second try must add to the quality, unless it ends a warning

_NOT_READ = regex.compile(f"{STAND_IN.pattern}|{PRIVATE_USE.pattern}")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_UNSPACED = regex.compile(rf"[{UNSPACED}&&\p{{L}}]", regex.V1)
_SENTENCE_END = regex.compile(r"(?<!\.\.)\p{Sentence_Terminal}[\s\p{Pe}\p{Pi}\p{Pf}\"']{0,4}$")


class _Candidate(Protocol):
    """One of the model's translations of a sentence."""

    @property
    def text(self) -> str: ...
    @property
    def runs(self) -> tuple[ModelRun, ...]: ...
    @property
    def warnings(self) -> tuple[Notice, ...]: ...


_T = TypeVar("_T", bound=_Candidate)


class Judgement(NamedTuple):
    """What the checker says of one translation."""

    quality: float | None = None  # from 0 to 1, or None if it cannot be judged
    needed: float = 0.0  # below this quality, the meaning has changed
    has_failed: bool = False  # the checker should have judged it, and did not answer

    @property
    def is_changed(self) -> bool:
        return self.quality is not None and self.quality < self.needed

    @property
    def is_poor(self) -> bool:
        return self.quality is not None and self.quality < self.needed + _WORTH_ANOTHER_TRY

    def beats(self, first: "Judgement") -> bool:
        """Whether a second try with this judgement should take the place of the first."""
        if self.quality is None or first.quality is None:
            return False
        if self.is_changed != first.is_changed:
            return first.is_changed
        return self.quality >= first.quality + _CLEARLY_BETTER

    def warnings(self, source: str) -> tuple[Notice, ...]:
        if self.is_changed:
            return (checks.notice(checks.MEANING, source),)
        return (UNCHECKED,) if self.has_failed else ()


def is_wanted(translation: _Candidate, task: Task, checker: Checker) -> bool:
    """Whether to judge it: on request, or if it has a fault, or the model was unsure of a part."""
    if not translation.runs:
        return False
    is_doubtful = any(run.score < checker.doubt_below for run in translation.runs)
    return task.quality or is_doubtful or bool(translation.warnings)


def best_of(
    source: str,
    first: _T,
    second_tries: Iterable[Steps[list[_T]]],
    checker: Checker,
    read: Callable[[str], str] = str,
) -> Steps[list[tuple[_T, Judgement]]]:
    """The translation to return and, if that is a second try, the other good ones, best first.

    The `second_tries` are run one after another, for as long as the best so far is poor. `read`
    turns a text's spans into stand-ins, if they are not that yet.
    """
    source = read(source)

    def judged(translation: _T) -> Steps[Judgement]:
        parts = [(run.source, run.output) for run in translation.runs]
        return judge_with_parts(source, read(translation.text), parts, checker)

    verdict = yield from judged(first)
    ranked = [(first, verdict)]
    waiting = iter(second_tries)
    while ranked[0][1].is_poor and (second_try := next(waiting, None)):
        others = [
            other
            for other in (yield from second_try)
            if other.text != first.text and not checks.copies_more(source, first.text, other.text)
        ]
        ranked += zip(others, (yield from gather(map(judged, others))), strict=True)
        better = [pair for pair in ranked if pair[1].beats(verdict)]
        better.sort(key=lambda pair: (pair[1].is_changed, -(pair[1].quality or 0)))
        ranked = better or [(first, verdict)]
    return ranked


def judge_with_parts(
    source: str,
    output: str,
    parts: Sequence[tuple[str, str]],
    checker: Checker,
    are_guessed: bool = False,
) -> Steps[Judgement]:
    """The judgement of the whole, unless one of its parts has changed its meaning.

    In the whole, a sound part would hide another that is made up. If it is only guessed which
    parts belong together, as little is asked of each as of a phrase.
    """
    own = (
        judge(*part, checker, is_phrase=are_guessed) for part in (parts if len(parts) > 1 else ())
    )
    verdicts = yield from gather([judge(source, output, checker), *own])
    worst = [each for each in verdicts if each.is_changed]
    if not worst and verdicts[0].quality is None:  # the whole may be too long for the checker
        worst = [each for each in verdicts if each.quality is not None]
    return min(worst, key=lambda each: each.quality or 0, default=verdicts[0])


def judge(source: str, output: str, checker: Checker, is_phrase: bool = False) -> Steps[Judgement]:
    is_phrase |= bool(STAND_IN.search(source)) or not _SENTENCE_END.search(source.rstrip()[-8:])
    source, output = _legible(source), _legible(output)
    words, written = _WORD.findall(source.lower()), _WORD.findall(output.lower())
    letters = checks.size("".join(words))
    is_label = len(words) < _FEWEST_WORDS and not (
        letters >= _FEWEST_UNSPACED and _UNSPACED.search(source)
    )
    if is_label or _is_copy(words, written):
        return Judgement()
    if not (one := _tokens(source, checker)) or not (other := _tokens(output, checker)):
        return Judgement()
    (answer,) = yield [Match(one, other)]
    if not answer:
        return Judgement(has_failed=True)
    quality = checker.scale.scaled(answer[0].score) - _repetition(words, written)
    share = min(letters / _LONG_PHRASE, 1) if is_phrase else 1
    return Judgement(round(min(max(quality, 0.0), 1.0), 3), checker.warn_below * share)


def _legible(text: str) -> str:
    return " ".join(_NOT_READ.sub(" ", text).split())


def _is_copy(source: list[str], output: list[str]) -> bool:
    """A copy matches its source perfectly, which says nothing of it as a translation."""
    one, other = set(source), set(output)
    return len(one & other) >= _MOST_COPIED * max(len(one), len(other))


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
