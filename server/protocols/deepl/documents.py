"""DeepL's documents: uploaded, translated in the background, asked after, and downloaded.

Until it is done, the entry holds the upload and its options, and the replica at work on it keeps
touching it. If that stops, the next replica that is asked for its status takes it over.
"""

import asyncio
import contextlib
import hmac
import logging
import secrets
from typing import Any

from pydantic import InstanceOf
from starlette.responses import Response

from ct2serve.bundle.errors import (
    BadRequest,
    RequestError,
    Unavailable,
    quoted,
)
from ct2serve.server.access import Caller
from ct2serve.server.protocols import files, foreign
from ct2serve.server.protocols.call import Call, Json
from ct2serve.server.protocols.deepl.options import Options
from ct2serve.server.protocols.deepl.wire import owner, v2
from ct2serve.server.protocols.fields import Fields, Upload, fields, read
from ct2serve.server.state.folder import Entry, Place
from ct2serve.server.station import Station

log = logging.getLogger("ct2serve")

# Seconds. The client asks at once and then every five, so a short wait saves a small file those.
_WAIT = 2
_TOUCH = 2
_ABANDONED = 10
_ATTEMPTS = 3  # a document that ends its process must not end every replica in turn

_running: dict[Place, asyncio.Task[RequestError | None]] = {}


class _Upload(Options):
    file: InstanceOf[Upload]
    filename: str | None = None
    output_format: str | None = None


class _Handle(Fields):
    document_key: str


@v2.route("POST", "/document")
async def upload(call: Call) -> Response:
    assert call.caller
    if not isinstance((await fields(call)).get("file"), Upload):
        raise BadRequest("invalid_request", "Send a multipart form, with a file named 'file'.")
    body, store = await read(call, _Upload), call.station.store
    file = Upload(body.filename or body.file.name, body.file.content)
    if (wanted := body.output_format) and f".{wanted}".lower() != files.suffix(file).lower():
        message = f"A file keeps its format, so 'output_format' cannot be {quoted(wanted)}."
        raise BadRequest("unsupported_option", message)
    place = Place("documents", owner(call), secrets.token_hex(16).upper())
    head: dict[str, Any] = {
        "key": secrets.token_hex(32).upper(),
        "status": "translating",
        "attempts": 1,
        "name": file.name,
        "options": body.model_dump(include=set(Options.model_fields), exclude_defaults=True),
    }
    await store.write(place, entry := Entry(head, file.content))
    task = _start(call.station, call.caller, place, entry)
    try:
        await asyncio.wait([task], timeout=_WAIT)
        if task.done() and (error := task.result()):
            raise error
    except BaseException:  # no one will learn its id
        task.cancel()
        await store.delete(place)
        raise
    return Json({"document_id": place.id, "document_key": head["key"]})


@v2.route("GET POST", "/document/{id}")
async def status(call: Call) -> Response:
    assert call.caller
    place, entry = await _find(call, body=False)
    if _is_abandoned(entry) and place not in _running:
        entry = await call.station.store.change(place, _take_over) or entry
        if entry.body and entry.head["status"] == "translating":
            _start(call.station, call.caller, place, entry)
    shown = ("status", "billed_characters", "error_message", "warnings")
    return Json({"document_id": place.id} | {k: v for k, v in entry.head.items() if k in shown})


@v2.route("GET POST", "/document/{id}/result")
async def result(call: Call) -> Response:
    _, entry = await _find(call, body=True)
    if entry.head["status"] == "translating":
        raise Unavailable("document_not_ready", "The document is still being translated.", 5)
    if entry.head["status"] == "error":
        raise BadRequest("document_failed", entry.head["error_message"])
    return files.attachment(entry.head["name"], entry.body)


async def _find(call: Call, body: bool) -> tuple[Place, Entry]:
    key = (await read(call, _Handle)).document_key
    place = Place("documents", owner(call), call.path_params["id"].upper())
    entry = await call.station.store.read(place, body)
    if not entry or not hmac.compare_digest(entry.head["key"].encode(), key.encode()):
        raise BadRequest(
            "unknown_document",
            "There is no document with that id and document_key. Documents are kept for "
            f"{call.station.settings.document_ttl:g} s.",
        )
    return place, entry


def _is_abandoned(entry: Entry) -> bool:
    return entry.head["status"] == "translating" and entry.idle > _ABANDONED


def _take_over(entry: Entry) -> Entry | None:
    if not _is_abandoned(entry):
        return None  # another replica was first
    if entry.head["attempts"] >= _ATTEMPTS:
        return _failed(entry, f"Its translation was interrupted {_ATTEMPTS} times. Send it again.")
    return Entry(entry.head | {"attempts": entry.head["attempts"] + 1}, entry.body)


def _failed(entry: Entry, message: str) -> Entry:
    return Entry({"key": entry.head["key"], "status": "error", "error_message": message})


def _start(
    station: Station, caller: Caller, place: Place, entry: Entry
) -> asyncio.Task[RequestError | None]:
    task = _running[place] = asyncio.create_task(_work(station, caller, place, entry))
    task.add_done_callback(lambda _: _running.pop(place))
    return task


async def _work(
    station: Station, caller: Caller, place: Place, entry: Entry
) -> RequestError | None:
    """Stores the outcome, and returns what went wrong."""
    touching = asyncio.create_task(_keep_touching(station, place))
    try:
        await station.store.write(place, await _translate(station, caller, entry))
        return None
    except RequestError as caught:
        error = caught
    except Exception:
        log.exception("A document failed.")
        error = RequestError("internal_error", "The server failed on this document.")
    finally:
        touching.cancel()
    # What may pass, such as an overload or this replica's end, leaves it to be taken over.
    if error.retry_after is None or entry.head["attempts"] >= _ATTEMPTS:
        with contextlib.suppress(RequestError):  # the store has logged it
            await station.store.write(place, _failed(entry, error.message))
    return error


async def _translate(station: Station, caller: Caller, entry: Entry) -> Entry:
    head = entry.head
    job = await Options.model_validate(head["options"]).job(station, caller)
    done = await files.translate_file(station, Upload(head["name"], entry.body), job, caller)
    outcome = {"status": "done", "name": done.name, "billed_characters": done.characters}
    return Entry({"key": head["key"]} | outcome | foreign.warnings(done.warnings), done.content)


async def _keep_touching(station: Station, place: Place) -> None:
    while True:
        await asyncio.sleep(min(_TOUCH, station.settings.document_ttl / 2))
        with contextlib.suppress(RequestError):
            await station.store.touch(place)
