"""Moves a meter as the batches of a pipeline's rounds are answered."""

from collections.abc import Sequence

from ct2serve.core.meter import Meter
from ct2serve.text.steps import Ask, Match, OnAnswered, asks_to_come

# Only a round's answers show which of its sentences need a check or a second try. This share of
# the largest round is set aside for those.
_SECOND_TRIES = 0.15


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

    def begin(self, asks: Sequence[Ask]) -> OnAnswered:
        """The next round. Returns what to give the model with its own asks, less the checker's."""
        self._answered(self._waiting)
        sizes = [len(ask.source) for ask in asks if not isinstance(ask, Match)]
        if sizes:
            self._waiting = sum(sizes)
            self._largest = max(self._largest, self._waiting)
            unasked = asks_to_come(asks) * self._waiting / len(sizes)
            self._later = unasked + _SECOND_TRIES * self._largest
        return lambda indices: self._answered(sum(sizes[index] for index in indices))

    def _answered(self, tokens: int) -> None:
        if tokens:
            share = tokens / (self._waiting + self._later)
            self._waiting -= tokens
            self._meter.advance(share * self._meter.left)
