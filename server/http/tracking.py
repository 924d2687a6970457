"""What every request gets: an id, metrics, a line in the log, and a reply if it is cut off."""

import asyncio
import random
import re
import time
from collections.abc import Callable

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.server import logs
from ct2serve.server.backend import Backend
from ct2serve.server.statuses import CLIENT_GONE

GONE = "ct2serve.gone"  # the scope's key for the status to log, set when the connection closes

_USABLE_ID = re.compile(rb"[\w.:-]{1,64}")
_POLLED = frozenset({"/health", "/ready", "/metrics", "/page/settings"})


def shutting_down() -> Unavailable:
    message = "The server stopped before this request was done. Send it again."
    return Unavailable("shutting_down", message, retry_after=1)


class Tracking:
    """The outermost ASGI application. `Connection` also finds the backend through it."""

    def __init__(
        self, app: ASGIApp, backend: Backend, render_error: Callable[[str, RequestError], Response]
    ) -> None:
        self._app, self.backend, self.render_error = app, backend, render_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0
        identity = _identity(scope)
        logs.request_id.set(identity.decode())

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = [(b"x-request-id", identity), (b"x-content-type-options", b"nosniff")]
                if self.backend.stopping:  # so that the client's next request goes elsewhere
                    headers.append((b"connection", b"close"))
                message["headers"] = [*message["headers"], *headers]
            await send(message)

        try:
            await self._app(scope, receive, reply)
        except asyncio.CancelledError:  # by the connection, or at the end of shutdown_grace
            if gone := scope.get(GONE):
                status = status or gone
            elif not status:
                await self.render_error(scope["path"], shutting_down())(scope, receive, reply)
        finally:
            self._record(scope, status or CLIENT_GONE, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, not the path, which is the client's own text.
        route = getattr(scope.get("route"), "path", "other")
        self.backend.metrics.answered(route, status, seconds)
        if self.backend.settings.access_log and not (route in _POLLED and status == 200):
            fields: dict[str, object] = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "error": scope.get("error"),
                "ms": round(seconds * 1000, 1),
                "client": scope["client"] and scope["client"][0],
                "key": scope.get("caller"),
            }
            logs.access(fields)


def _identity(scope: Scope) -> bytes:
    """The request's id. A load balancer's id is kept, so that its log and ours can be joined."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)
