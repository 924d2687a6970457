"""The memory of the cards that this process uses, as the driver reports it.

Asking opens the card's CUDA context, which CTranslate2 shares. A context takes hundreds of
megabytes, so only cards that a model was loaded on are ever asked.
"""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass

from ct2serve.core.engine.lasting_thread import LastingThread

_SMALLEST_BLOCK = 2**16
_SCRAPE_WAIT = 0.05  # seconds


@dataclass(frozen=True)
class CardMemory:
    """One card's memory, in bytes. `free` leaves out what other processes hold."""

    free: int
    total: int


class DriverError(Exception):
    """A call of the driver's library failed."""


def read(card: int) -> CardMemory | None:
    """The card's memory, or None if the driver does not report it."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    try:
        with _on(card):
            _call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    except DriverError:
        return None
    return CardMemory(free.value, total.value)


@contextlib.contextmanager
def filled(card: int, leave: int) -> Iterator[None]:
    """Hold all of a card's free memory but about `leave` bytes, to force a shortage."""
    blocks = []
    with _on(card):
        try:
            size = 2**32
            while size >= _SMALLEST_BLOCK and (memory := read(card)):
                size, block = min(size, memory.free - leave), ctypes.c_uint64()
                if size < _SMALLEST_BLOCK:
                    break
                try:
                    _call("cuMemAlloc_v2", ctypes.byref(block), ctypes.c_size_t(size))
                    blocks.append(block)
                except DriverError:  # the free memory is fragmented
                    size //= 2
            yield
        finally:
            for block in blocks:
                _call("cuMemFree_v2", block)


class Monitor:
    """Reads the memory of the cards in use for /metrics, without letting a busy driver stall it."""

    def __init__(self) -> None:
        self._cards: frozenset[int] = frozenset()
        self._thread = LastingThread("card-memory")
        self._reading: Future[None] | None = None
        self._latest: dict[int, CardMemory] = {}

    def watch(self, cards: tuple[int, ...]) -> None:
        self._cards |= set(cards)

    def latest(self) -> dict[int, CardMemory]:
        """Each card's memory. If the driver is busy, the figures are those of an earlier call."""
        if self._cards and (not self._reading or self._reading.done()):
            self._reading = self._thread.submit(self._refresh)
            wait([self._reading], _SCRAPE_WAIT)
        return self._latest

    def _refresh(self) -> None:
        self._latest = {card: memory for card in sorted(self._cards) if (memory := read(card))}


MONITOR = Monitor()  # one for the whole process, like the CUDA contexts


@contextlib.contextmanager
def _on(card: int) -> Iterator[None]:
    _call("cuCtxPushCurrent_v2", _context(card))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", ctypes.byref(ctypes.c_void_p()))


@functools.cache
def _context(card: int) -> ctypes.c_void_p:
    device, context = ctypes.c_int(), ctypes.c_void_p()
    _call("cuInit", 0)
    _call("cuDeviceGet", ctypes.byref(device), card)
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    return context


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(function: str, *arguments: object) -> None:
    try:
        status = getattr(_driver(), function)(*arguments)
    except (OSError, AttributeError) as error:
        raise DriverError(str(error)) from None
    if status:
        raise DriverError(f"{function} returned {status}")
