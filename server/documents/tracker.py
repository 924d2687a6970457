"""How far one job is, over all its tries, and whether it has been paid for."""

import asyncio
from typing import NamedTuple

from ct2serve.bundle.errors import RequestError
from ct2serve.server.keys import Caller


class Standing(NamedTuple):
    """What a client is told of a job that has not ended."""

    started: bool = False  # it has its turn
    share: float = 0  # from 0 to just under 1, which is kept for a file that can be fetched
    waiting: dict[str, str] | None = None  # the code and message of a fault that holds it up


class Tracker:
    """The `Follower` of each try at a file. It pays as `caller`, and only once."""

    def __init__(self, caller: Caller, size: int) -> None:
        self.size = size  # bytes
        self.started = False
        self.is_accepted = False  # it was read without fault, and is within the limits
        self.fault: RequestError | None = None  # what it is waiting out
        self.has_news = asyncio.Event()  # set with the first of those two
        self._caller = caller
        self._owed: int | None = None  # characters; None until they are counted
        self._done = self._furthest = 0.0  # bytes

    def begin_try(self, started: bool) -> None:
        self.started, self.fault, self._done = started, None, 0

    def hold_up(self, fault: RequestError) -> None:
        self.started, self.fault = False, fault
        self.has_news.set()

    async def spend_characters(self, count: int) -> None:
        if self._owed is None:
            self._owed = count
        await self.pay()
        self.started = self.is_accepted = True
        self.has_news.set()

    async def pay(self) -> None:
        """Raises `rate_limited` if the key's minute has no room for the file."""
        if self._owed:
            await self._caller.spend_characters(self._owed)
            self._owed = 0

    def advanced(self, size: float) -> None:
        self._done += size
        self._furthest = max(self._furthest, self._done)

    @property
    def standing(self) -> Standing:
        share = round(min(self._furthest / (self.size or 1), 0.999), 3)
        waiting = {"code": self.fault.code, "message": self.fault.message} if self.fault else None
        return Standing(self.started, share, waiting)
