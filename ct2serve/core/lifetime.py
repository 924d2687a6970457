"""What becomes of our threads when the process forks or exits.

Both events stop a thread wherever it is. After a fork, the child would find the locks that the
thread held, in MKL for example, taken for ever. At exit, Python ends a daemon thread that returns
from CTranslate2 in a way that aborts the process. So each of our threads does its work inside
`working`, a short piece at a time, and both events wait until none is inside.
"""

import atexit
import contextlib
import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from ct2serve.bundle.errors import UserError

T = TypeVar("T")

# The longest waits for a piece of work, such as a batch or the loading of a model, in seconds.
_FORK_WAIT = 60
_EXIT_WAIT = 10


class _Threads:
    """Which of this process's threads are working, and which have paused the others."""

    def __init__(self, forked_at_work: bool = False) -> None:
        self.forked_at_work = forked_at_work  # the fork that made this process could not wait
        self.working: set[int] = set()
        self.pausing: set[int] = set()
        self._changed = threading.Condition()

    def start_work(self) -> None:
        me = threading.get_ident()
        with self._changed:
            while self.pausing and me not in self.pausing:
                self._changed.wait()
            self.working.add(me)

    def end_work(self) -> None:
        with self._changed:
            self.working.discard(threading.get_ident())
            if self.pausing:
                self._changed.notify_all()

    @property
    def are_paused(self) -> bool:
        return self.working <= self.pausing

    def pause(self, seconds: float) -> None:
        with self._changed:
            self.pausing.add(threading.get_ident())
            self._changed.wait_for(lambda: self.are_paused, seconds)

    def resume(self) -> None:
        with self._changed:
            self.pausing.discard(threading.get_ident())
            self._changed.notify_all()


_threads = _Threads()
_tied: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
_exit_steps: list[Callable[[], None]] = []


@contextlib.contextmanager
def working() -> Iterator[None]:
    """A piece of work that a fork or the exit waits for. Pieces do not nest."""
    threads = _threads
    threads.start_work()
    try:
        yield
    finally:
        threads.end_work()


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """A break in a piece of work, in which to wait for other threads, since they may be paused."""
    threads = _threads
    was_working = threading.get_ident() in threads.working
    threads.end_work()
    try:
        yield
    finally:
        if was_working:
            threads.start_work()


def has_paused_the_others() -> bool:
    """Whether our threads stand still for this one, which must therefore not wait for them."""
    return threading.get_ident() in _threads.pausing


def require_sound_process() -> None:
    if _threads.forked_at_work:
        raise UserError(
            "This process was forked while its parent was inside the engine, which may have left "
            "it locked. Start processes with the method 'spawn', in place of 'fork'."
        )


def tie_to_process(owner: object) -> None:
    """Never free `owner` in a forked child, or at exit.

    This is for an object that ends threads or closes an event loop when it is freed. It would wait
    for threads that no longer run, or take the parent's sockets out of the parent's loop.
    """
    _tied[id(owner)] = owner


def before_exit(step: Callable[[], None]) -> None:
    """Run `step` after the program's own exit handlers, and before our threads are paused."""
    _exit_steps.append(step)


class ProcessLocal(Generic[T]):
    """A value of which each process makes its own, at first use. It is tied to that process.

    `make` must start nothing, since threads that race may each call it.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[_Threads, T] = {}

    def get(self) -> T:
        if _threads not in self._values:
            tie_to_process(self._values.setdefault(_threads, self._make()))
        return self._values[_threads]


def _abandon_tied() -> None:
    for reference in _tied.valuerefs():
        # A list of them would not do, since Python empties modules at exit.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(reference()))


def _start_child() -> None:
    global _threads
    _abandon_tied()
    _threads = _Threads(_threads.forked_at_work or not _threads.are_paused)


def _skip_native_teardown() -> None:
    """Have the process end, with its status, as soon as Python has finished.

    C++ libraries would next free their static objects, and crash a batch that still uses them.
    """
    libc = ctypes.CDLL(None)
    libc.fflush(None)
    if on_exit := getattr(libc, "on_exit", None):
        on_exit(libc._exit, None)  # the latest handler runs first, and is given the status


class _LastExitHandler:
    """Python frees its exit handlers once all have run, so `__del__` comes after the last.

    The program's own handlers can thus still translate, whenever they were registered.
    """

    exiting = False  # handlers are also freed without having run, as in a multiprocessing child

    def __call__(self) -> None:
        self.exiting = True

    def __del__(self) -> None:
        if self.exiting:
            _abandon_tied()
            for step in _exit_steps:
                step()
            _threads.pause(_EXIT_WAIT)
            if not _threads.are_paused:
                _skip_native_teardown()


atexit.register(_LastExitHandler())
os.register_at_fork(
    before=lambda: _threads.pause(_FORK_WAIT),
    after_in_parent=lambda: _threads.resume(),
    after_in_child=_start_child,
)
