"""An event loop on a thread of its own, which runs coroutines for other threads."""

import asyncio
import concurrent.futures
import selectors
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

from ct2serve.core import lifetime
from ct2serve.core.daemon_pool import DaemonPool

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_POOL_SIZE = 8
_CANCEL_WAIT = 2  # seconds that the exit gives cancelled calls to tidy up

_running = lifetime.ProcessLocal[set["LoopThread"]](set)


class Stopped(Exception):
    """The thread takes no more calls."""


class LoopThread:
    """The thread starts at the first call. `last` runs when it is stopped, after all the calls."""

    def __init__(self, last: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._last = last
        self._lock = threading.RLock()  # the garbage collector may call `stop` at any moment
        self._loop: _Loop | None = None
        self._thread = threading.Thread(target=self._work, name="ct2serve", daemon=True)
        self._stopping = self._exiting = False
        self._callers: dict[concurrent.futures.Future[Any], threading.Thread] = {}
        self._tasks: set[asyncio.Task[Any]] = set()  # of the calls, until they have tidied up

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._stopping or lifetime.has_paused_the_others():
                work.close()
                raise Stopped
            if not self._loop:
                self._loop = _Loop(_Selector())
                self._thread.start()
                _running.get().add(self)
            call = asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop)
            self._callers[call] = threading.current_thread()
        try:
            return call.result()
        except concurrent.futures.CancelledError:
            if self._exiting:  # only daemon threads are left, and an error would print a traceback
                threading.Event().wait()
            raise
        finally:
            call.cancel()  # after Ctrl-C, the work must not go on
            with self._lock:
                del self._callers[call]

    def stop(self, wait: bool = True) -> None:
        """Take no more calls, and end when those under way have.

        It does not wait for a daemon thread's call, since the program may be on its way out.
        """
        if sys.is_finalizing():  # a daemon thread may have been ended while it held the lock
            return
        with self._lock:
            first, self._stopping = not self._stopping, True
            callers = dict(self._callers)
        if not self._loop:
            return
        if first:
            self._loop.call_soon_threadsafe(self._loop.stop)
        if not wait or lifetime.has_paused_the_others():
            return
        concurrent.futures.wait([call for call, thread in callers.items() if not thread.daemon])
        if all(call.done() for call in callers):
            self._thread.join()

    def cancel_for_exit(self) -> None:
        """Cancel the calls, so that long steps end early, and no draft of a file is left."""

        async def cancel() -> None:
            for task in self._tasks:
                task.cancel()
            await self._calls_ended()

        self._exiting = True
        with self._lock:
            if not self._loop or self._loop.is_closed():
                return
            cancelling = asyncio.run_coroutine_threadsafe(cancel(), self._loop)
        concurrent.futures.wait([cancelling], _CANCEL_WAIT)

    async def _tracked(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return await work

    async def _calls_ended(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _work(self) -> None:
        assert self._loop
        with lifetime.working():
            try:
                self._loop.run_forever()
                self._loop.run_until_complete(self._calls_ended())
                self._loop.run_until_complete(self._last())
            finally:
                with self._lock:
                    self._loop.close()
                _running.get().discard(self)


class _Selector(selectors.DefaultSelector):
    """Makes each turn of the loop a piece of work, between two of which it can be paused."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        with lifetime.waiting():
            return super().select(timeout)


class _Loop(asyncio.SelectorEventLoop):
    """Its `asyncio.to_thread` uses a `DaemonPool`, which `set_default_executor` does not take."""

    def __init__(self, selector: selectors.BaseSelector) -> None:
        super().__init__(selector)
        self._pool = DaemonPool(_POOL_SIZE, "ct2serve-pool")

    def run_in_executor(
        self, executor: concurrent.futures.Executor | None, func: Callable[[*Ts], T], *args: *Ts
    ) -> asyncio.Future[T]:
        return super().run_in_executor(executor or self._pool, func, *args)

    def close(self) -> None:
        super().close()
        self._pool.shutdown(wait=False)


def _cancel_all() -> None:
    for each in list(_running.get()):
        each.cancel_for_exit()


lifetime.before_exit(_cancel_all)
