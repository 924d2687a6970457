"""The progress that a stream's pieces show, and the empty pieces that show nothing else."""

import asyncio
from collections.abc import Callable, Sequence

from ct2serve.core.meter import Meter

_SHORTEST = 200  # characters; a shorter text is done too soon to need empty pieces
_LEAST_STEP = 0.001
_UNFINISHED = 0.999  # the most that any piece but a text's last shows


class StreamProgress:
    """Pieces come in order, so only the first text that is unfinished can show progress.

    Its share is that of all the work which was left when it became the first. The model takes it
    no later than those behind it, so at least that much of it is done. `put_empty` takes a text's
    index and its progress.
    """

    def __init__(self, lengths: Sequence[int], put_empty: Callable[[int, float], None]) -> None:
        self._lengths, self._put_empty = lengths, put_empty
        self.meter = Meter(self._moved)
        self._index, self._shown = 0, 0.0
        self._left_at_start = 1.0

    def of_piece(self, is_last: bool) -> float:
        """The progress of the next piece that has text."""
        if not is_last:
            self._shown = self._done()
            return self._shown
        self._index, self._shown, self._left_at_start = self._index + 1, 0.0, self.meter.left
        return 1.0

    def _done(self) -> float:
        share = 1 - self.meter.left / self._left_at_start if self._left_at_start else 0.0
        return min(share, _UNFINISHED)

    def _moved(self, _: float) -> None:
        """A piece with text may follow in this turn of the event loop, and then says it all."""
        asyncio.get_running_loop().call_soon(self._show)

    def _show(self) -> None:
        is_long = self._index < len(self._lengths) and self._lengths[self._index] >= _SHORTEST
        if is_long and self._done() >= self._shown + _LEAST_STEP:
            self._shown = self._done()
            self._put_empty(self._index, self._shown)
