"""The bound on waiting work. A request is admitted whole, or refused at once."""

from collections import Counter
from collections.abc import Collection, Sequence

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.config.schema import Limits

# Costs are counted in characters of prose. Each text, line, table cell or tag takes work and
# memory, however short it is.
_TEXT_COST = 16
_BREAK_COST = 32
_BREAKS = "\n\r\t|<"


def cost_of(texts: Sequence[str]) -> int:
    """About how much work the texts are, as a number of characters of prose."""
    whole = "".join(texts)
    return len(whole) + _TEXT_COST * len(texts) + _BREAK_COST * sum(map(whole.count, _BREAKS))


class Admission:
    """Counts the requests that each model has accepted and not yet answered, and their cost.

    Each model has its own allowance, so that a flood for one leaves the others open. An idle model
    admits any request. A busy one gives a request at most half of what is free, so that large
    requests never shut out small ones.
    """

    def __init__(self) -> None:
        self._requests: Counter[str] = Counter()
        self._cost: Counter[str] = Counter()

    def enter(self, models: Collection[str], cost: int, limits: Limits) -> int:
        """Admit a request or refuse it. Returns the counted cost, to be passed to `leave`."""
        for model in models:
            if not (requests := self._requests[model]):
                continue
            free = limits.max_queued_characters - self._cost[model]
            if requests >= limits.max_queued_requests or cost > free / 2:
                raise Unavailable(
                    "overloaded",
                    "The server has as much work waiting as it takes. Try again shortly.",
                    retry_after=1 + min(cost, limits.max_characters) // 50_000,
                )
        counted = min(cost, limits.max_queued_characters * 3 // 4)
        for model in models:
            self._requests[model] += 1
            self._cost[model] += counted
        return counted

    def leave(self, models: Collection[str], counted: int) -> None:
        for model in models:
            self._requests[model] -= 1
            self._cost[model] -= counted
