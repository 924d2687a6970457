"""DeepL's keys, errors and language codes."""

from starlette.responses import Response

from ct2serve.bundle.errors import RequestError
from ct2serve.server.disk_full import DiskFull
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol
from ct2serve.server.language_codes import plain_code
from ct2serve.server.protocols.forms import fields
from ct2serve.server.statuses import status_of

# DeepL's clients recognise a bad key only by 403, and repeat a request five times after any 5xx.
_STATUSES = {
    "missing_key": 403,
    "invalid_key": 403,
    "invalid_request": 400,
    "model_refused": 400,
    "state_full": 456,
}


def _render_error(error: RequestError) -> Response:
    own = None if isinstance(error, DiskFull) else _STATUSES.get(error.code)
    status = own or status_of(error)
    return Json({"message": error.message, "code": error.code}, status)


def header_key(call: Call) -> str | None:
    scheme, _, key = call.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() in ("deepl-auth-key", "bearer") else None


async def _find_key(call: Call) -> str | None:
    if (key := header_key(call)) is not None:
        return key
    return str((await fields(call)).get("auth_key", ""))  # old clients still send it


v2 = Protocol("/v2", _render_error, _find_key)
v3 = Protocol("/v3", _render_error, _find_key)


def source_code(code: str) -> str:
    return plain_code(code).upper()
