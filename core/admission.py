"""The bound on waiting work. A request is admitted whole, or refused at once."""

from collections import Counter
from collections.abc import Collection

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.config.schema import Limits


class Admission:
    """Each model has its own allowance, so that a flood for one leaves the others open."""

    def __init__(self) -> None:
        self._requests: Counter[str] = Counter()
        self._characters: Counter[str] = Counter()

    def enter(self, models: Collection[str], characters: int, limits: Limits) -> None:
        for model in models:
            if not (requests := self._requests[model]):
                continue
            # A request may take half of what is free, so documents never shut out sentences.
            free = limits.max_queued_characters - self._characters[model]
            if requests >= limits.max_queued_requests or characters > free / 2:
                raise Unavailable(
                    "overloaded",
                    "The server has as much work waiting as it takes. Try again shortly.",
                    retry_after=1 + characters // 50_000,
                )
        for model in models:
            self._requests[model] += 1
            self._characters[model] += characters

    def leave(self, models: Collection[str], characters: int) -> None:
        for model in models:
            self._requests[model] -= 1
            self._characters[model] -= characters
