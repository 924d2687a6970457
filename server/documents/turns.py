"""When a file is translated, and where.

How much text a file has shows only as it is read. So it is first tried within tight bounds, and
one that passes them starts again as a large file. A file with little text thus never waits for a
large one, whatever its bytes.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from ct2serve.core.config.schema import Limits
from ct2serve.core.models.source import Release
from ct2serve.formats import FileFormat
from ct2serve.formats.document import TooMuchText, UnpacksTooFar
from ct2serve.server.documents.child import TooMuchMemory
from ct2serve.server.documents.tracker import Tracker
from ct2serve.server.documents.translation import Bounds
from ct2serve.server.ledger import Ledger

T = TypeVar("T")

_SMALL_CHARACTERS = 2**17
_SMALL_MEMORY = 2**28
# A light file is read on a thread. Any other is worth the time that a process takes to start.
_LIGHT_BYTES, _LIGHT_UNPACKED_BYTES = 2**20, 2**22
_AT_ONCE = 0.1  # seconds, within which a free turn is given, even by another process


class Turn(NamedTuple):
    bounds: Bounds
    in_child: bool


async def in_turn(
    translate: Callable[[Turn], Awaitable[T]],
    kind: FileFormat,
    tracker: Tracker,
    ledger: Ledger,
    limits: Limits,
) -> T:
    """Each call of `translate` has a turn, until it has returned or raised."""
    most = Bounds(
        limits.max_document_characters, limits.max_unpacked_bytes, limits.max_document_memory
    )
    # Unlike a zipped document, a packed dataset does not say beforehand how much it holds.
    is_light = tracker.size <= _LIGHT_BYTES and not (kind.zipped and kind.is_dataset)
    is_large = False
    while True:
        tracker.started = False
        release, is_large = await _take(ledger, is_light, is_large)
        bounds = _tightened(most, is_light, is_large)
        try:
            tracker.begin_try(started=is_large)
            return await translate(Turn(bounds, in_child=not is_light))
        except TooMuchText:
            if bounds.characters == most.characters:
                raise
            is_large = True
        except TooMuchMemory as error:
            if error.limit == most.memory:
                raise
            is_large = True
        except UnpacksTooFar:
            if bounds.unpacked_bytes == most.unpacked_bytes:
                raise
            is_light = False
        finally:
            release()


async def _take(ledger: Ledger, is_light: bool, is_large: bool) -> tuple[Release, bool]:
    """A turn, and whether it is that of a large file."""
    if is_large:
        return await ledger.take_turn("large"), True
    if is_light:
        return await ledger.take_turn("small"), False
    with contextlib.suppress(TimeoutError):  # if nobody is in its way, it is read only once
        async with asyncio.timeout(_AT_ONCE):
            return await ledger.take_turn("large"), True
    return await ledger.take_turn("bulky"), False


def _tightened(most: Bounds, is_light: bool, is_large: bool) -> Bounds:
    if is_light:
        most = most._replace(unpacked_bytes=min(most.unpacked_bytes, _LIGHT_UNPACKED_BYTES))
    if is_large:
        return most
    return most._replace(
        characters=min(most.characters, _SMALL_CHARACTERS), memory=min(most.memory, _SMALL_MEMORY)
    )
