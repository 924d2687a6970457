"""What a job's entry in `state_dir` says, and how a failure or a takeover changes it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ct2serve.bundle.errors import RequestError
from ct2serve.formats.document import WHOLE_FILE
from ct2serve.server.state.folder import StoredEntry

_ABANDONED_SECONDS = 10
_ATTEMPTS = 3  # so that a document which crashes its server does not crash every replica in turn


class Status(NamedTuple):
    id: str
    state: Literal["queued", "translating", "done", "error"]
    progress: float  # from 0 to 1
    characters: int | None = None
    warnings: Sequence[dict[str, Any]] = ()
    error: RequestError | None = None
    skipped: dict[str, int] | None = None  # the texts and characters that patterns left out
    waiting: dict[str, str] | None = None  # the code and message of a fault that holds it up


def final_status(id: str, head: dict[str, Any]) -> Status:
    if head["status"] == "error":
        error = RequestError(head.get("error_code", "document_failed"), head["error_message"])
        return Status(id, "error", 0, error=error)
    # Warnings that were stored before they had locations get the widest one.
    warnings = [
        each | {"location": each.get("location", WHOLE_FILE)} for each in head.get("warnings", [])
    ]
    return Status(id, "done", 1, head["billed_characters"], warnings, skipped=head.get("skipped"))


def is_abandoned(entry: StoredEntry) -> bool:
    return entry.head["status"] == "translating" and entry.idle > _ABANDONED_SECONDS


def take_over(entry: StoredEntry) -> StoredEntry | None:
    if not is_abandoned(entry):
        return None  # another replica was first
    if entry.head["attempts"] >= _ATTEMPTS:
        message = f"Its translation was interrupted {_ATTEMPTS} times. Send it again."
        return failed(entry.head, RequestError("document_failed", message))
    return StoredEntry(entry.head | {"attempts": entry.head["attempts"] + 1}, entry.body)


def failed(head: dict[str, Any], error: RequestError) -> StoredEntry:
    failure = {"error_code": error.code, "error_message": error.message}
    return StoredEntry({"key": head["key"], "status": "error"} | failure)
