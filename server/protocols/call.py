"""One request, as an endpoint sees it. Its body is read within the limits, or not at all."""

import asyncio
import codecs
import difflib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, to_json
from starlette.requests import Request
from starlette.responses import Response

from ct2serve.bundle.errors import (
    BadRequest,
    TooLarge,
    Unavailable,
    quoted,
)
from ct2serve.server.access import Caller
from ct2serve.server.station import Station

M = TypeVar("M", bound=BaseModel)

_SMALL_BODY = 16 * 2**10  # never refused for lack of room, so that uploads cannot shut out texts
# Parsing such a body can hold the event loop for a tenth of a second. They go one at a time,
# with a pause in which probes and small requests are answered.
_SLOW_BODY, _PAUSE = 256 * 2**10, 0.01
_FAULTS_SHOWN = 5
_MOST_FAULTS = 1000  # to list many more would hold up the event loop


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


class Call(Request):
    station: Station
    caller: Caller | None = None
    _held = 0  # bytes counted in the station's `buffered`

    async def body(self) -> bytes:
        """Starlette's `form` reads what this has kept, so call this first."""
        if hasattr(self, "_body"):
            return self._body
        self._reserve(int(self.headers.get("content-length", 0)))
        parts, size, more = [], 0, True
        while more:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise BadRequest("client_gone", "The client closed the connection.")
            parts.append(message.get("body", b""))
            size, more = size + len(parts[-1]), message.get("more_body", False)
            self._reserve(size)
        self._body = b"".join(parts)
        if size > _SLOW_BODY:
            async with self.station.parsing:
                await asyncio.sleep(_PAUSE)
        return self._body

    async def parse(self, model: type[M]) -> M:
        """The body as JSON, whatever its content type says."""
        body = await self.body()
        try:
            return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
        except ValidationError as error:
            raise refusal(error, model) from None

    def release(self) -> None:
        self.station.buffered -= self._held
        self._held = 0

    def _reserve(self, size: int) -> None:
        station = self.station
        limits = station.settings.limits
        if size > limits.max_body_bytes:
            message = f"The body is larger than the limit of {limits.max_body_bytes:,} bytes."
            raise TooLarge("body_too_large", message)
        if size <= max(self._held, _SMALL_BODY):
            return
        others = station.buffered - self._held
        if others and others + size > limits.max_buffered_bytes:
            message = "The server holds as many large requests as it takes. Try again shortly."
            raise Unavailable("overloaded", message, retry_after=2)
        station.buffered, self._held = others + size, size


def refusal(error: ValidationError, model: type[BaseModel]) -> BadRequest:
    """Why a request does not fit `model`, without quoting its values."""
    if (count := error.error_count()) > _MOST_FAULTS:
        return BadRequest("invalid_request", f"The body has {count:,} unknown or wrong fields.")
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    if faults[0]["type"] == "json_invalid":
        detail = faults[0]["msg"].removeprefix("Invalid JSON: ")
        return BadRequest("invalid_json", f"The body is not valid JSON in UTF-8: {detail}.")
    described = dict.fromkeys(_describe(fault, model) for fault in faults[:_FAULTS_SHOWN])
    return BadRequest("invalid_request", " ".join(described))


def _describe(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if not (location := fault["loc"]):
        return f"The body: {fault['msg'].removeprefix('Value error, ')}."
    field = ".".join(str(part)[:50] for part in location)
    if fault["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(field.lower(), model.model_fields, 1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        return f"There is no field {quoted(field)}.{hint}"
    if fault["type"] == "missing":
        return f"The field {quoted(field)} is missing."
    return f"The field {quoted(field)}: {fault['msg'].removeprefix('Value error, ')}."
