"""Detects languages on a thread of its own, on which requests take turns."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from ct2serve.core import detection, planning
from ct2serve.core.daemon_pool import DaemonPool
from ct2serve.core.detection import Detected, Guess
from ct2serve.core.options import Options
from ct2serve.core.planning import Plan
from ct2serve.core.routing import Router

T = TypeVar("T")

_AT_ONCE = 16  # texts in one turn


class Detector:
    """It sets no deadline, since a file has none."""

    def __init__(self) -> None:
        self._thread = DaemonPool(1, "detection")

    async def rank(self, texts: Sequence[str], offered: Sequence[str]) -> list[Guess]:
        return await self._run(lambda: detection.rank(detection.sample(texts), offered))

    async def plans(
        self, router: Router, texts: Sequence[str], options: Options, context: Sequence[str]
    ) -> list[Plan]:
        """Each text's way. If the texts belong together, `context` shows their language."""
        offered = planning.candidates(router, options)

        def detect_from(first: int) -> Callable[[], list[Detected]]:
            some = texts[first : first + _AT_ONCE]
            return lambda: [detection.detect(text, offered) for text in some]

        shared = await self.rank(context, offered) if options.detect_together else None
        found = []
        for first in range(0, len(texts), _AT_ONCE):
            found += await self._run(detect_from(first))
        return [planning.for_detected_source(router, own, shared, options) for own in found]

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
