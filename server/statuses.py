"""The HTTP status of each error. A protocol may override some, as its own clients expect."""

from ct2serve.bundle.errors import BadRequest, RequestError, TooLarge, Unavailable

CLIENT_GONE = 499  # nginx's status for a client that left. Only the log and the metrics show it.

_BY_CODE = {
    "missing_key": 401,
    "invalid_key": 401,
    "admin_off": 403,
    "suggestions_off": 403,
    "unknown_document": 404,
    "unknown_file": 404,
    "unknown_glossary": 404,
    "unknown_memory": 404,
    "unknown_model": 404,
    "unknown_route": 404,
    "wrong_method": 405,
    "read_timeout": 408,
    "reload_refused": 409,
    "state_damaged": 410,  # not a 5xx, because clients would retry that
    "invalid_request": 422,
    "overloaded": 429,
    "rate_limited": 429,
    "headers_too_large": 431,
    "client_gone": CLIENT_GONE,
    "deadline_passed": 504,
    "state_full": 507,
}
_BY_KIND: dict[type[RequestError], int] = {BadRequest: 400, TooLarge: 413, Unavailable: 503}


def status_of(error: RequestError) -> int:
    """The status of the error's code, or else the usual one for its kind."""
    of_its_kind = (status for kind, status in _BY_KIND.items() if isinstance(error, kind))
    return _BY_CODE.get(error.code) or next(of_its_kind, 500)
