"""What the text pipeline asks of the engine, and what it gets back.

The pipeline does no I/O. It is made of generators that yield a list of asks and are sent one
answer for each, so the same code runs behind the scheduler and behind a test's fake model.
"""

from __future__ import annotations  # else an inner function's annotations are built at each call

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from typing import Any, NamedTuple, TypeVar

from ct2serve.text import stopping

T = TypeVar("T")

_WINDOW = 1024  # a round starts at most this many parts, and none once it has this many asks


class Decoding(NamedTuple):
    """Only sentences with equal options can share a batch."""

    beam_size: int = 1
    hypotheses: int = 1  # at most beam_size
    scores: bool = False  # they cost a softmax at every step of a greedy search
    attention: bool = False
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    length_penalty: float = 1.0
    min_length: int = 1
    shortlist: bool = False  # score only the likely tokens, of the bundle's list


class Translate(NamedTuple):
    source: tuple[str, ...]  # the model's whole input, control tokens included
    prefix: tuple[str, ...]  # what the output must begin with, control tokens included
    limit: int  # output that reaches this many tokens is cut there
    decoding: Decoding


class Score(NamedTuple):
    """Answered with one hypothesis, whose score is the sum of `target`'s log-probabilities."""

    source: tuple[str, ...]
    target: tuple[str, ...]


class Match(NamedTuple):
    """An ask for the checker, with its whole input for a text and for that text's translation.

    It is answered with one hypothesis, whose score is their match, or with none if the checker
    has failed.
    """

    source: tuple[str, ...]
    target: tuple[str, ...]


class Hypothesis(NamedTuple):
    tokens: tuple[str, ...]  # with the echoed prefix, without the end token
    score: float = 0.0  # mean log-probability, if scores were asked for
    cut: bool = False
    attention: tuple[tuple[float, ...], ...] = ()  # for each token, a weight per source token


Ask = Translate | Score | Match
Answer = tuple[Hypothesis, ...]  # best first; only a Match may get none
Steps = Generator[list[Ask], list[Answer], T]
OnAnswered = Callable[[list[int]], None]  # takes the indices of asks that a batch has answered


class _PartialRound(list[Ask]):
    """A round that had no room for all the parts. The others will ask about `to_come` times."""

    to_come = 0.0


def asks_to_come(asks: Sequence[Ask]) -> float:
    """About how many asks the parts that did not fit in this round will make."""
    return asks.to_come if isinstance(asks, _PartialRound) else 0.0


def gather(parts: Iterable[Steps[T]], total: int = 0) -> Steps[list[T]]:
    """Run several pipelines side by side, so that their asks share rounds, and so batches.

    Only a window of them runs at a time, and more start as those end. That bounds the work of one
    round and the memory of the whole, however long the text is. A round may have no asks.

    `total` is the number of parts, for `asks_to_come`. A list need not be given one.
    """
    results: list[Any] = []
    waiting: list[tuple[int, Steps[T], int]] = []
    asks: list[Ask] = []
    long: list[_PartialRound] = []  # what the parts that are too long for one round ask in this one
    usual = 0  # the asks of all other parts so far

    def advance(index: int, part: Steps[T], answers: Any) -> None:
        nonlocal usual
        stopping.check()
        try:
            wanted = part.send(answers)
        except StopIteration as end:
            results[index] = end.value
        else:
            waiting.append((index, part, len(wanted)))
            asks.extend(wanted)
            if isinstance(wanted, _PartialRound):
                long.append(wanted)
            else:
                usual += len(wanted)

    def start_more(unstarted: Iterator[Steps[T]]) -> bool:
        """Start parts until the round is full. Returns whether any may be left to start."""
        for _ in range(_WINDOW):
            # A part that yields no ask is pausing in long work, which fills the round too.
            if len(asks) >= _WINDOW or (waiting and not waiting[-1][2]):
                return True
            if (part := next(unstarted, None)) is None:
                return False
            results.append(None)
            advance(len(results) - 1, part, None)
        return True

    unstarted = iter(parts)
    while (has_more := start_more(unstarted)) or waiting:
        if has_more or long:
            left = max((len(parts) if isinstance(parts, Sized) else total) - len(results), 0)
            asks = _PartialRound(asks)
            asks.to_come = left * usual / len(results) + sum(each.to_come for each in long)
        answers = yield asks
        answered, waiting, asks, long, start = waiting, [], [], [], 0
        for index, part, count in answered:
            advance(index, part, answers[start : start + count])
            start += count
    return results
