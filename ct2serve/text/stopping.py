"""Ending a long step early, once its request has been cancelled.

A step that runs on a thread cannot be interrupted from outside. So a loop that reads a whole text
before the first ask calls `check` as it goes, or takes its items through `stoppable`.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class Stopped(BaseException):
    """Nobody waits for the result. As with `CancelledError`, `except Exception` lets it pass."""


class _Current(threading.local):
    stop: threading.Event | None = None


_current = _Current()


def run_until(stop: threading.Event, step: Callable[[], T]) -> T | None:
    """Run `step` on this thread. Once `stop` is set, its next `check` ends it, with no result."""
    _current.stop = stop
    try:
        return step()
    except Stopped:
        return None
    finally:
        _current.stop = None


def check() -> None:
    if _current.stop and _current.stop.is_set():
        raise Stopped


def stoppable(items: Iterable[T]) -> Iterable[T]:
    """The items, with a `check` before each. Outside `run_until` it costs nothing."""
    return _checked(items) if _current.stop else items


def _checked(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        check()
        yield item
