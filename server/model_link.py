"""Lends a process's models to a child process, whose end of the channel is a `RemoteModels`."""

import dataclasses
import pickle
import weakref
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.channel import Channel, Handlers, as_lease
from ct2serve.core.metrics import Observer
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.served import ServedModel
from ct2serve.core.models.source import ModelSource, Release
from ct2serve.text.steps import Answer, Ask, OnAnswered


class ModelLink:
    """The lender's end. `source` may itself be borrowed. `more` are other handlers."""

    def __init__(self, source: ModelSource, observer: Observer, more: Handlers) -> None:
        self._source = source
        self._sent: Catalog | None = None
        # By serial number, each loaded model that the child has been told of.
        self._known: weakref.WeakValueDictionary[int, ServedModel] = weakref.WeakValueDictionary()
        handlers: dict[str, Callable[..., Any]] = {
            "admit": as_lease(source.admit),
            "hold": self._hold,
            "text_setup": self._text_setup,
            "submit": self._submit,
            "touch": self._touch,
            "unload": source.unload,
            "warned": observer.warned,
            "looked_up": lambda model, *counts: observer.for_model(model).looked_up(*counts),
        }
        self.channel = Channel(handlers | dict(more))

    def send_catalog(self) -> None:
        """Send only what has changed, since a model's entry lists every variable of its weights."""
        old, new = self._sent, self._source.catalog
        if new is old:
            return
        changed = {m.name: m for m in new.infos.values() if not old or old.infos.get(m.name) != m}
        for name in changed:
            if loaded := self._source.loaded(name):
                self._known[loaded.serial] = loaded
        fields = {field.name: getattr(new, field.name) for field in dataclasses.fields(new)}
        if old and old.config is new.config:
            del fields["config"]
        self.channel.tell("update_catalog", fields | {"infos": changed})
        self._sent = new

    async def _hold(self, name: str) -> tuple[int, Release]:
        loaded = await self._source.acquire(name)
        self._known[loaded.serial] = loaded
        return loaded.serial, loaded.release

    async def _text_setup(self, serial: int) -> bytes:
        """Pickled here, so that the child can unpickle it away from its event loop."""
        loaded = self._known.get(serial)
        if not loaded or not (loaded.users or loaded.serial in self._source.catalog.serials):
            raise Unavailable("model_unloaded", "The model has been unloaded.", retry_after=1)
        return pickle.dumps(loaded.setup, pickle.HIGHEST_PROTOCOL)

    def _submit(
        self, serial: int, asks: Sequence[Ask], on_answered: OnAnswered | None = None
    ) -> Awaitable[list[Answer]]:
        return self._known[serial].submit(asks, on_answered)

    def _touch(self, serial: int) -> None:
        if loaded := self._known.get(serial):
            loaded.touch()
