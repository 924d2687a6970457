"""`Protocol`: a family of routes with one way to send a key and one shape of error.

Every route is made here, so one check guards them all. A route needs a key unless it is declared
public.
"""

import logging
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ct2serve.bundle.errors import RequestError, Unavailable
from ct2serve.server.http.call import Call

log = logging.getLogger("ct2serve")

Access = Literal["user", "admin", "public"]
Endpoint = Callable[[Call], Awaitable[Response]]


async def bearer_key(call: Call) -> str | None:
    scheme, _, key = call.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


@dataclass
class Protocol:
    """Add an endpoint with `@protocol.route("POST", "/path")`."""

    prefix: str
    render_error: Callable[[RequestError], Response]
    find_key: Callable[[Call], Awaitable[str | None]] = bearer_key
    routes: list["Route"] = field(default_factory=list)

    def route(
        self,
        methods: str,
        path: str,
        access: Access = "user",
        takes: type[BaseModel] | None = None,
        takes_file: bool = False,
        **description: Any,
    ) -> Callable[[Endpoint], Endpoint]:
        """A decorator that adds a route. `methods` has spaces between its names, as in "GET POST".

        A route with a `description` (FastAPI's keywords) appears in the OpenAPI document, with
        `takes` as its body. With `takes_file`, the body is a form that holds a document.
        """

        def add(endpoint: Endpoint) -> Endpoint:
            route = Route(self, methods, path, access, endpoint, takes, takes_file, description)
            self.routes.append(route)
            return endpoint

        return add

    def error(self, error: RequestError) -> Response:
        response = self.render_error(error)
        if error.retry_after is not None:
            response.headers["Retry-After"] = str(max(math.ceil(error.retry_after), 1))
        if response.status_code == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response


class Route(APIRoute):
    """FastAPI matches and describes the route. Its handler is replaced, because it would read a
    body of any size before the key is checked, and costs more than a cached translation does."""

    def __init__(
        self,
        protocol: Protocol,
        methods: str,
        path: str,
        access: Access,
        endpoint: Endpoint,
        takes: type[BaseModel] | None,
        takes_file: bool,
        description: dict[str, Any],
    ) -> None:
        self.protocol, self.access, self._endpoint = protocol, access, endpoint
        self._takes_file = takes_file
        extra = description.pop("openapi_extra", {})
        if takes:
            kind = "multipart/form-data" if takes_file else "application/json"
            content = {kind: {"schema": _self_contained(takes.model_json_schema())}}
            extra["requestBody"] = {"required": True, "content": content}
        if access != "public":
            extra["security"] = [{"key": []}] if access == "admin" else [{"key": []}, {}]
        super().__init__(
            protocol.prefix + path,
            lambda: None,
            methods=methods.split(),
            name=endpoint.__name__,
            operation_id=endpoint.__name__,
            description=endpoint.__doc__,
            include_in_schema=bool(description),
            openapi_extra=extra,
            **description,
        )
        self.app = self._handle

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive, self._takes_file)
        try:
            response = await self._respond(call)
            await response(scope, receive, send)
        finally:
            call.release()

    async def _respond(self, call: Call) -> Response:
        scope, keys = call.scope, call.backend.keys
        try:
            if self.access != "public":
                check = keys.admin if self.access == "admin" else keys.user
                wanted = self.access == "admin" or keys.required
                await call.charge_to(check(await self.protocol.find_key(call) if wanted else None))
            return await self._endpoint(call)
        except Exception as error:
            return self.protocol.error(reported(error, scope))


def _self_contained(schema: dict[str, Any]) -> Any:
    """The schema with its definitions in their places, since inside the OpenAPI document a
    reference to `#/$defs` would lead nowhere."""
    definitions = schema.pop("$defs", {})

    def expanded(part: Any) -> Any:
        if isinstance(part, list):
            return [*map(expanded, part)]
        if not isinstance(part, dict):
            return part
        defined = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else {}
        return {key: expanded(each) for key, each in (defined | part).items() if key != "$ref"}

    return expanded(schema)


class ExactRoutes:
    """Hands a request for a route with no parameters straight to it, and any other to FastAPI.

    Our routes use none of FastAPI's layers, which cost a tenth of a short request's time.
    """

    def __init__(self, api: FastAPI) -> None:
        self._api = api
        self._routes = {
            (method, route.path): route
            for route in reversed(api.routes)  # so that the first of two is kept
            if isinstance(route, Route) and not route.param_convertors
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := self._routes.get((scope["method"], scope["path"])):
            scope["app"], scope["route"] = self._api, route
            await route.app(scope, receive, send)
        else:
            await self._api(scope, receive, send)


def reported(error: Exception, scope: Scope) -> RequestError:
    """What the client is told of an exception. One that we did not expect is logged."""
    if isinstance(error, MemoryError):
        message = "The server ran out of memory. Try again, or send less at once."
        error = Unavailable("out_of_memory", message, retry_after=5)
    elif not isinstance(error, RequestError):
        log.error("A request failed.", exc_info=error)
        message = "The server failed on this request. Its log has the place, by request id."
        error = RequestError("internal_error", message)
    scope["error"] = error.code
    return error
