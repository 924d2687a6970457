"""DeepL's keys, errors and language codes."""

from collections.abc import Iterable

from starlette.responses import Response

from ct2serve.bundle.errors import RequestError
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.language_codes import plain_code
from ct2serve.server.protocols.forms import fields
from ct2serve.server.statuses import status_of
from ct2serve.text.languages import distance

# The client knows a bad key only by 403, and repeats a request five times after any 5xx.
_STATUSES = {
    "missing_key": 403,
    "invalid_key": 403,
    "invalid_request": 400,
    "model_refused": 400,
    "state_full": 456,
}
_VARIANTS = {"EN": ["EN-GB", "EN-US"], "PT": ["PT-BR", "PT-PT"]}  # the client refuses EN and PT


def _render_error(error: RequestError) -> Response:
    status = _STATUSES.get(error.code, status_of(error))
    return Json({"message": error.message, "code": error.code}, status)


async def _find_key(call: Call) -> str | None:
    scheme, _, key = call.headers.get("authorization", "").partition(" ")
    if scheme.lower() in ("deepl-auth-key", "bearer"):
        return key.strip()
    return str((await fields(call)).get("auth_key", ""))  # old clients still send it


v2 = Protocol("/v2", _render_error, _find_key)
v3 = Protocol("/v3", _render_error, _find_key)


def source_code(code: str) -> str:
    return plain_code(code).upper()


def target_codes(codes: Iterable[str]) -> set[str]:
    found = set()
    for code in codes:
        found.update(_VARIANTS.get(language := source_code(code), [language]))
        if language == "ZH":
            found.add("ZH-HANS" if distance("zh-Hant", code) is None else "ZH-HANT")
    return found
