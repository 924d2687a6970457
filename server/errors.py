"""Why a request was not served. Each protocol writes these in its own shape."""

import math

from ct2serve.bundle.errors import UserError


class RequestError(UserError):
    status = 400

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.headers = {}
        if retry_after is not None:
            self.headers["Retry-After"] = str(max(math.ceil(retry_after), 1))


class BadRequest(RequestError):
    status = 400


class Unauthorized(RequestError):
    status = 401


class Forbidden(RequestError):
    status = 403


class NotFound(RequestError):
    status = 404


class WrongMethod(RequestError):
    status = 405


class TimedOut(RequestError):
    """The client was too slow."""

    status = 408


class Conflict(RequestError):
    status = 409


class TooLarge(RequestError):
    status = 413


class Invalid(RequestError):
    status = 422


class TooManyRequests(RequestError):
    status = 429


class HeadersTooLarge(RequestError):
    status = 431


class ClientGone(RequestError):
    """Never reaches a client. The status is nginx's, for the log and the metrics."""

    status = 499


class TranslationFailed(RequestError):
    status = 500


class Unavailable(RequestError):
    status = 503


class DeadlinePassed(RequestError):
    status = 504


class StorageFull(RequestError):
    status = 507


def quoted(typed: str) -> str:
    """Something that a client typed, short and escaped, for an error's message."""
    return repr(typed if len(typed) <= 40 else typed[:40] + "…")
