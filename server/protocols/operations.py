"""Routes for those who run the server: probes, metrics and administration."""

from typing import Any

from starlette.responses import PlainTextResponse, Response

from ct2serve.bundle.errors import Unavailable
from ct2serve.server import metrics as exposition
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols import schemas
from ct2serve.server.protocols.native import describe_all, render_error

protocol = Protocol("", render_error)

_PROBE: dict[str, Any] = {"response_model": schemas.StatusReply, "responses": schemas.errors(503)}
_NAME = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}


@protocol.route("GET", "/health", "public", None, **_PROBE)
async def health(call: Call) -> Response:
    """Fails only when restarting the process would help."""
    if reason := await call.backend.broken():
        raise Unavailable("needs_restart", reason)
    return Json({"status": "ok"})


@protocol.route("GET", "/ready", "public", None, **_PROBE)
async def ready(call: Call) -> Response:
    """Whether to send this replica traffic."""
    models = call.backend.models
    if call.backend.stopping:
        raise Unavailable("shutting_down", "The server is stopping.")
    if not models.started:
        raise Unavailable("starting", "The models are loading.", retry_after=1)
    if models.broken or not models.usable:
        raise Unavailable("not_ready", "The server cannot translate now. See /models.")
    return Json({"status": "ready"})


@protocol.route("GET", "/metrics", "public", response_class=PlainTextResponse)
async def metrics(call: Call) -> Response:
    """Prometheus's text format."""
    return Response(await call.backend.scrape(), media_type=exposition.CONTENT_TYPE)


@protocol.route(
    "POST",
    "/admin/reload",
    "admin",
    response_model=schemas.ReloadReply,
    responses=schemas.errors(401, 403, 409, 429),
)
async def reload(call: Call) -> Response:
    """Read the config file again, and apply it whole or not at all."""
    later = await call.backend.reload()
    return Json({**describe_all(call.backend.models), "needs_restart": later})


@protocol.route(
    "POST",
    "/admin/models/{name}/unload",
    "admin",
    response_model=schemas.StatusReply,
    responses=schemas.errors(401, 403, 404, 429),
    openapi_extra={"parameters": [_NAME]},
)
async def unload(call: Call) -> Response:
    """Free a model's memory, once its requests are done. Its next request loads it again."""
    await call.backend.service.unload(name := call.path_params["name"])
    return Json({"status": call.backend.models.by_name(name).status})
