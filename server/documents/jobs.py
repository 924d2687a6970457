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
from typing import Any, BinaryIO, NamedTuple

from ct2serve.bundle.errors import BadRequest, RequestError, Unavailable
from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.models.source import Release
from ct2serve.core.options import Options
from ct2serve.formats import format_of
from ct2serve.server.documents.entries import Status, failed, final_status, is_abandoned, take_over
from ct2serve.server.documents.tracker import Standing, Tracker
from ct2serve.server.documents.translation import Order
from ct2serve.server.documents.translator import FileTranslator
from ct2serve.server.documents.upload import JobOptions, Upload, size_of
from ct2serve.server.documents.waiting import RATE_LIMITED, patiently, without_traceback
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.keys import Caller
from ct2serve.server.ledger import Ledger
from ct2serve.server.state.folder import Place, StoredEntry
from ct2serve.server.state.store import Store

log = logging.getLogger("ct2serve")

_WAIT_SECONDS = 2  # the longest that an upload's reply waits to report a fault in the file
_TOUCH_SECONDS = 2


class Handle(NamedTuple):
    """What a client needs to ask for its document."""

    id: str
    key: str = ""  # DeepL's protocol has this second secret


class _Running(NamedTuple):
    task: asyncio.Task[RequestError | None]
    tracker: Tracker


class Documents:
    """Takes files, translates them, and keeps the results until `document_ttl` has passed."""

    def __init__(
        self,
        translator: FileTranslator,
        glossaries: Glossaries,
        store: Store,
        settings: Callable[[], ServerConfig],
        ledger: Ledger,
        ask_other_workers: Callable[[str, Place], Awaitable[list[Any]]],
    ) -> None:
        self._glossaries, self._store, self._settings = glossaries, store, settings
        self._ledger, self._ask_other_workers = ledger, ask_other_workers
        self._translator = translator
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
        news = asyncio.create_task(tracker.has_news.wait())
        try:
            awaited: list[asyncio.Task[Any]] = [task] if wait else [task, news]
            await asyncio.wait(awaited, timeout=_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and (error := task.result()):
                raise error
            if (fault := tracker.fault) and not tracker.is_accepted and fault.code != RATE_LIMITED:
                raise fault
        except BaseException:  # nobody will learn its id
            task.cancel()
            await self._store.delete(place)
            raise
        finally:
            news.cancel()
        return Handle(place.id, key)

    async def status(self, caller: Caller, handle: Handle) -> Status:
        place, entry = await self._find(caller, handle)
        if is_abandoned(entry) and place not in self._running:
            entry = await self._store.change(place, take_over) or entry
            if entry.head["status"] == "translating" and not entry.idle:
                leave = await self._ledger.reserve("documents", 1, sys.maxsize)  # never refused
                self._start(caller, place, entry.head, len(entry.body), leave)
        standing = None
        if entry.head["status"] == "translating" and not (standing := await self._standing(place)):
            _, entry = await self._find(caller, handle)  # it may have ended just now
        if entry.head["status"] != "translating":
            return final_status(place.id, entry.head)
        started, share, waiting = standing or Standing()
        return Status(place.id, "translating" if started else "queued", share, waiting=waiting)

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

    def progress_here(self, place: Place) -> Standing | None:
        """How far a job is, if it runs in this process."""
        running = self._running.get(place)
        return running.tracker.standing if running else None

    async def translate_now(
        self, caller: Caller, upload: Upload, options: Options
    ) -> tuple[str, dict[str, Any]]:
        """Translate while the client waits. Returns an id for `fetch`, and the result's facts."""
        # A browser sends nothing but the link, so the id is the secret and the file has no owner.
        place = Place("files", "", str(uuid.uuid4()))
        leave = await self._admit(upload)
        try:
            order = await self._translator.order(upload.name, options)
            tracker = Tracker(caller, size_of(upload.content))
            facts = await self._translator.translate_now(order, upload.content, place, tracker)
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

    async def _standing(self, place: Place) -> Standing | None:
        if here := self.progress_here(place):
            return here
        elsewhere: list[Standing | None] = await self._ask_other_workers("progress", place)
        for standing in filter(None, elsewhere):
            return standing
        if not (entry := await self._store.read(place._replace(kind="progress"), body=False)):
            return None
        head = entry.head
        return Standing(head.get("started", True), head["share"], head.get("waiting"))

    def _start(
        self, caller: Caller, place: Place, head: dict[str, Any], size: int, leave: Release
    ) -> _Running:
        tracker = Tracker(caller, size)
        task = asyncio.create_task(self._work(place, head, tracker))
        self._running[place] = _Running(task, tracker)
        task.add_done_callback(lambda _: self._running.pop(place))
        task.add_done_callback(lambda _: leave())
        return self._running[place]

    async def _work(
        self, place: Place, head: dict[str, Any], tracker: Tracker
    ) -> RequestError | None:
        """Store the job's outcome, and return what went wrong."""
        touching = asyncio.create_task(self._keep_touching(place, tracker))
        try:
            order = await self._order(place, head)
            await patiently(
                lambda: self._translator.translate_stored(order, place, head["key"], tracker),
                tracker,
                self._settings().document_ttl,
            )
            return None
        except RequestError as caught:
            error = without_traceback(caught)
        except Exception:
            log.exception("A document failed.")
            error = RequestError("internal_error", "The server failed on this document.")
        finally:
            touching.cancel()
            with contextlib.suppress(RequestError):  # the store has logged it
                await self._store.delete(place._replace(kind="progress"))
        with contextlib.suppress(RequestError):
            await self._store.change(place, lambda _: failed(head, error))
        return error

    async def _order(self, place: Place, head: dict[str, Any]) -> Order:
        """It is made before any wait, so that no reload changes an accepted job's memory."""
        job = JobOptions.model_validate(head["options"])
        options = (
            job.fields.options()
            if job.fields
            else await job.deepl_options(self._glossaries, place.owner)
        )
        return await self._translator.order(head["name"], options, job.fields)

    async def _keep_touching(self, place: Place, tracker: Tracker) -> None:
        while True:
            await asyncio.sleep(min(_TOUCH_SECONDS, self._settings().document_ttl / 2))
            with contextlib.suppress(RequestError):
                if not await self._store.touch(place):  # another replica has deleted it
                    self.cancel_here(place)
                elif (standing := tracker.standing) != Standing():
                    progress = StoredEntry(standing._asdict())
                    await self._store.write(place._replace(kind="progress"), progress)


def _place(caller: Caller, handle: Handle) -> Place:
    return Place("documents", caller.owner, handle.id.upper())
