"""Moves a meter as the batches of a pipeline's rounds are answered."""

from collections.abc import Sequence

from ct2serve.core.meter import Meter
from ct2serve.text.steps import Ask, Match, OnAnswered, asks_to_come

# Only a round's answers show which of its sentences need a check or a second try. So a share of
# the largest round is set aside for those. Some texts need a great many, so each one that comes
# after the last first try makes more expected, and the meter keeps room for them.
_SET_ASIDE = 0.25
_MORE_EXPECTED = 2


class RoundMeter:
    """Work is counted in tokens, since batches run from the longest sentences to the shortest.

    An answer moves the meter by its share of the work that is thought to be left. So a new round
    changes the size of later steps, and never moves the meter back or to its end.
    """

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._waiting = 0  # tokens of the present round
        self._later = 0.0  # those expected after it
        self._largest = 0
        self._has_asked_all = False  # every sentence has had its first try
        self._tried_again = 0  # tokens since then

    def begin(self, asks: Sequence[Ask]) -> OnAnswered:
        """The next round. Returns what to give the model with its own asks, less the checker's."""
        self._answered(self._waiting)
        sizes = [len(ask.source) for ask in asks if not isinstance(ask, Match)]
        if sizes:
            self._waiting = sum(sizes)
            self._largest = max(self._largest, self._waiting)
            self._tried_again += self._waiting if self._has_asked_all else 0
            unasked = asks_to_come(asks) * self._waiting / len(sizes)
            self._has_asked_all = not unasked
            self._later = unasked + _SET_ASIDE * self._largest + _MORE_EXPECTED * self._tried_again
        return lambda indices: self._answered(sum(sizes[index] for index in indices))

    def _answered(self, tokens: int) -> None:
        if tokens:
            share = tokens / (self._waiting + self._later)
            self._waiting -= tokens
            self._meter.advance(share * self._meter.left)
