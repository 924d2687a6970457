"""DeepLX's one route, which pdf2zh and browser extensions speak.

See docs/how-to/connect-a-client.md.
"""

from typing import Annotated, Literal
from urllib.parse import parse_qs

from pydantic import Field
from starlette.responses import Response

from ct2serve.bundle.errors import RequestError
from ct2serve.core.options import Options
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols.deepl.wire import header_key, source_code
from ct2serve.server.protocols.forms import Fields, LanguageCode, Lower, read
from ct2serve.server.protocols.replies import warnings
from ct2serve.server.statuses import status_of


class _Translate(Fields):
    text: str
    target_lang: Annotated[LanguageCode, Field(min_length=1)]
    source_lang: LanguageCode = ""
    tag_handling: Annotated[Literal["", "html", "xml"], Lower] = ""
    # Not in DeepLX, which always gives alternatives. Here they would slow down every request.
    alternatives: int = Field(default=0, ge=0)


def _render_error(error: RequestError) -> Response:
    status = 400 if error.code == "invalid_request" else status_of(error)
    return Json({"code": status, "message": error.message}, status)


async def _find_key(call: Call) -> str | None:
    # Clients paste the key into the address unescaped, so a plus sign is not a space.
    query = parse_qs(call.scope["query_string"].decode(errors="replace").replace("+", "%2B"))
    # DeepLX accepts either place, so a client may send a dummy header beside a key in the address.
    return query["token"][0] if "token" in query else header_key(call)


protocol = Protocol("/deeplx", _render_error, _find_key)


@protocol.route("POST", "/translate")
async def translate(call: Call) -> Response:
    body = await read(call, _Translate)
    options = Options(
        source=body.source_lang or "auto",
        target=body.target_lang,
        format=body.tag_handling or "text",
        join_lines=body.tag_handling == "html",
        alternatives=body.alternatives,
        allow_same_language=True,
    )
    (result,) = await call.backend.service.translate([body.text], options, call.caller)
    reply = {
        "code": 200,
        "data": result.text,
        "source_lang": source_code(result.source),
        "target_lang": body.target_lang,
        "alternatives": [each.text for each in result.alternatives if each.text != result.text],
    }
    return Json(reply | warnings(result.warnings))
