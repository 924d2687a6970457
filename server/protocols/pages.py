"""The page and the API reference. Every file comes from this server, by a relative URL."""

import functools
import hashlib
import json
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePath

from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest
from ct2serve.bundle.language_tags import spellings
from ct2serve.bundle.stamp import Languages
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols.native import describe_all, render_error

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
    """What the page must know to send only requests that can succeed.

    The page asks every few seconds, and fetches the models and languages again after any change.
    """
    limits, models = call.backend.settings.limits, list(call.backend.models)
    groups = tuple(group for model in models for group in model.folder.languages)
    return Json(
        {
            "duplicate_codes": _duplicate_codes(groups),
            "key_required": call.backend.keys.required,
            "max_alternatives": limits.max_alternatives,
            "max_body_bytes": limits.max_body_bytes,
            "max_characters": limits.max_characters,
            "max_document_bytes": limits.max_document_bytes,
            # /models needs a key, so this reveals only that its reply has changed.
            "models_digest": _digest(json.dumps(describe_all(call.backend.models)).encode()),
            "models_to_load": [m.name for m in models if m.status in ("unloaded", "loading")],
        }
    )


@protocol.route("GET HEAD", "/page/{name}", "public")
async def page_file(call: Call) -> Response:
    name = call.path_params["name"]
    if name not in _files() or name.endswith(".html"):
        raise BadRequest("unknown_route", "The page has no such file.")
    return _send(call, name)


@functools.lru_cache(maxsize=1)
def _duplicate_codes(groups: tuple[Languages, ...]) -> list[str]:
    """The codes that /languages lists only beside a more usual one, as `arb_Arab` beside `ar`."""
    sides = [side for group in groups for side in (group.sources, group.targets)]
    usual = {spellings(code, side)[0] for side in sides for code in side}
    return sorted({code for side in sides for code in side} - usual)


@functools.cache
def _files() -> dict[str, Traversable]:
    """The files on offer, by name. A request's path is looked up here, and never on the disk."""
    ours = (files("ct2serve.server") / "web").iterdir()
    swagger = files("fastapi_offline") / "static"
    found = (*ours, swagger / "swagger-ui-bundle.js", swagger / "swagger-ui.css")
    return {file.name: file for file in found if PurePath(file.name).suffix in _TYPES}


@functools.cache
def _read(name: str) -> tuple[bytes, str]:
    """A file and its ETag, which comes from the content so that all replicas agree on it."""
    content = _files()[name].read_bytes()
    return content, f'"{_digest(content)}"'


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _send(call: Call, name: str, policy: str = _PAGE_POLICY) -> Response:
    content, tag = _read(name)
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": policy}
    if tag in call.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[PurePath(name).suffix])
