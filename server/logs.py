"""The log: plain or JSON lines on standard error, which never hold a user's text or a key."""

import json
import logging
import time
import traceback
from contextvars import ContextVar

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

log = logging.getLogger("ct2serve")


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record).items()
        details = "".join(f" {name}={value}" for name, value in fields if value is not None)
        # Later lines are indented, so that none can pass for an entry of its own.
        message = _message(record).replace("\n", "\n    ")
        return f"{_time(record)} {record.levelname} {message}{details}"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": _time(record), "level": record.levelname, "message": _message(record)}
        return json.dumps(entry | {n: v for n, v in _fields(record).items() if v is not None})


def _time(record: logging.LogRecord) -> str:
    return (
        f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(record.created))}.{record.msecs:03.0f}Z"
    )


def _fields(record: logging.LogRecord) -> dict[str, object]:
    return {**getattr(record, "fields", {}), "request_id": request_id.get()}


def _message(record: logging.LogRecord) -> str:
    """An exception is shown by its type and its place: its own words may quote a user's text."""
    if not record.exc_info or not (error := record.exc_info[1]):
        return record.getMessage()
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{record.getMessage()}\n{frames}{type(error).__name__}"


def configure(log_format: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if log_format == "json" else _Plain())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    # Its warnings repeat what the access log says of bad requests, as fast as clients send them.
    logging.getLogger("uvicorn").setLevel(logging.ERROR)
