"""From an upload to its result in `state_dir`. Temporary files exist only during a file's turn."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import PurePosixPath
from typing import BinaryIO, TypeVar

from ct2serve.core.fields import FileFields
from ct2serve.core.metrics import Observer
from ct2serve.core.models.source import ModelSource
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats import format_of, suffix_of
from ct2serve.server.documents.child import Child
from ct2serve.server.documents.tracker import Tracker
from ct2serve.server.documents.translation import Facts, Order, translate_upload
from ct2serve.server.documents.turns import Turn, in_turn
from ct2serve.server.ledger import Ledger
from ct2serve.server.state.folder import Place
from ct2serve.server.state.store import Store

T = TypeVar("T")


class FileTranslator:
    """Translates uploads, a few at a time."""

    def __init__(
        self,
        service: Service,
        models: ModelSource,
        observer: Observer,
        ledger: Ledger,
        store: Store,
    ) -> None:
        self._service, self._models, self._observer = service, models, observer
        self._ledger, self._store = ledger, store

    async def order(self, name: str, options: Options, fields: FileFields | None = None) -> Order:
        return Order(name, await self._service.with_memory(options), fields)

    async def translate_stored(self, order: Order, job: Place, key: str, tracker: Tracker) -> None:
        """Replace a job's upload with its result, unless the job has been deleted."""

        async def translate(turn: Turn) -> None:
            async with self._scratch_file() as content, self._scratch_file() as output:
                if await self._store.copy_body(job, content):
                    facts = await self._translate(order, turn, content, output, tracker)
                    done = {"key": key, "status": "done"} | facts
                    await self._store.write_file(job, done, output, only_replace=True)

        await self._in_turn(translate, order, tracker)

    async def translate_now(
        self, order: Order, content: BinaryIO, result: Place, tracker: Tracker
    ) -> Facts:
        """For a client that waits, and whose upload is therefore not stored."""

        async def translate(turn: Turn) -> Facts:
            async with self._scratch_file() as output:
                facts = await self._translate(order, turn, content, output, tracker)
                await self._store.write_file(result, {"name": facts["name"]}, output)
                return facts

        return await self._in_turn(translate, order, tracker)

    async def _in_turn(
        self, translate: Callable[[Turn], Awaitable[T]], order: Order, tracker: Tracker
    ) -> T:
        kind = format_of(suffix_of(PurePosixPath(order.name)))
        return await in_turn(translate, kind, tracker, self._ledger, self._service.limits)

    async def _translate(
        self, order: Order, turn: Turn, content: BinaryIO, output: BinaryIO, tracker: Tracker
    ) -> Facts:
        service = self._service
        if not turn.in_child:
            return await translate_upload(service, order, turn.bounds, content, output, tracker)
        service.check(order.options)
        order = order._replace(options=await service.compiled(order.options))
        child = Child(self._models, self._observer, turn.bounds, tracker)
        return await child.translate(order, content, output)

    @contextlib.asynccontextmanager
    async def _scratch_file(self) -> AsyncIterator[BinaryIO]:
        with self._store.disk_faults(), await self._store.scratch_file() as file:
            yield file
