"""Waiting out the faults that are no fault of a file."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ct2serve.bundle.errors import RequestError
from ct2serve.server.documents.tracker import Tracker

RATE_LIMITED = "rate_limited"

_TRIES_FOR_MEMORY = 3  # the file itself may be what uses it up
_LONGEST_PAUSE = 60  # seconds


async def patiently(
    translate: Callable[[], Awaitable[None]], tracker: Tracker, patience: float
) -> None:
    """Try again after each fault that may pass. A job has no turn meanwhile, so it delays nobody.

    A key's next minute always comes. Any other fault is raised once the job has got no further for
    `patience` seconds.
    """
    faults, furthest, give_up_at = 0, -1.0, 0.0
    while True:
        try:
            await tracker.pay()  # so that a file is not read again only to go on waiting
            return await translate()
        except RequestError as error:
            if (pause := error.retry_after) is None:
                raise
            if error.code != RATE_LIMITED:
                if (share := tracker.standing.share) > furthest:
                    faults, furthest, give_up_at = 0, share, time.monotonic() + patience
                faults += 1
                is_hopeless = error.code == "out_of_memory" and faults >= _TRIES_FOR_MEMORY
                if is_hopeless or time.monotonic() > give_up_at:
                    raise
                pause = min(pause * faults, _LONGEST_PAUSE)
            tracker.hold_up(without_traceback(error))
        await asyncio.sleep(pause)


def without_traceback(error: RequestError) -> RequestError:
    """An error that is kept would otherwise keep all that was read of its file."""
    error.__context__ = error.__cause__ = None
    return error.with_traceback(None)
