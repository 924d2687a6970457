"""A cache that all models share, bounded both in entries and in bytes."""

import threading
from collections.abc import Hashable
from typing import Any

import cachetools

_ENTRY_BYTES = 600  # the key's and the value's own objects, and the table's row


class Cache:
    """An LRU cache. Each key holds a marker of its loaded model, so a reload starts afresh."""

    def __init__(self, entries: int, size: int) -> None:
        # Every entry counts as at least `size / entries` bytes, so the limit on bytes limits their
        # number too.
        self._least = size / entries
        self._size = size + self._least / 2  # so that `entries` entries fit despite rounding
        self._table: cachetools.LRUCache[Hashable, tuple[Any, float]] = cachetools.LRUCache(
            self._size, getsizeof=lambda entry: entry[1]
        )
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._table)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._table.get(key)
        return entry and entry[0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        charge = max(size + _ENTRY_BYTES, self._least)
        if charge <= self._size:
            with self._lock:
                self._table[key] = (value, charge)
