"""Calls between two processes of one server or command, in both directions, over a pair of sockets.

The pair has no name, so no other process can connect to it. That is what makes pickle safe here.
"""

import asyncio
import functools
import itertools
import logging
import pickle
import socket
import struct
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.core.models.source import Release

log = logging.getLogger("ct2serve")

Handlers = Mapping[str, Callable[..., Any]]
# A message is its kind, a call's number, and two values whose meaning depends on the kind.
_Message = tuple[int, int, Any, Any]

_TELL, _CALL, _LEASE = 0, 1, 2  # the values are a handler's name and its arguments
_REPLY = 3  # the values are a result and an error
_END = 4  # no values; the caller has been cancelled, or gives back its lease
_FOLLOWED_CALL = 5  # as `_CALL`, from a caller who wants news before the reply
_NEWS = 6  # the first value is what a followed call has to tell
_LENGTH = struct.Struct("<I")


def gone() -> Unavailable:
    return Unavailable("shutting_down", "A process of the server has ended. Send this again.", 1)


def as_lease(take: Callable[..., Awaitable[Release]]) -> Callable[..., Any]:
    """The handler of a lease that has no value."""

    async def lease(*arguments: Any) -> tuple[None, Release]:
        return None, await take(*arguments)

    return lease


class Channel(asyncio.Protocol):
    """One end of a channel. Messages arrive in the order in which they were sent.

    All that is sent in one turn of the event loop goes in one write, so the cost of a message
    falls as the load rises. When the other end goes, its calls are cancelled and its leases
    released, so a process that is killed leaves nothing behind.
    """

    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers
        self._loop = asyncio.get_running_loop()
        self.closed = asyncio.Event()
        self._transport: asyncio.WriteTransport | None = None
        self._outgoing: list[_Message] = []
        self._incoming = bytearray()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}  # our calls
        self._following: dict[int, Callable[[Any], None]] = {}  # who wants the news of each
        self._open: dict[int, Callable[[], Any]] = {}  # how to end each call or lease of theirs

    async def connect(self, end: socket.socket) -> None:
        await self._loop.create_unix_connection(lambda: self, sock=end)

    def tell(self, name: str, *arguments: Any) -> None:
        """Have the other end call a plain function, and expect no answer."""
        self._send((_TELL, 0, name, arguments))

    async def call(
        self, name: str, *arguments: Any, on_news: Callable[[Any], None] | None = None
    ) -> Any:
        """Run a coroutine function at the other end, and return its result. It can be cancelled.

        With `on_news`, the function gets one more argument: a stand-in for it, which may be called
        until the function returns.
        """
        number = next(self._numbers)
        if not on_news:
            return await self._ask((_CALL, number, name, arguments))
        self._following[number] = on_news
        try:
            return await self._ask((_FOLLOWED_CALL, number, name, arguments))
        finally:
            del self._following[number]

    async def lease(self, name: str, *arguments: Any) -> tuple[Any, Release]:
        """As `call`, for a function that returns a value and a `Release`."""
        number = next(self._numbers)
        value = await self._ask((_LEASE, number, name, arguments))
        return value, functools.partial(self._send, (_END, number, None, None))

    # Sending

    async def _ask(self, message: _Message) -> Any:
        if self.closed.is_set():
            raise gone()
        number = message[1]
        reply = self._waiting[number] = self._loop.create_future()
        self._send(message)
        try:
            return await reply
        except asyncio.CancelledError:
            self._send((_END, number, None, None))
            raise
        finally:
            del self._waiting[number]

    def _send(self, message: _Message) -> None:
        if not self._outgoing:
            self._loop.call_soon(self._flush)
        self._outgoing.append(message)

    def _flush(self) -> None:
        if not self._transport:
            return  # `connection_made` will send what is waiting
        messages, self._outgoing = self._outgoing, []
        if messages and not self._transport.is_closing():
            try:
                data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
                self._transport.write(_LENGTH.pack(len(data)) + data)
            except BaseException:  # calls would otherwise wait for ever for what was lost
                self._transport.abort()
                raise

    # Receiving

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._transport = transport
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        while self._open:
            self._open.popitem()[1]()
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(gone())

    def data_received(self, data: bytes) -> None:
        """If this raises, the event loop logs the error and closes the connection."""
        incoming = self._incoming
        incoming += data
        while len(incoming) >= _LENGTH.size:
            if len(incoming) < (end := _LENGTH.size + _LENGTH.unpack_from(incoming)[0]):
                return
            messages = pickle.loads(incoming[_LENGTH.size : end])
            del incoming[:end]
            for message in messages:
                self._receive(*message)

    def _receive(self, kind: int, number: int, first: Any, second: Any) -> None:
        if kind == _TELL:
            self._handlers[first](*second)
        elif kind == _END:
            if end := self._open.pop(number, None):
                end()
        elif kind == _NEWS:
            if on_news := self._following.get(number):
                on_news(first)
        elif kind != _REPLY:
            task = self._loop.create_task(self._answer(kind, number, first, second))
            self._open[number] = task.cancel
        elif (reply := self._waiting.get(number)) and not reply.done():
            if second:
                reply.set_exception(second)
            else:
                reply.set_result(first)

    async def _answer(self, kind: int, number: int, name: str, arguments: tuple[Any, ...]) -> None:
        result = release = failure = None
        if kind == _FOLLOWED_CALL:
            arguments = (*arguments, lambda news: self._send((_NEWS, number, news, None)))
        try:
            result = await self._handlers[name](*arguments)
            if kind == _LEASE:
                result, release = result
        except (RequestError, MemoryError) as error:
            failure = error
        except Exception:
            log.exception("A call between two processes failed.")
            failure = RequestError("internal_error", "The server failed. Its log has the place.")
        if self._open.pop(number, None):
            if release:
                self._open[number] = release
            self._send((_REPLY, number, result, failure))
        elif release:  # the call was cancelled after its handler had taken the lease
            release()
