"""Reading or writing a file on a thread, in a way that can be cancelled."""

import asyncio
import concurrent.futures
import contextlib
import threading
from collections.abc import Callable
from typing import TypeVar, cast

from ct2serve.core import lifetime
from ct2serve.text import stopping

T = TypeVar("T")


async def in_thread(work: Callable[[], T], piped: bool = False) -> T:
    """Run `work` on a daemon thread.

    A cancel stops the work at its next `stopping.check`, and is passed on only once the thread has
    ended. So the caller keeps its turn, and its files open, for as long as they are in use. The
    interpreter's exit waits too, since a thread that is ended inside pyarrow aborts the process.
    `piped` work may never end, so neither waits for it.
    """
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    stop = threading.Event()

    def fulfil() -> None:
        try:
            with contextlib.nullcontext() if piped else lifetime.working():
                future.set_result(cast(T, stopping.run_until(stop, work)))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    done = asyncio.wrap_future(future)
    try:
        return await asyncio.shield(done)
    except asyncio.CancelledError:
        stop.set()
        done.add_done_callback(lambda _: done.exception())  # nobody wants to hear of an error now
        while not (piped or done.done()):
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([done])
        raise
