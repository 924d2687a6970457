"""The cache of the engine's answers."""

from collections.abc import Callable, Sequence

from ct2serve.core.cache import Cache
from ct2serve.text.steps import Answer, Ask

_TOKEN_BYTES = 72  # a short string and its place in a tuple
_WEIGHT_BYTES = 32


class SentenceCache:
    """One loaded model's part of the shared cache.

    The key is the ask, which holds every option that changes its answer. A model that is loaded
    again gets new keys, so it never sees the answers of other weights.
    """

    def __init__(self, cache: Cache, count: Callable[[int, int], None]) -> None:
        self._cache = cache
        self._count = count  # hits, misses
        self._version = object()

    def peek(self, ask: Ask) -> Answer | None:
        answer: Answer | None = self._cache.get((self._version, ask))
        return answer

    def look_up(self, asks: Sequence[Ask]) -> list[Answer | None]:
        answers = [self.peek(ask) for ask in asks]
        misses = answers.count(None)
        self._count(len(asks) - misses, misses)
        return answers

    def keep(self, ask: Ask, answer: Answer) -> None:
        tokens = [*ask[0], *ask[1], *(token for each in answer for token in each.tokens)]
        weights = len(ask.source) * sum(len(each.attention) for each in answer)
        size = len(tokens) * _TOKEN_BYTES + sum(map(len, tokens)) + weights * _WEIGHT_BYTES
        self._cache.put((self._version, ask), answer, size)
