"""The application: every protocol's routes, over one backend."""

import asyncio
import importlib.metadata
from typing import Any

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from ct2serve.bundle.errors import BadRequest, RequestError
from ct2serve.server.backend import Backend
from ct2serve.server.http.routes import ExactRoutes
from ct2serve.server.http.tracking import Tracking
from ct2serve.server.protocols import (
    deepl,
    deeplx,
    documents,
    libre,
    native,
    nemo,
    opennmt,
    operations,
    pages,
)

# Routes are tried in this order.
PROTOCOLS = (
    native.protocol,
    documents.protocol,
    operations.protocol,
    opennmt.protocol,
    libre.protocol,
    deepl.v2,
    deepl.v3,
    deeplx.protocol,
    nemo.protocol,
    pages.protocol,
)


def render_error(path: str, error: RequestError) -> Response:
    """`error` in the shape of the protocol that `path` belongs to."""
    owners = (each for each in PROTOCOLS if each.prefix and path.startswith(f"{each.prefix}/"))
    return next(owners, native.protocol).error(error)


async def _unrouted(request: Request, cause: Exception) -> Response:
    assert isinstance(cause, HTTPException)
    error = BadRequest("unknown_route", "There is no such route. See /docs.")
    if cause.status_code == 405:
        error = BadRequest("wrong_method", "This route does not take that method.")
    request.scope["error"] = error.code
    response = render_error(request.scope["path"], error)
    response.headers.update(cause.headers or {})
    return response


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        backend: Backend | None = getattr(self.state, "backend", None)
        if url := backend and backend.settings.public_url:  # a reload may change it
            return document | {"servers": [{"url": url}]}
        return document


def create_api() -> FastAPI:
    api = _Application(
        title="ct2serve",
        version=importlib.metadata.version("ct2serve"),
        openapi_url=None,  # turns off FastAPI's own routes; protocols/pages.py has ours
        redirect_slashes=False,
        exception_handlers={HTTPException: _unrouted},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    api.router.routes[:0] = [route for protocol in PROTOCOLS for route in protocol.routes]
    return api


def create_app(backend: Backend) -> Tracking:
    api = create_api()
    api.state.backend, api.state.parsing = backend, asyncio.Lock()  # for `Call`
    app: ASGIApp = ExactRoutes(api)
    if origins := backend.settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    return Tracking(app, backend, render_error)
