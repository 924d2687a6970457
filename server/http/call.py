"""One request, as an endpoint sees it. Its body is read within the limits, or not at all."""

import asyncio
import codecs
import contextlib
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope

from ct2serve.bundle.errors import BadRequest, TooLarge
from ct2serve.core.fields import refusal
from ct2serve.core.models.source import Release
from ct2serve.server.backend import Backend
from ct2serve.server.keys import ANYONE, Caller, Key
from ct2serve.server.ledger import Allowance

M = TypeVar("M", bound=BaseModel)

# A body up to this size is never refused for lack of memory, so that uploads cannot shut out texts.
_SMALL_BODY = 16 * 2**10
# Parsing a body above this size can hold the event loop for a tenth of a second. Such bodies are
# parsed one at a time, after a pause in which probes and small requests are answered.
_SLOW_BODY, _PAUSE = 256 * 2**10, 0.01
_FORM_AROUND_A_FILE = 2**16  # bytes that a form may add to the size of its file


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


class Call(Request):
    """A request, with the server that it came to and the caller who sent it."""

    def __init__(self, scope: Scope, receive: Receive, takes_file: bool) -> None:
        super().__init__(scope, receive)
        self.backend: Backend = scope["app"].state.backend
        self.caller = Caller(ANYONE, self.backend.ledger)  # until its key has been checked
        self.takes_file = takes_file  # its body may be as large as a document
        self.cleanup = contextlib.ExitStack()  # closed when the reply has been sent
        # The bytes that the body has reserved of each allowance, and how to release them.
        self._reserved: dict[Allowance, tuple[int, Release]] = {}
        self._content: bytes | None = None

    async def charge_to(self, key: Key) -> None:
        """Make the key's holder the caller, and count the request against the key's limit."""
        self.caller = Caller(key, self.backend.ledger)
        await self.caller.spend_request()
        self.scope["caller"] = key.name

    def link(self, path: str) -> str:
        """The address at which the client finds this path of the server."""
        if root := self.backend.settings.public_url:
            return root + path
        is_secure = self.headers.get("x-forwarded-proto", "").startswith("https")
        return f"{'https' if is_secure else 'http'}://{self.url.netloc}{path}"

    async def body(self) -> bytes:
        if self._content is None:
            self._content = b"".join([chunk async for chunk in self.chunks()])
            if len(self._content) > _SLOW_BODY:
                async with self.scope["app"].state.parsing:
                    await asyncio.sleep(_PAUSE)
        return self._content

    async def parse(self, model: type[M]) -> M:
        """The body as JSON, whatever its content type says."""
        body = await self.body()
        try:
            return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            raise refusal(error, model) from None

    async def chunks(self, to_disk: bool = False) -> AsyncIterator[bytes]:
        """The body as it arrives. With `to_disk`, it is a file that the caller writes to disk."""
        reserve = self._reserve_disk if to_disk else self.reserve_memory
        await reserve(int(self.headers.get("content-length", 0)))
        size, more = 0, True
        while more:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise BadRequest("client_gone", "The client closed the connection.")
            chunk, more = message.get("body", b""), message.get("more_body", False)
            await reserve(size := size + len(chunk))
            yield chunk

    async def reserve_memory(self, size: int) -> None:
        """Count this much of the body as held in memory, or refuse it."""
        limits = self.backend.settings.limits
        if size > limits.max_body_bytes:
            message = f"The body is larger than the limit of {limits.max_body_bytes:,} bytes."
            raise TooLarge("body_too_large", message)
        if size > _SMALL_BODY:
            await self._reserve("memory", size, limits.max_buffered_bytes)

    def release(self) -> None:
        while self._reserved:
            _, (_, release) = self._reserved.popitem()
            release()
        self.cleanup.close()

    def require_file_size(self, size: int) -> None:
        if size > (limit := self.backend.settings.limits.max_document_bytes):
            message = f"The file is larger than the limit of {limit:,} bytes."
            raise TooLarge("document_too_large", message)

    async def _reserve_disk(self, size: int) -> None:
        self.require_file_size(size - _FORM_AROUND_A_FILE)
        if size > _SMALL_BODY:
            await self._reserve("disk", size, self.backend.settings.limits.max_state_bytes)

    async def _reserve(self, allowance: Allowance, size: int, limit: int) -> None:
        held, release = self._reserved.get(allowance, (0, lambda: None))
        if size > held:
            self._reserved[allowance] = (
                size,
                await self.backend.ledger.reserve(allowance, size, limit, held),
            )
            release()
