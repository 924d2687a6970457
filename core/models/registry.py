"""Which models are loaded. All changes pass through one lock, in the order of their asking."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from typing import Any

from ct2serve.bundle.errors import BadRequest, Unavailable, quoted
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import Host
from ct2serve.core.engine.runtime import return_freed_memory
from ct2serve.core.models.loaded import LoadedModel, Resources
from ct2serve.core.models.model import Model
from ct2serve.core.routing import Offer, Router

log = logging.getLogger("ct2serve")

_REST_SECONDS = 2


class Registry:
    def __init__(self, config: Config, host: Host, resources: Resources) -> None:
        self.config, self.host = config, host
        self.started = False  # every model that loads at the start has been tried
        self.broken: str | None = None  # why only a new process can help
        self._resources = resources
        self._rested = 0.0
        self._changing = asyncio.Lock()
        self._chores: set[asyncio.Task[None]] = set()
        self._draining: set[LoadedModel] = set()
        self.slots = self._inspect(config)
        for slot in self.slots.values():
            slot.announce(resources)
        self._reroute()

    def slot(self, name: str) -> Model:
        if slot := self.slots.get(name):
            return slot
        names = ", ".join(list(self.slots)[:20])
        raise BadRequest("unknown_model", f"There is no model {quoted(name)}. There are: {names}.")

    @property
    def usable(self) -> bool:
        return any(slot.usable for slot in self.slots.values())

    async def start(self) -> None:
        wanted = [s for s in self.slots.values() if s.usable and s.config.load == "start"]
        await asyncio.gather(*(self._load_soon(slot, evict=False) for slot in wanted))
        self.started = True

    async def acquire(self, name: str) -> LoadedModel:
        """The model, loaded now if need be. It stays loaded until the caller's `release`."""
        while not (model := (slot := self.slot(name)).model):
            if not slot.usable:
                raise slot.error()
            slot.waiters += 1
            try:
                await asyncio.shield(self._load_soon(slot))
            finally:
                slot.waiters -= 1
        model.hold()
        return model

    async def unload(self, name: str) -> None:
        """It loads again at its next request."""

        async def unload() -> None:
            async with self._changing:
                await self._unload(self.slot(name))

        await asyncio.shield(self._in_background(unload()))

    async def reload(self, config: Config) -> None:
        """Serve `config`. If any model that serves now would stop serving, nothing changes."""
        await asyncio.shield(self._in_background(self._reload(config)))

    async def _reload(self, config: Config) -> None:
        async with self._changing:
            slots = await asyncio.to_thread(self._inspect, config)
            for name, new in slots.items():
                old = self.slots.get(name)
                same = old and (old.config, old.folder) == (new.config, new.folder)
                if old and same and not old.failure:
                    slots[name] = old
            fresh = [slot for slot in slots.values() if self.slots.get(slot.name) is not slot]
            try:
                await self._prepare(fresh, slots, config.server.max_loaded_models)
            except BaseException:
                for slot in fresh:
                    await self._unload(slot)
                raise
            retired = [old for name, old in self.slots.items() if slots.get(name) is not old]
            self.slots, self.config = slots, config
            self._reroute()
            for slot in retired:
                self._in_background(self._unload(slot))

    async def _prepare(self, fresh: list[Model], slots: dict[str, Model], cap: int | None) -> None:
        replaced = {name: old for name, old in self.slots.items() if old.usable}

        def insist() -> None:
            if failed := [s.error().message for s in fresh if s.name in replaced and not s.usable]:
                raise BadRequest("reload_refused", " ".join(["Nothing was changed.", *failed]))

        for slot in fresh:
            slot.announce(self._resources)
        insist()
        serving = {name for name, old in replaced.items() if old.model}
        for slot in sorted(fresh, key=lambda slot: slot.name not in serving):
            room = not cap or sum(bool(each.model) for each in slots.values()) < cap
            if slot.usable and (slot.name in serving or (slot.config.load == "start" and room)):
                await slot.load(self._resources, self._on_fatal, fall_back=True)
                insist()
        if not any(slot.usable for slot in slots.values()):
            reasons = [slot.error().message for slot in slots.values()]
            raise BadRequest("reload_refused", " ".join(["Nothing was changed.", *reasons]))

    def tend(self) -> None:
        """Call often: finds stuck engines, unloads idle models and retries failed ones."""
        now, limit = time.monotonic(), self.config.server.stuck_timeout
        for model in [*self._loaded(), *self._draining]:
            if model.scheduler.longest_run > limit and not self.broken:
                self._on_stuck(model, f"One batch has been in the engine for over {limit:g} s.")
        self._rest(now)
        for slot in self.slots.values():
            if self._is_idle(slot) and not self._changing.locked():
                self._in_background(self._unload_if_idle(slot))
            elif slot.failure and now > slot.retry_at and not slot.loading and not self.broken:
                if slot.config.load == "start" and self._has_room():
                    self._load_soon(slot, evict=False)
                else:
                    slot.failure = None  # its next request tries
                    self._reroute()

    def _rest(self, now: float) -> None:
        """After a burst, give back the memory of its batches, which can exceed the models' own."""
        models = self._loaded()
        last = max((model.last_used for model in models), default=0.0)
        if self._rested < last < now - _REST_SECONDS and not any(m.users for m in models):
            self._rested = now
            self._in_background(asyncio.to_thread(return_freed_memory))

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        for slot in self.slots.values():
            await self._unload(slot)

    def _inspect(self, config: Config) -> dict[str, Model]:
        return {name: Model.inspect(name, each, self.host) for name, each in config.models.items()}

    def _reroute(self) -> None:
        self.router = Router(
            [Offer(slot.name, slot.folder.languages, slot.usable) for slot in self.slots.values()]
        )

    def _loaded(self) -> list[LoadedModel]:
        return [slot.model for slot in self.slots.values() if slot.model]

    def _has_room(self) -> bool:
        cap = self.config.server.max_loaded_models
        return not cap or len(self._loaded()) < cap

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    def _load_soon(self, slot: Model, evict: bool = True) -> asyncio.Task[None]:
        if not slot.loading:
            slot.loading = self._in_background(self._load(slot, evict))
        return slot.loading

    async def _load(self, slot: Model, evict: bool, fall_back: bool = True) -> None:
        try:
            async with self._changing:
                if self.slots.get(slot.name) is not slot or not (evict or self._has_room()):
                    return
                # The files may have changed since the gate last saw them.
                now = await asyncio.to_thread(Model.inspect, slot.name, slot.config, self.host)
                changed = now.folder != slot.folder
                slot.folder, slot.verdict = now.folder, now.verdict
                if changed:
                    slot.announce(self._resources)
                if not slot.verdict.findings:
                    while not self._has_room():
                        model = min(self._loaded(), key=lambda m: (m.users > 0, m.last_used))
                        await self._unload(self.slots[model.name])
                    await slot.load(self._resources, self._on_fatal, fall_back)
                self._reroute()
        finally:
            slot.loading = None

    async def _unload(self, slot: Model) -> None:
        while slot.model and slot.waiters:  # noqa: ASYNC110 (those it was loaded for go first)
            await asyncio.sleep(0)
        model, slot.model = slot.model, None
        if model:
            await self._retire(model)
            log.info("Model %r was unloaded.", slot.name)

    async def _retire(self, model: LoadedModel) -> None:
        self._draining.add(model)
        try:
            await model.close()
        finally:
            self._draining.discard(model)

    def _is_idle(self, slot: Model) -> bool:
        model, timeout = slot.model, slot.config.idle_timeout
        if not model or model.users or timeout is None:
            return False
        return time.monotonic() - model.last_used > timeout

    async def _unload_if_idle(self, slot: Model) -> None:
        async with self._changing:
            if self._is_idle(slot):
                await self._unload(slot)

    def _take_out(self, model: LoadedModel, reason: str) -> Model | None:
        slot = self.slots.get(model.name)
        if not slot or slot.model is not model:
            return None
        slot.model = None
        slot.fail(reason)
        self._reroute()
        return slot

    def _on_stuck(self, model: LoadedModel, reason: str) -> None:
        """A thread inside the engine cannot be ended."""
        self.broken = f"Model {model.name!r} is stuck. {reason}"
        model.scheduler.stop(Unavailable("model_failed", self.broken, retry_after=5))
        self._take_out(model, reason)

    def _on_fatal(self, model: LoadedModel, reason: str) -> None:
        if slot := self._take_out(model, reason):
            slot.loading = self._in_background(self._recover(slot, model))

    async def _recover(self, slot: Model, model: LoadedModel) -> None:
        """Most CUDA errors last as long as the process, so one new loading is all that is tried."""
        await self._retire(model)
        await self._load(slot, evict=True, fall_back=False)
        if self.slots.get(slot.name) is slot and not slot.model:
            self.broken = f"Model {slot.name!r} failed and did not load again: {slot.reason}"
