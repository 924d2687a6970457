"""Counts what requests have used of the server's limits, across all its processes."""

import asyncio
import functools
import time
from collections import Counter
from typing import Any, Literal, Protocol

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.models.source import Release

# What a request can reserve: bytes for its body in memory or on disk, or a place among the document
# jobs.
Allowance = Literal["memory", "disk", "documents"]
# Of a file that waits to be translated. A bulky one has many bytes, but perhaps little text.
FileSize = Literal["small", "bulky", "large"]

_FULL: dict[Allowance, tuple[str, float]] = {
    "memory": ("The server holds as many large requests as it takes.", 2),
    "disk": ("The server holds as many large requests as it takes.", 2),
    "documents": ("The server has as many documents waiting as it takes.", 10),
}
# How many files are translated at once, so that memory stays bounded. Each size has a queue of its
# own, so that no file waits for larger ones.
_AT_ONCE: dict[FileSize, int] = {"small": 8, "bulky": 2, "large": 2}


class Ledger(Protocol):
    """The `LocalLedger` of this process or, in a worker, a proxy for that of the main process."""

    async def reserve(
        self, allowance: Allowance, amount: int, limit: int, replacing: int = 0
    ) -> Release:
        """Take `amount`, or refuse if that would pass `limit` and anyone else holds some.

        `replacing` is what the caller holds already, and will release once it has this.
        """

    async def take_turn(self, size: FileSize) -> Release:
        """Wait until a file of this size may be translated."""

    async def spend(self, owner: str, what: str, count: int, limit: int) -> None:
        """Count against a key's limit for one minute, or refuse."""

    def add_characters(self, owner: str, count: int) -> None: ...

    async def characters(self, owner: str) -> int:
        """The sum of `add_characters` for a key, since the server started."""


class LocalLedger:
    """A `Ledger` that keeps the counts itself."""

    def __init__(self) -> None:
        self._held: Counter[Allowance] = Counter()
        self._turns = {size: asyncio.Semaphore(count) for size, count in _AT_ONCE.items()}
        self._characters: Counter[str] = Counter()

    async def reserve(
        self, allowance: Allowance, amount: int, limit: int, replacing: int = 0
    ) -> Release:
        if (others := self._held[allowance] - replacing) and others + amount > limit:
            message, retry_after = _FULL[allowance]
            raise Unavailable("overloaded", f"{message} Try again shortly.", retry_after)
        self._held[allowance] += amount
        return lambda: self._held.subtract({allowance: amount})

    async def take_turn(self, size: FileSize) -> Release:
        await self._turns[size].acquire()
        return self._turns[size].release

    async def spend(self, owner: str, what: str, count: int, limit: int) -> None:
        from limits import RateLimitItemPerMinute

        windows, item = self._windows, RateLimitItemPerMinute(limit)
        if not windows.test(item, owner, what, cost=count):  # `hit` charges for a refusal too
            wait = windows.get_window_stats(item, owner, what).reset_time - time.time()
            raise Unavailable("rate_limited", f"This key may send {limit:,} {what} a minute.", wait)
        windows.hit(item, owner, what, cost=count)

    def add_characters(self, owner: str, count: int) -> None:
        self._characters[owner] += count

    async def characters(self, owner: str) -> int:
        return self._characters[owner]

    @functools.cached_property
    def _windows(self) -> Any:
        from limits.storage import MemoryStorage
        from limits.strategies import FixedWindowRateLimiter

        return FixedWindowRateLimiter(MemoryStorage())
