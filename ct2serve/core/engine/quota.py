"""The CPU threads that all models share."""

import threading
from collections import deque


class CpuQuota:
    """Lends threads to batches in the order of asking, so that no model can starve another."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._free = threads
        self._line: deque[object] = deque()
        self._changed = threading.Condition()

    def acquire(self, threads: int) -> None:
        if not threads:
            return
        with self._changed:
            self._line.append(me := object())
            self._changed.wait_for(lambda: self._line[0] is me and self._free >= threads)
            self._line.popleft()
            self._free -= threads
            self._changed.notify_all()

    def take_if_idle(self, threads: int) -> bool:
        """Take the threads only if they are free now, and nobody is waiting."""
        with self._changed:
            if idle := self._free >= threads and not self._line:
                self._free -= threads
            return idle

    def release(self, threads: int) -> None:
        with self._changed:
            self._free += threads
            self._changed.notify_all()
