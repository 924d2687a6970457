"""Running a coroutine so that Ctrl-C ends it cleanly."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def run_interruptibly(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but Ctrl-C cancels the work between two callbacks of the event loop.

    asyncio's own handler cancels at once. If a callback is just then setting the result of the
    future that the work awaits, that callback fails and prints a traceback.
    """
    is_heeded = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(work)

        def interrupt() -> None:
            loop.remove_signal_handler(signal.SIGINT)  # a second Ctrl-C does not wait
            task.cancel()

        if is_heeded:
            loop.add_signal_handler(signal.SIGINT, interrupt)
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
