"""Our own API: files."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest
from ct2serve.core.fields import FileFields, refusal
from ct2serve.formats import FORMATS
from ct2serve.server.documents import Handle, JobOptions, Status
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols import forms, schemas
from ct2serve.server.protocols.native import render_error
from ct2serve.server.protocols.replies import attachment

protocol = Protocol("", render_error)

_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


def _takes_an_id() -> dict[str, Any]:
    id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    return {"parameters": [id]}


@protocol.route(
    "POST",
    "/documents",
    takes=schemas.DocumentRequest,
    takes_file=True,
    status_code=202,
    response_model=schemas.DocumentReply,
    responses=schemas.errors(400, 401, 404, 408, 413, 422, 429, 500, 503, 507),
)
async def submit_document(call: Call) -> Response:
    """Start translating a file. Ask for its status until that is `done` or `error`."""
    upload, documents = await forms.upload(call), call.backend.documents
    options = JobOptions(fields=_file_fields(await forms.fields(call)))
    handle = await documents.submit(call.caller, upload, options)
    return Json(_document(await documents.status(call.caller, handle)), 202)


def _file_fields(form: dict[str, Any]) -> FileFields:
    try:
        # A browser sends an empty field for one that was left out.
        given = schemas.DocumentRequest.model_validate({k: v for k, v in form.items() if v != ""})
        fields = given.model_dump()
        if given.glossary and given.glossary.lstrip().startswith("{"):
            fields["glossary"] = from_json(given.glossary)
        return FileFields.model_validate(fields)
    except ValidationError as error:
        raise refusal(error, schemas.DocumentRequest) from None
    except ValueError as error:
        raise BadRequest("invalid_glossary", f"The glossary is not valid JSON: {error}.") from None


@protocol.route(
    "GET",
    "/documents/{id}",
    response_model=schemas.DocumentReply,
    responses=schemas.errors(401, 404, 429, 503),
    openapi_extra=_takes_an_id(),
)
async def document_status(call: Call) -> Response:
    """How far a file is. Once it is done, `warnings` says what could not be kept, and where."""
    return Json(_document(await call.backend.documents.status(call.caller, _handle(call))))


@protocol.route(
    "GET",
    "/documents/{id}/result",
    response_class=Response,
    responses={200: {"content": _BINARY}} | schemas.errors(400, 401, 404, 429, 503),
    openapi_extra=_takes_an_id(),
)
async def document_result(call: Call) -> Response:
    """The translated file."""
    return attachment(*await call.backend.documents.result(call.caller, _handle(call)))


@protocol.route(
    "DELETE",
    "/documents/{id}",
    status_code=204,
    response_class=Response,
    responses=schemas.errors(401, 404, 429, 503),
    openapi_extra=_takes_an_id(),
)
async def delete_document(call: Call) -> Response:
    """Cancel a file's translation, and forget the file."""
    await call.backend.documents.delete(call.caller, _handle(call))
    return Response(status_code=204)


@protocol.route("GET", "/formats", "public", response_model=schemas.FormatsReply)
async def formats(call: Call) -> Response:
    """The file formats on offer, and the limits on one file."""
    limits = call.backend.settings.limits
    return Json(
        {
            "formats": [
                {"extension": key, "name": each.name}
                | ({"takes_fields": True} if each.is_dataset else {})
                for key, each in FORMATS.items()
            ],
            "max_bytes": limits.max_document_bytes,
            "max_characters": limits.max_document_characters,
        }
    )


def _handle(call: Call) -> Handle:
    return Handle(call.path_params["id"])


def _document(status: Status) -> dict[str, Any]:
    reply: dict[str, Any] = {
        "id": status.id,
        "status": status.state,
        "progress": status.progress,
        "warnings": status.warnings,
    }
    if status.characters is not None:
        reply["characters"] = status.characters
    if status.skipped:
        reply["skipped"] = status.skipped
    if status.waiting:
        reply["waiting"] = status.waiting
    if status.error:
        reply["error"] = {"code": status.error.code, "message": status.error.message}
    return reply
