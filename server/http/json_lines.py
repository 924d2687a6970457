"""A reply in JSON Lines, sent while it is being made."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ct2serve.server.http.routes import Protocol, reported
from ct2serve.server.http.tracking import GONE, shutting_down

MEDIA_TYPE = "application/x-ndjson"

SendLine = Callable[[Any], Awaitable[None]]

_HEADERS = [
    (b"content-type", MEDIA_TYPE.encode()),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),  # or nginx would hold the lines back
]


class JsonLines(Response):
    """Sends what `produce` gives it, and then `{"done": true}`.

    An error before the first line is an ordinary reply, with its status. A later one is the last
    line, in the protocol's shape.
    """

    def __init__(self, protocol: Protocol, produce: Callable[[SendLine], Awaitable[None]]) -> None:
        super().__init__()
        self._protocol, self._produce = protocol, produce

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def send_line(line: bytes, more: bool) -> None:
            nonlocal started
            if not started:
                started = True
                await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            await send({"type": "http.response.body", "body": line + b"\n", "more_body": more})

        try:
            await self._produce(lambda content: send_line(to_json(content), more=True))
            last = to_json({"done": True})
        except asyncio.CancelledError:
            if not started or GONE in scope:
                raise
            last = bytes(self._protocol.error(shutting_down()).body)
        except Exception as error:
            reply = self._protocol.error(reported(error, scope))
            if not started:
                return await reply(scope, receive, send)
            last = bytes(reply.body)
        await send_line(last, more=False)
