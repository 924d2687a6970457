"""How much of some work is done. The parts of the work have meters of their own:

    file -> block -> route -> hop -> window -> the batches that answer its sentences

Each tells the one before it only of steps forward, so parts may run side by side.
"""

from collections.abc import Callable, Sequence
from typing import Any


class Meter:
    """Gives `tell` shares of `whole`, which never add up to more. Use it on the event loop."""

    def __init__(self, tell: Callable[[float], Any] | None, whole: float = 1.0) -> None:
        self._tell, self._whole = tell, whole
        self.left = 1.0  # the share that is not done

    @property
    def is_watched(self) -> bool:
        return self._tell is not None

    def advance(self, share: float) -> None:
        if self._tell and (share := min(share, self.left)) > 0:
            self.left -= share
            self._tell(share * self._whole)

    def finish(self) -> None:
        self.advance(self.left)

    def divided(self, sizes: Sequence[float]) -> list["Meter"]:
        """Meters for parts of these sizes, which together are all that is left."""
        if not self._tell:
            return [self] * len(sizes)
        each = self.left / (sum(sizes) or 1)
        return [Meter(self.advance, size * each) for size in sizes]


UNWATCHED = Meter(None)
