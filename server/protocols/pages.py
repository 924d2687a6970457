"""The page and the API reference. Every file comes from this server, by a relative URL."""

import functools
import hashlib
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath

from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols.native import render_error

protocol = Protocol("", render_error)

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# With trusted types, the browser itself refuses to parse a string as markup.
_PAGE_POLICY = f"{_POLICY}; img-src 'self'; require-trusted-types-for 'script'"
_DOCS_POLICY = f"{_POLICY}; img-src 'self' data:"


@protocol.route("GET HEAD", "/", "public")
async def page(call: Call) -> Response:
    return _send(call, "index.html")


@protocol.route("GET HEAD", "/docs", "public")
async def docs(call: Call) -> Response:
    return _send(call, "docs.html", _DOCS_POLICY)


@protocol.route("GET", "/openapi.json", "public")
async def openapi(call: Call) -> Response:
    return Json(call.app.openapi())


@protocol.route("GET", "/page/settings", "public")
async def page_settings(call: Call) -> Response:
    """What the page must know to send only requests that can succeed."""
    limits = call.backend.settings.limits
    return Json(
        {
            "key_required": call.backend.keys.required,
            "max_alternatives": limits.max_alternatives,
            "max_body_bytes": limits.max_body_bytes,
            "max_characters": limits.max_characters,
            "max_document_bytes": limits.max_document_bytes,
        }
    )


@protocol.route("GET HEAD", "/page/{name}", "public")
async def page_file(call: Call) -> Response:
    name = call.path_params["name"]
    if name not in _files() or name.endswith(".html"):
        raise BadRequest("unknown_route", "The page has no such file.")
    return _send(call, name)


@functools.cache
def _files() -> dict[str, Traversable]:
    """A request's path is only ever a key of this table."""
    ours = (files("ct2serve.server") / "web").iterdir()
    swagger = files("fastapi_offline") / "static"
    found = (*ours, swagger / "swagger-ui-bundle.js", swagger / "swagger-ui.css")
    return {file.name: file for file in found if PurePath(file.name).suffix in _TYPES}


@functools.cache
def _read(name: str) -> tuple[bytes, str]:
    """The tag comes from the content, so that replicas agree on it."""
    content = _files()[name].read_bytes()
    return content, f'"{hashlib.sha256(content).hexdigest()[:32]}"'


def _send(call: Call, name: str, policy: str = _PAGE_POLICY) -> Response:
    content, tag = _read(name)
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": policy}
    if tag in call.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[PurePath(name).suffix])
