"""The process that translates one file, as `child.py` asks.

Its arguments are the descriptors of its channel, the file and the output. Its input is the `Order`.
"""

import asyncio
import contextlib
import gc
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ct2serve.core.channel import Channel
from ct2serve.core.config.resources import Resources
from ct2serve.core.service import Service
from ct2serve.server import children, interpreter, logs
from ct2serve.server.documents.translation import Bounds, Facts, Order, translate_upload
from ct2serve.server.remote_models import RemoteModels, RemoteObserver


class _Job:
    """It is also the file's `Follower`, and passes that news on to the parent."""

    def __init__(self, order: Order, content: int, output: int) -> None:
        self._order = order
        self._content, self._output = os.fdopen(content, "rb"), os.fdopen(output, "r+b")
        handlers: dict[str, Callable[..., Any]] = {}
        self.channel = Channel(handlers)
        self._observer = RemoteObserver(self.channel)
        self._models = RemoteModels(self.channel, self._observer, eager=False)
        handlers |= {
            "update_catalog": self._models.update,
            "start": self._start,
            "translate": self._translate,
        }

    async def _start(self) -> None:
        logs.configure(self._models.catalog.config.server.log_format)
        gc.freeze()

    async def _translate(self, bounds: Bounds, request_id: str | None) -> Facts | OSError:
        logs.request_id.set(request_id)
        service = Service(self._models, Resources, self._observer)
        try:
            with self._content as content, self._output as output:
                return await translate_upload(service, self._order, bounds, content, output, self)
        except OSError as error:
            return error

    async def spend_characters(self, count: int) -> None:
        await self.channel.call("spend_characters", count)

    def advanced(self, size: float) -> None:
        self.channel.tell("advanced", size)


async def _serve(order: Order, end: int, content: int, output: int) -> None:
    job = _Job(order, content, output)
    await job.channel.connect(socket.socket(fileno=end))
    await job.channel.closed.wait()
    os._exit(0)


def _main() -> None:
    descriptors = children.follow_parent()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a server that stops still finishes its files
    with contextlib.suppress(OSError):  # if memory runs out, the kernel kills this process first
        Path("/proc/self/oom_score_adj").write_text("1000")
    interpreter.tune()
    asyncio.run(_serve(pickle.load(sys.stdin.buffer), *descriptors))


_main()
