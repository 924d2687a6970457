"""The life of a document job, across the replicas that share `state_dir`.

Until a job is done, its entry holds the upload and its options, and the replica that works on it
touches the entry every few seconds. If that stops, the next replica that is asked for the job's
status takes it over. Deleting the entry cancels the job, on whichever replica it runs.

To each other, a server's workers are replicas too. But they also ask each other about a job, so
that its progress shows, and its deletion takes effect, at once.
"""

import asyncio
import contextlib
import hmac
import logging
import secrets
import sys
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO, Literal, NamedTuple

from ct2serve.bundle.errors import BadRequest, RequestError, Unavailable
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.fields import FileFields
from ct2serve.core.models.source import Release
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats import format_of
from ct2serve.server.documents.translation import (
    FileTranslator,
    JobOptions,
    Tracker,
    Upload,
    size_of,
)
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.keys import Caller
from ct2serve.server.ledger import Ledger
from ct2serve.server.state.folder import Place, StoredEntry
from ct2serve.server.state.store import Store

log = logging.getLogger("ct2serve")

_WAIT_SECONDS = 2  # the longest that an upload's reply waits to report a fault in the file
_TOUCH_SECONDS = 2
_ABANDONED_SECONDS = 10
_ATTEMPTS = 3  # so that a document which crashes its server does not crash every replica in turn


class Handle(NamedTuple):
    """What a client needs to ask for its document."""

    id: str
    key: str = ""  # DeepL's protocol has this second secret


class Status(NamedTuple):
    id: str
    state: Literal["queued", "translating", "done", "error"]
    progress: float  # from 0 to 1
    characters: int | None
    warnings: list[dict[str, Any]]
    error: RequestError | None
    skipped: dict[str, int] | None = None  # the texts and characters that patterns left out


class _Running(NamedTuple):
    task: asyncio.Task[RequestError | None]
    tracker: Tracker


class Documents:
    """Takes files, translates them, and keeps the results until `document_ttl` has passed."""

    def __init__(
        self,
        service: Service,
        glossaries: Glossaries,
        store: Store,
        settings: Callable[[], ServerConfig],
        ledger: Ledger,
        ask_other_workers: Callable[[str, Place], Awaitable[list[Any]]],
    ) -> None:
        self._glossaries, self._store, self._settings = glossaries, store, settings
        self._ledger, self._ask_other_workers = ledger, ask_other_workers
        self._service, self._translator = service, FileTranslator(service, ledger)
        self._running: dict[Place, _Running] = {}

    @property
    def tasks(self) -> list[asyncio.Task[Any]]:
        """The jobs that this replica is working on."""
        return [running.task for running in self._running.values()]

    async def prepare_upload(self) -> None:
        """Make sure that `state_dir` exists, since a large upload goes there as it arrives."""
        await self._store.scratch_folder()

    def disk_faults(self) -> contextlib.AbstractContextManager[None]:
        """Write an upload to `state_dir` inside this."""
        return self._store.disk_faults()

    async def submit(
        self, caller: Caller, upload: Upload, options: JobOptions, key: str = "", wait: bool = False
    ) -> Handle:
        """Start a job. A fault that shows within two seconds is raised here, and no job remains.

        It returns once the file has been accepted or, with `wait`, once it has been translated.
        """
        place = Place("documents", caller.owner, secrets.token_hex(16).upper())
        stored = options.model_dump(exclude_defaults=True)
        head = {"key": key, "status": "translating", "attempts": 1, "name": upload.name}
        size = size_of(upload.content)
        leave = await self._admit(upload)
        try:
            await self._store.write_file(place, head := head | {"options": stored}, upload.content)
        except BaseException:
            leave()
            raise
        task, tracker = self._start(caller, place, head, size, leave)
        accepted = asyncio.create_task(tracker.accepted.wait())
        try:
            awaited: list[asyncio.Task[Any]] = [task] if wait else [task, accepted]
            await asyncio.wait(awaited, timeout=_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and (error := task.result()):
                raise error
        except BaseException:  # nobody will learn its id
            task.cancel()
            await self._store.delete(place)
            raise
        finally:
            accepted.cancel()
        return Handle(place.id, key)

    async def status(self, caller: Caller, handle: Handle) -> Status:
        place, entry = await self._find(caller, handle)
        if _is_abandoned(entry) and place not in self._running:
            entry = await self._store.change(place, _take_over) or entry
            if entry.head["status"] == "translating" and not entry.idle:
                leave = await self._ledger.reserve("documents", 1, sys.maxsize)  # never refused
                self._start(caller, place, entry.head, len(entry.body), leave)
        head = entry.head
        if head["status"] == "translating":
            started, share = await self._progress(place)
            return Status(place.id, "translating" if started else "queued", share, None, [], None)
        if head["status"] == "error":
            return Status(place.id, "error", 0, None, [], _stored_error(head))
        # Warnings that were stored before they had locations get the widest one.
        warnings = [
            each | {"location": each.get("location", "the file")}
            for each in head.get("warnings", [])
        ]
        characters, skipped = head["billed_characters"], head.get("skipped")
        return Status(place.id, "done", 1, characters, warnings, None, skipped)

    async def result(self, caller: Caller, handle: Handle) -> tuple[str, BinaryIO]:
        """The translated file's name and content. The caller closes it."""
        place, entry = await self._find(caller, handle)
        if entry.head["status"] == "translating":
            raise Unavailable("document_not_ready", "The document is still being translated.", 5)
        if entry.head["status"] == "error":
            raise BadRequest("document_failed", entry.head["error_message"])
        if not (opened := await self._store.open(place)):
            raise self._unknown()
        return entry.head["name"], opened[1]

    async def delete(self, caller: Caller, handle: Handle) -> None:
        """Cancel the job if it is running, and forget it."""
        try:
            await self._find(caller, handle)
        except RequestError as error:
            if error.code != "state_damaged":
                raise
        await self._store.delete(place := _place(caller, handle))
        if not self.cancel_here(place):
            await self._ask_other_workers("cancel_document", place)

    def cancel_here(self, place: Place) -> bool:
        """Cancel a job if it runs in this process, and say whether it did."""
        running = self._running.get(place)
        return bool(running and running.task.cancel())

    def progress_here(self, place: Place) -> tuple[bool, float] | None:
        """If a job runs in this process, whether its turn has come, and the share that is done."""
        running = self._running.get(place)
        return (running.tracker.started, running.tracker.share) if running else None

    async def translate_now(
        self, caller: Caller, upload: Upload, options: Options
    ) -> tuple[str, dict[str, Any]]:
        """Translate while the client waits. Returns an id for `fetch`, and the result's facts."""
        # A browser sends nothing but the link, so the id is the secret and the file has no owner.
        place = Place("files", "", str(uuid.uuid4()))
        leave = await self._admit(upload)
        try:
            async with self._translator.turn(upload.name, size_of(upload.content)):
                with await self._store.scratch_file() as output:
                    tracker = Tracker(caller)
                    facts = await self._translator.translate(upload, output, options, None, tracker)
                    await self._store.write_file(place, {"name": facts["name"]}, output)
        finally:
            leave()
        return place.id, facts

    async def fetch(self, id: str) -> tuple[str, BinaryIO]:
        """The name and content of what `translate_now` made. The caller closes it."""
        if opened := await self._store.open(Place("files", "", id)):
            return opened[0]["name"], opened[1]
        kept = self._settings().document_ttl
        raise BadRequest("unknown_file", f"There is no such file. Files are kept for {kept:g} s.")

    async def _admit(self, upload: Upload) -> Release:
        format_of(upload.suffix)
        most = self._settings().limits.max_queued_requests
        return await self._ledger.reserve("documents", 1, most)

    async def _find(self, caller: Caller, handle: Handle) -> tuple[Place, StoredEntry]:
        place = _place(caller, handle)
        entry = await self._store.read(place, body=False)
        if not entry or not hmac.compare_digest(entry.head["key"].encode(), handle.key.encode()):
            raise self._unknown()
        return place, entry

    def _unknown(self) -> BadRequest:
        kept = self._settings().document_ttl
        message = f"There is no document with that id and key. Documents are kept for {kept:g} s."
        return BadRequest("unknown_document", message)

    async def _progress(self, place: Place) -> tuple[bool, float]:
        if here := self.progress_here(place):
            return here
        for started, share in filter(None, await self._ask_other_workers("progress", place)):
            return started, share
        entry = await self._store.read(place._replace(kind="progress"), body=False)
        return (True, entry.head["share"]) if entry else (False, 0)

    def _start(
        self, caller: Caller, place: Place, head: dict[str, Any], size: int, leave: Release
    ) -> _Running:
        tracker = Tracker(caller)
        task = asyncio.create_task(self._work(place, head, size, tracker))
        self._running[place] = _Running(task, tracker)
        task.add_done_callback(lambda _: self._running.pop(place))
        task.add_done_callback(lambda _: leave())
        return self._running[place]

    async def _work(
        self, place: Place, head: dict[str, Any], size: int, tracker: Tracker
    ) -> RequestError | None:
        """Store the job's outcome, and return what went wrong."""
        touching = asyncio.create_task(self._keep_touching(place, tracker))
        try:
            job = JobOptions.model_validate(head["options"])
            # The memory is taken before the wait, so that no reload changes it for an accepted job.
            own = job.fields and await self._service.with_memory(job.fields.options())
            async with self._translator.turn(head["name"], size):
                options = own or await job.deepl_options(self._glossaries, place.owner)
                await self._translate(place, head, options, job.fields, tracker)
            return None
        except RequestError as caught:
            error = caught
        except Exception:
            log.exception("A document failed.")
            error = RequestError("internal_error", "The server failed on this document.")
        finally:
            touching.cancel()
            with contextlib.suppress(RequestError):  # the store has logged it
                await self._store.delete(place._replace(kind="progress"))
        # After a fault that may pass, such as a model that is reloading, the job is left as it is,
        # so that it is taken over.
        if error.retry_after is None or head["attempts"] >= _ATTEMPTS:
            with contextlib.suppress(RequestError):
                await self._store.change(place, lambda _: _failed(head, error))
        return error

    async def _translate(
        self,
        place: Place,
        head: dict[str, Any],
        options: Options,
        fields: FileFields | None,
        tracker: Tracker,
    ) -> None:
        with await self._store.scratch_file() as source, await self._store.scratch_file() as output:
            if not await self._store.copy_body(place, source):
                return  # it was deleted while it waited
            upload = Upload(head["name"], source)
            facts = await self._translator.translate(upload, output, options, fields, tracker)
            done = {"key": head["key"], "status": "done"} | facts
            await self._store.write_file(place, done, output, only_replace=True)

    async def _keep_touching(self, place: Place, tracker: Tracker) -> None:
        while True:
            await asyncio.sleep(min(_TOUCH_SECONDS, self._settings().document_ttl / 2))
            with contextlib.suppress(RequestError):
                if not await self._store.touch(place):  # another replica has deleted it
                    self._running[place].task.cancel()
                elif tracker.started:
                    progress = StoredEntry({"share": tracker.share})
                    await self._store.write(place._replace(kind="progress"), progress)


def _place(caller: Caller, handle: Handle) -> Place:
    return Place("documents", caller.owner, handle.id.upper())


def _is_abandoned(entry: StoredEntry) -> bool:
    return entry.head["status"] == "translating" and entry.idle > _ABANDONED_SECONDS


def _take_over(entry: StoredEntry) -> StoredEntry | None:
    if not _is_abandoned(entry):
        return None  # another replica was first
    if entry.head["attempts"] >= _ATTEMPTS:
        message = f"Its translation was interrupted {_ATTEMPTS} times. Send it again."
        return _failed(entry.head, RequestError("document_failed", message))
    return StoredEntry(entry.head | {"attempts": entry.head["attempts"] + 1}, entry.body)


def _failed(head: dict[str, Any], error: RequestError) -> StoredEntry:
    failure = {"error_code": error.code, "error_message": error.message}
    return StoredEntry({"key": head["key"], "status": "error"} | failure)


def _stored_error(head: dict[str, Any]) -> RequestError:
    return RequestError(head.get("error_code", "document_failed"), head["error_message"])
