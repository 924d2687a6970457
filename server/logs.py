"""The log: plain or JSON lines on standard error, which never hold a user's text or a key."""

import contextlib
import functools
import json
import logging
import sys
import time
import traceback
from contextvars import ContextVar

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _LineFormatter(logging.Formatter):
    as_json = False

    def format(self, record: logging.LogRecord) -> str:
        return self.line(record.created, record.levelname, _message(record), {})

    def line(self, when: float, level: str, message: str, fields: dict[str, object]) -> str:
        stamp = f"{_second(int(when))}.{int(when % 1 * 1000):03d}Z"
        fields["request_id"] = request_id.get()
        if self.as_json:
            given = {name: value for name, value in fields.items() if value is not None}
            return json.dumps({"time": stamp, "level": level, "message": message, **given})
        details = [f"{name}={value}" for name, value in fields.items() if value is not None]
        # Later lines are indented, so that none can pass for an entry of its own.
        return " ".join([stamp, level, message.replace("\n", "\n    "), *details])


_FORMATTER = _LineFormatter()


@functools.lru_cache(maxsize=1)
def _second(when: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(when))


def _message(record: logging.LogRecord) -> str:
    """An exception is shown by its type and its place: its own words may quote a user's text."""
    if not record.exc_info or not (error := record.exc_info[1]):
        return record.getMessage()
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{record.getMessage()}\n{frames}{type(error).__name__}"


def access(fields: dict[str, object]) -> None:
    """Write an access line directly, since `logging` would take much of a cached request's time."""
    with contextlib.suppress(OSError):  # a full disk must not fail the request
        sys.stderr.write(_FORMATTER.line(time.time(), "INFO", "request", fields) + "\n")


def configure(log_format: str) -> None:
    _FORMATTER.as_json = log_format == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(_FORMATTER)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("ct2serve").setLevel(logging.INFO)
    # uvicorn warns of every bad request. The access log has those, and a client could flood the
    # log.
    logging.getLogger("uvicorn").setLevel(logging.ERROR)
