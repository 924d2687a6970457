"""A pool of threads that takes no part in the interpreter's exit."""

import contextlib
import functools
import queue
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, ParamSpec, TypeVar

from ct2serve.core import lifetime

P = ParamSpec("P")
T = TypeVar("T")

_Jobs = queue.SimpleQueue[Callable[[], None] | None]  # None ends the threads


class DaemonPool(Executor):
    """Runs jobs on up to `size` threads, which start when they are needed.

    A `ThreadPoolExecutor` would not do. As soon as the main thread ends it refuses new jobs, though
    other threads may still be translating, and the exit then waits for all that it has queued.

    Each job is a piece of work, as `lifetime` means it. The jobs of a `nested` pool are part of the
    piece that waits for them, and so are never paused.
    """

    def __init__(self, size: int, name: str, nested: bool = False) -> None:
        self._size, self._name, self._nested = size, name, nested
        self._jobs = _Jobs()
        self._idle = threading.Semaphore(0)
        self._threads: list[threading.Thread] = []
        self._starting = threading.Lock()
        weakref.finalize(self, self._jobs.put, None).atexit = False

    def submit(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        bound = functools.partial(call, *args, **kwargs)
        self._jobs.put(functools.partial(_complete, bound, future))
        with self._starting:
            if not self._idle.acquire(blocking=False) and len(self._threads) < self._size:
                arguments = self._jobs, self._idle, self._nested
                thread = threading.Thread(None, _work, self._name, arguments, daemon=True)
                thread.start()
                self._threads.append(thread)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the threads, once every job has run or been cancelled by its owner."""
        self._jobs.put(None)
        for thread in self._threads if wait else ():
            thread.join()


def _work(jobs: _Jobs, idle: threading.Semaphore, nested: bool) -> None:
    while job := jobs.get():
        with contextlib.nullcontext() if nested else lifetime.working():
            job()
            del job  # or it would keep its result, such as a model, alive
        idle.release()
    jobs.put(None)  # for the next thread


def _complete(call: Callable[[], Any], future: Future[Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
