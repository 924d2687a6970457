"""A worker thread that lives as long as the process."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class LastingThread:
    """Runs calls one after another, always on the same thread, which starts at the first call.

    A `ThreadPoolExecutor` would not do. Python ends its threads before it frees the remaining
    objects at exit, and it waits for a call that hangs in the driver.
    """

    def __init__(self, name: str) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._starting = threading.Lock()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()
        future: Future[T] = Future()
        self._calls.put((call, future))
        return future

    def _work(self) -> None:
        while True:
            _complete(*self._calls.get())  # no variable here keeps a result, such as a model, alive


def _complete(call: Callable[[], T], future: Future[T]) -> None:
    try:
        future.set_result(call())
    except BaseException as error:
        future.set_exception(error)
