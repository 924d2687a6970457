"""Whether a translation says what its source says, as far as a checker can tell.

In both texts, each protected span is a stand-in. The checker reads neither the spans nor the tags.
"""

from collections.abc import Callable, Sequence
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
_FEWEST_WORDS, _FEWEST_LETTERS = 4, 20
_MOST_UNKNOWN = 0.2  # share of a text's pieces that the checker may be unable to read
_REPEAT_WEIGHT = 1.0
_WORTH_ANOTHER_TRY = 0.2  # a quality this little above `warn_below` is tried again too
_CLEARLY_BETTER = 0.1  # what a second try must add to the quality, unless it ends a warning
_NOT_READ = regex.compile(f"{STAND_IN.pattern}|{PRIVATE_USE.pattern}")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_UNSPACED = regex.compile(rf"[{UNSPACED}&&\p{{L}}]", regex.V1)


class _Candidate(Protocol):
    @property
    def text(self) -> str: ...


_T = TypeVar("_T", bound=_Candidate)


class Judgement(NamedTuple):
    quality: float | None = None  # None if the pair cannot be judged
    has_failed: bool = False  # the checker should have judged it, and did not answer

    def is_below(self, quality: float) -> bool:
        return self.quality is not None and self.quality < quality

    def reaches(self, quality: float) -> bool:
        return self.quality is not None and self.quality >= quality

    def warnings(self, source: str, checker: Checker) -> tuple[Notice, ...]:
        if self.is_below(checker.warn_below):
            return (checks.notice(checks.MEANING, source),)
        return (UNCHECKED,) if self.has_failed else ()


def is_wanted(score: float | None, tokens: int, has_faults: bool, task: Task) -> bool:
    """Whether to judge a translation that the model wrote with this score, in so many tokens."""
    if score is None or not task.checker:
        return False
    # CTranslate2 divides a score by the length raised to the penalty, which is a mean only at 1.
    mean = score * tokens ** (task.decoding.length_penalty - 1)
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
    if verdict.quality is None or verdict.quality >= checker.warn_below + _WORTH_ANOTHER_TRY:
        return [(first, verdict)]
    others = [
        other
        for other in (yield from second_tries)
        if other.text != first.text and not checks.copies_more(source, first.text, other.text)
    ]
    verdicts = yield from judge(source, [read(other.text) for other in others], checker)
    ranked = sorted(zip(others, verdicts, strict=True), key=lambda pair: -(pair[1].quality or 0))
    needed = verdict.quality + _CLEARLY_BETTER
    if verdict.is_below(checker.warn_below):
        needed = min(needed, checker.warn_below)
    if not ranked or not ranked[0][1].reaches(needed):
        return [(first, verdict)]
    return [ranked[0], *(pair for pair in ranked[1:] if pair[1].reaches(checker.warn_below))]


def judge(source: str, outputs: Sequence[str], checker: Checker) -> Steps[list[Judgement]]:
    """A judgement for each translation of one source."""
    source = _words(source)
    outputs = [*map(_words, outputs)]
    tokens = _tokens(source, checker) if _is_a_sentence(source) else None
    asks = {
        output: Match(tokens, others)
        for output in (outputs if tokens else ())
        if tokens and not _is_copy(source, output) and (others := _tokens(output, checker))
    }
    answers = dict(zip(asks, (yield [*asks.values()]) if asks else (), strict=True))

    def judgement(output: str) -> Judgement:
        if not (answer := answers.get(output)):
            return Judgement(has_failed=output in asks)
        repeated = max(_repeated_share(output) - _repeated_share(source), 0)
        quality = checker.scale.scaled(answer[0].score) - _REPEAT_WEIGHT * repeated
        return Judgement(round(min(max(quality, 0.0), 1.0), 3))

    return [*map(judgement, outputs)]


def _words(text: str) -> str:
    return " ".join(_NOT_READ.sub(" ", text).split())


def _is_a_sentence(text: str) -> bool:
    words = _WORD.findall(text)
    letters = checks.size("".join(words))
    return letters >= _FEWEST_LETTERS and (
        len(words) >= _FEWEST_WORDS or bool(_UNSPACED.search(text))
    )


def _is_copy(source: str, output: str) -> bool:
    """A copy matches its source perfectly, which says nothing of it as a translation."""
    return set(_WORD.findall(output.lower())) <= set(_WORD.findall(source.lower()))


def _tokens(text: str, checker: Checker) -> tuple[str, ...] | None:
    """The checker's input for a text, or None if it cannot read all of it."""
    codec = checker.codec
    pieces = codec.pieces(text)
    if not 0 < len(pieces) <= checker.max_tokens - codec.overhead:
        return None
    is_legible = len(codec.unknown(pieces)) <= _MOST_UNKNOWN * len(pieces)
    return tuple(codec.frame(pieces)) if is_legible else None


def _repeated_share(text: str) -> float:
    """The share of a text's words that have come before. A match is blind to repetition."""
    words = _WORD.findall(text.lower())
    return 1 - len(set(words)) / len(words) if words else 0.0
