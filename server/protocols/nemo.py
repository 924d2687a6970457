"""The routes that NeMo Curator's NMT backend calls.

See docs/how-to/connect-a-client.md.
"""

import base64
from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from ct2serve.core.options import Options
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol, bearer_key
from ct2serve.server.protocols import operations
from ct2serve.server.protocols.forms import Fields, LanguageCode
from ct2serve.server.protocols.native import render_error
from ct2serve.server.protocols.replies import warnings


class _Translate(Fields):
    texts: Annotated[list[str], Field(fail_fast=True)]
    src_lang: Annotated[LanguageCode, Field(min_length=1)]
    tgt_lang: Annotated[LanguageCode, Field(min_length=1)]


async def _find_key(call: Call) -> str | None:
    """The client has no setting for a key, but it sends a password that stands in the address."""
    scheme, _, credentials = call.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return await bearer_key(call)
    try:
        return base64.b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return None


protocol = Protocol("/nemo", render_error, _find_key)
protocol.route("GET", "/health", "public")(operations.health)


@protocol.route("POST", "/translate")
async def translate(call: Call) -> Response:
    body = await call.parse(_Translate)
    options = Options(source=body.src_lang, target=body.tgt_lang, allow_same_language=True)
    results = await call.backend.service.translate(body.texts, options, call.caller)
    reply = {"translations": [result.text for result in results]}
    listed = [
        {"index": index, **warning}
        for index, result in enumerate(results)
        for warning in warnings(result.warnings).get("warnings", ())
    ]
    return Json(reply | {"warnings": listed} if listed else reply)
