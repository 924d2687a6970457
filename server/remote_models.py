"""The models as a child process sees them: their tokenizers are here, and their weights are not."""

import asyncio
import dataclasses
import logging
import pickle
import weakref
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from ct2serve.bundle.errors import RequestError
from ct2serve.core.channel import Channel
from ct2serve.core.metrics import ModelObserver, Observer
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.served import ServedModel, TextResources, TextSetup
from ct2serve.core.models.source import Release
from ct2serve.core.models.warm_engine import WARM_UP
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.steps import Answer, Ask, OnAnswered

log = logging.getLogger("ct2serve")


class RemoteModel(ServedModel):
    """A loaded model in a child process, whose requests share one hold on it in the lender."""

    def __init__(
        self,
        setup: TextSetup,
        resources: TextResources,
        serial: int,
        channel: Channel,
        on_unused: Callable[[], None],
    ) -> None:
        super().__init__(setup, resources, serial)
        self._channel, self._on_unused = channel, on_unused
        self._release: Release | None = None
        weakref.finalize(self, setup.codecs.close)

    def submit(
        self, asks: Sequence[Ask], on_answered: OnAnswered | None = None
    ) -> Awaitable[list[Answer]]:
        return self._channel.call("submit", self.serial, asks, on_news=on_answered)

    def hold(self, release: Release | None = None) -> None:
        """Count one more user. `release` ends a hold in the lender, of which one is kept."""
        self.users += 1
        if not self._release:
            self._release = release
        elif release:
            release()

    def release(self) -> None:
        self.users -= 1
        if not self.users and self._release:
            self._release()
            self._release = None
            self._on_unused()

    def touch(self) -> None:
        self._channel.tell("touch", self.serial)


class RemoteModels:
    """A `ModelSource` over the channel. The other end is a `ModelLink`.

    It fetches a model's tokenizers at their first use or, if it is `eager`, when the model loads.
    """

    catalog: Catalog  # from the first `update`, which comes before any request
    _resources: TextResources

    def __init__(self, channel: Channel, observer: Observer, eager: bool) -> None:
        self._channel, self._observer, self._eager = channel, observer, eager
        # The models that are loaded or that still have users, by serial number.
        self._ready: dict[int, RemoteModel] = {}
        self._fetching: dict[int, asyncio.Task[RemoteModel]] = {}

    def update(self, fields: dict[str, Any]) -> None:
        """Apply the catalog's changed fields. `infos` holds only the models that have changed."""
        if hasattr(self, "catalog"):
            known = {**self.catalog.infos, **fields["infos"]}
            names = fields.get("config", self.catalog.config).entries
            fields["infos"] = {name: known[name] for name in names}
            self.catalog = dataclasses.replace(self.catalog, **fields)
        else:
            self.catalog = Catalog(**fields)
            settings = self.catalog.config.server
            self._resources = TextResources.create(settings, self._observer, settings.workers)
        for serial in self.catalog.serials - self._ready.keys() if self._eager else ():
            self._fetch_soon(serial)
        self._drop_unused()

    async def prepared(self) -> None:
        """Returns once this process has the tokenizers of the models that are loaded now."""
        if self._fetching:
            await asyncio.wait(self._fetching.values())

    async def admit(self, models: Collection[str], cost: int) -> Release:
        return (await self._channel.lease("admit", models, cost))[1]

    def loaded(self, name: str) -> RemoteModel | None:
        return self._ready.get(self.catalog.by_name(name).serial or 0)

    async def acquire(self, name: str) -> RemoteModel:
        if (model := self.loaded(name)) and model.users:
            model.hold()
            return model
        serial, release = await self._channel.lease("hold", name)
        try:
            model = self._ready.get(serial) or await asyncio.shield(self._fetch_soon(serial))
        except BaseException:
            release()
            raise
        model.hold(release)
        return model

    async def unload(self, name: str) -> None:
        await self._channel.call("unload", name)

    def _fetch_soon(self, serial: int) -> asyncio.Task[RemoteModel]:
        def finished(task: asyncio.Task[RemoteModel]) -> None:
            del self._fetching[serial]
            error = None if task.cancelled() else task.exception()
            if error and not isinstance(error, RequestError):
                log.error("A process could not prepare a model's tokenizers.", exc_info=error)

        if serial not in self._fetching:
            self._fetching[serial] = asyncio.create_task(self._fetch(serial))
            self._fetching[serial].add_done_callback(finished)
        return self._fetching[serial]

    async def _fetch(self, serial: int) -> RemoteModel:
        setup = await asyncio.to_thread(_unpacked, await self._channel.call("text_setup", serial))
        model = RemoteModel(setup, self._resources, serial, self._channel, self._drop_unused)
        self._ready[serial] = model
        self._drop_unused()
        return model

    def _drop_unused(self) -> None:
        for serial in self._ready.keys() - self.catalog.serials:
            if not self._ready[serial].users:
                del self._ready[serial]


class RemoteObserver(Observer):
    """A child process keeps no counts, so none is lost with it. It reports from its event loop."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def warned(self, model: str | None, code: str) -> None:
        self._channel.tell("warned", model, code)

    def for_model(self, model: str) -> ModelObserver:
        return _RemoteModelObserver(self._channel, model)


class _RemoteModelObserver(ModelObserver):
    def __init__(self, channel: Channel, model: str) -> None:
        self._channel, self._model = channel, model

    def looked_up(self, hits: int, misses: int) -> None:
        self._channel.tell("looked_up", self._model, hits, misses)


def _unpacked(pickled: bytes) -> TextSetup:
    """Unpickle a setup, and use its tokenizers once, so that no request waits for imports."""
    setup: TextSetup = pickle.loads(pickled)
    codec = setup.codecs.for_pair(*next(setup.folder.languages[0].pairs()))
    if not setup.folder.is_checker:
        codec.decode(alphabet_of(codec).spelling(WARM_UP) or ())
    return setup
