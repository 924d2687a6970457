"""DeepL's routes for documents: upload one, ask for its status, and download it."""

import secrets
from typing import Any

from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.server.documents import Handle, Upload
from ct2serve.server.http.call import Call, Json
from ct2serve.server.protocols.deepl.options import SharedFields
from ct2serve.server.protocols.deepl.wire import v2
from ct2serve.server.protocols.forms import Fields, read, upload
from ct2serve.server.protocols.replies import attachment


class _Upload(SharedFields):
    filename: str | None = None
    output_format: str | None = None


class _Key(Fields):
    document_key: str


@v2.route("POST", "/document", takes_file=True)
@v2.route("POST", "/document/", takes_file=True)  # as DeepL's Java client writes it
async def submit(call: Call) -> Response:
    sent, body = await upload(call), await read(call, _Upload)
    file = Upload(body.filename or sent.name, sent.content)
    if (wanted := body.output_format) and f".{wanted}".lower() != file.suffix.lower():
        message = f"A file keeps its format, so 'output_format' cannot be {quoted(wanted)}."
        raise BadRequest("unsupported_option", message)
    # The client asks for the status at once, and then only every five seconds. Waiting a moment
    # here lets a small file be done by its first question.
    handle = await call.backend.documents.submit(
        call.caller, file, body.job_options(), secrets.token_hex(32).upper(), wait=True
    )
    return Json({"document_id": handle.id, "document_key": handle.key})


@v2.route("GET POST", "/document/{id}")
async def status(call: Call) -> Response:
    found = await call.backend.documents.status(call.caller, await _handle(call))
    state = "translating" if found.state == "queued" else found.state
    reply: dict[str, Any] = {"document_id": found.id, "status": state}
    if found.characters is not None:
        reply["billed_characters"] = found.characters
    if found.error:
        reply["error_message"] = found.error.message
    if found.warnings:
        reply["warnings"] = found.warnings
    return Json(reply)


@v2.route("GET POST", "/document/{id}/result")
async def result(call: Call) -> Response:
    return attachment(*await call.backend.documents.result(call.caller, await _handle(call)))


async def _handle(call: Call) -> Handle:
    return Handle(call.path_params["id"], (await read(call, _Key)).document_key)
