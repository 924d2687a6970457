"""One client's connection. uvicorn's own waits for ever on a slow client, takes headers of any
size, and lets a request run on after its client has gone."""

import asyncio
import socket
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from ct2serve.bundle.errors import BadRequest, RequestError, TooLarge
from ct2serve.core.config.schema import Limits
from ct2serve.server.http.tracking import GONE, Tracking
from ct2serve.server.statuses import CLIENT_GONE, status_of

_SLOWEST = 16 * 2**10  # bytes a second; each so many bytes received add a second to the timeout
_FRAMING = 8  # the most that chunked encoding may multiply a body's size; one-byte chunks give 6
_UNREAD_MS = 60_000  # how long a client may leave a reply unread


def _largest_body(limits: Limits) -> int:
    return max(limits.max_body_bytes, limits.max_document_bytes)


class Connection(HttpToolsProtocol):
    """Adds limits on time and size to uvicorn's protocol, and cancels a request if its client
    disconnects."""

    _timer: asyncio.TimerHandle | None = None
    _running: tuple[asyncio.Task[None], RequestResponseCycle] | None = None
    _in_head = _in_body = False
    _received = 0  # bytes of the request that is being read
    _since = 0.0  # when that request began, or when the wait for one did

    @property
    def _tracking(self) -> Tracking:
        assert isinstance(self.config.app, Tracking)
        return self.config.app

    @property
    def _limits(self) -> Limits:
        return self._tracking.backend.settings.limits

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, option, _UNREAD_MS)
        self._since = self.loop.time()
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        if self._timer:
            self._timer.cancel()
        if self._running:
            task, cycle = self._running
            cycle.disconnected = True
            cycle.scope.setdefault(GONE, CLIENT_GONE)  # type: ignore[misc]
            task.cancel()
            self._running = None

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            self._feed(data)
        except httptools.HttpParserError as error:
            cause = error.__context__  # what one of the callbacks raised
            if not isinstance(cause, RequestError):
                cause = BadRequest("invalid_http", "The request is not valid HTTP/1.1.")
            return self._refuse(cause)
        if self._in_head or self._in_body:
            self._received += len(data)
            self._check_size()
            self._watch()
        elif self.cycle and self._idle:  # the rest of a body that was refused
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def _feed(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            # Java's client offers HTTP/2 in this way, and the parser then skips the body.
            head = [self.parser.get_method() + b" " + self.url + b" HTTP/1.1"]
            head += [name + b": " + value for name, value in self.headers if name != b"upgrade"]
            self.parser = httptools.HttpRequestParser(self)
            self._feed(b"\r\n".join([*head, b"", data[upgrade.args[0] :]]))

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_head, self._received, self._since = True, 0, self.loop.time()

    def on_headers_complete(self) -> None:
        size = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if size > self._limits.max_header_bytes:
            raise self._large_headers()
        if self.parser.get_method() == b"CONNECT":
            raise BadRequest("invalid_http", "This server is no proxy.")
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._in_head, self._in_body = False, True

    def on_message_complete(self) -> None:
        if self._in_body:
            super().on_message_complete()
            self._in_body = False
            # A large body may have paused reading, and a paused socket does not report a
            # disconnect.
            if not self.pipeline:
                self.flow.resume_reading()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        task = self.loop.create_task(cycle.run_asgi(app))
        task.add_done_callback(lambda _: self._on_done(task, cycle))
        self.tasks.add(task)
        self._running = task, cycle

    def _on_done(self, task: asyncio.Task[None], cycle: RequestResponseCycle) -> None:
        self.tasks.discard(task)
        if not cycle.response_complete:  # even the error's reply failed, as when memory runs out
            self.transport.close()
        if self._running and self._running[0] is task:
            self._running = None

    @property
    def _idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _check_size(self) -> None:
        limits = self._limits
        if self._in_head and self._idle and self._received > limits.max_header_bytes:
            self._refuse(self._large_headers())
        elif not self._idle and self._received > _FRAMING * _largest_body(limits) + 2**20:
            self._refuse(BadRequest("invalid_http", "The request's framing does not end."))

    def _large_headers(self) -> RequestError:
        limit = self._limits.max_header_bytes
        message = f"The address and headers are larger than the limit of {limit:,} bytes."
        return TooLarge("headers_too_large", message)

    def _watch(self) -> None:
        if not self._timer:
            self._timer = self.loop.call_later(self._limits.read_timeout, self._check_time)

    def _check_time(self) -> None:
        self._timer, limits = None, self._limits
        if not (self._in_head or self._in_body):
            if not self.cycle:
                self.transport.close()
            return
        if self.pipeline or (self._in_head and not self._idle):  # the client is waiting for us
            self._since = self.loop.time()
        earned = min(self._received, _largest_body(limits)) / _SLOWEST
        if (left := self._since + limits.read_timeout + earned - self.loop.time()) > 0.01:
            self._timer = self.loop.call_later(left, self._check_time)
            return
        message = f"The request did not arrive within read_timeout, {limits.read_timeout:g} s."
        self._refuse(BadRequest("read_timeout", message))

    def _refuse(self, error: RequestError) -> None:
        """Send the error, unless it could be taken for another request's reply, and close."""
        if self.transport.is_closing():
            return
        own = self._in_body and not self.pipeline and not self.cycle.response_started
        if own:
            self.cycle.scope[GONE] = status_of(error)  # type: ignore[literal-required]
        elif not self._in_body:
            self._tracking.backend.metrics.answered("other", status_of(error), 0)
        if own or (self._idle and not self._in_body):
            body = self._tracking.render_error(self.scope["path"] if own else "", error).body
            head = (
                f"HTTP/1.1 {status_of(error)} {HTTPStatus(status_of(error)).phrase}\r\n"
                f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
                "connection: close\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
        self.transport.close()
