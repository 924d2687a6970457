"""The main process's end of one worker's channel: it answers calls, and sends updates."""

import dataclasses
import pickle
import weakref
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.channel import Channel, Handlers
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.loaded import LoadedModel
from ct2serve.core.models.source import Release
from ct2serve.server.hub import LocalHub
from ct2serve.server.workers.transfer import Sender
from ct2serve.text.steps import Answer, Ask


class Link:
    """Serves the hub to one worker's `RemoteHub`. `more` are the handlers that the pool adds."""

    def __init__(self, hub: LocalHub, more: Handlers) -> None:
        self._hub, self._registry = hub, hub.models
        self._sent: Catalog | None = None
        # By serial number, each loaded model that the worker has been told of.
        self._known: weakref.WeakValueDictionary[int, LoadedModel] = weakref.WeakValueDictionary()
        ledger, metrics = hub.ledger, hub.metrics
        self.channel = Channel(
            {
                "admit": _as_lease(self._registry.admit),
                "hold": self._hold,
                "text_setup": self._text_setup,
                "resource_part": Sender(lambda: hub.resources).part,
                "submit": self._submit,
                "touch": self._touch,
                "unload": self._registry.unload,
                "reserve": _as_lease(ledger.reserve),
                "take_turn": _as_lease(ledger.take_turn),
                "spend": ledger.spend,
                "add_characters": ledger.add_characters,
                "characters": ledger.characters,
                "answered": metrics.answered,
                "warned": metrics.warned,
                "looked_up": lambda model, *counts: metrics.for_model(model).looked_up(*counts),
                "broken": hub.broken,
                "scrape": hub.scrape,
                "reload": hub.reload,
                **more,
            }
        )

    def send_keys_and_versions(self) -> None:
        self.channel.tell("configure", self._hub.keys, self._hub.resources.versions)

    def send_catalog(self) -> None:
        """Send only what has changed, since a model's entry lists every variable of its weights."""
        old, new = self._sent, self._registry.catalog
        if new is old:
            return
        changed = {m.name: m for m in new.infos.values() if not old or old.infos.get(m.name) != m}
        for name in changed:
            if loaded := self._registry.loaded(name):
                self._known[loaded.serial] = loaded
        fields = {field.name: getattr(new, field.name) for field in dataclasses.fields(new)}
        if old and old.config is new.config:
            del fields["config"]
        self.channel.tell("update_catalog", fields | {"infos": changed})
        self._sent = new

    async def _hold(self, name: str) -> tuple[int, Release]:
        loaded = await self._registry.acquire(name)
        self._known[loaded.serial] = loaded
        return loaded.serial, loaded.release

    async def _text_setup(self, serial: int) -> bytes:
        """Pickled here, so that the worker can unpickle it away from its event loop."""
        loaded = self._known.get(serial)
        if not loaded or not (loaded.users or loaded.serial in self._registry.catalog.serials):
            raise Unavailable("model_unloaded", "The model has been unloaded.", retry_after=1)
        return pickle.dumps(loaded.setup, pickle.HIGHEST_PROTOCOL)

    def _submit(self, serial: int, asks: Sequence[Ask]) -> Awaitable[list[Answer]]:
        return self._known[serial].submit(asks)

    def _touch(self, serial: int) -> None:
        if loaded := self._known.get(serial):
            loaded.touch()


def _as_lease(take: Callable[..., Awaitable[Release]]) -> Callable[..., Any]:
    async def lease(*arguments: Any) -> tuple[None, Release]:
        return None, await take(*arguments)

    return lease
