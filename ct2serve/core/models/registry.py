"""Which models are loaded, and when that changes."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Coroutine
from typing import Any

from ct2serve.bundle.errors import BadRequest, Unavailable
from ct2serve.core.admission import Admission
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.faults import explain, refuses_compute_type
from ct2serve.core.engine.host import Host
from ct2serve.core.engine.runtime import return_freed_memory
from ct2serve.core.metrics import Observer
from ct2serve.core.models.catalog import Catalog, ModelInfo
from ct2serve.core.models.loaded import LoadedModel, Resources
from ct2serve.core.models.loading import load_model
from ct2serve.core.models.model import Failed, Loading, Model, Refused
from ct2serve.core.models.source import Release

log = logging.getLogger("ct2serve")

_QUIET_SECONDS = 2  # after this long with no request, the memory of past batches is given back


class Registry:
    """Loads the config's models, at the start or on demand, and unloads and replaces them.

    Loads and reloads take turns, in the order in which they were asked for. Unloading takes effect
    at once: the old copy then drains, which means that it finishes the requests that hold it and
    is freed. Only a load that needs its room under `max_loaded_models` waits for that.

    The checker is loaded as a model is. It serves beside any of them, so that cap leaves it out.

    It is a `ModelSource`. Call its methods on the event loop.
    """

    def __init__(
        self, config: Config, host: Host, observer: Observer, fixed_batches: bool = False
    ) -> None:
        self.config, self.host = config, host.limited_to(config.server.gpu_share)
        self.started = False  # every model that loads at the start has been tried
        self.broken: str | None = None  # why the process must be restarted, or None
        self.on_change: Callable[[], None] = lambda: None  # called when `catalog` is outdated
        self._catalog: Catalog | None = None
        self._admission = Admission()
        self._resources = Resources.create(config.server, host, observer, fixed_batches)
        self._trimmed_at = 0.0
        self._closed = False
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._loads: dict[Model, asyncio.Task[None]] = {}
        self._waiters: dict[Model, list[asyncio.Future[LoadedModel | None]]] = {}
        self._draining: dict[LoadedModel, asyncio.Task[None]] = {}
        self.models = self._inspect(config)
        for model in self.models.values():
            self._report_verdict(model)
        self._report_unjudged_languages()

    def model(self, name: str) -> Model:
        return self.models[self.catalog.by_name(name).name]

    @property
    def catalog(self) -> Catalog:
        if not self._catalog:
            ids, runtime = self.config.ids, str(self.host.runtime)
            infos = {
                name: ModelInfo.of(model, ids.get(name, -1)) for name, model in self.models.items()
            }
            self._catalog = Catalog(self.config, infos, runtime, self.started, self.broken)
        return self._catalog

    async def start(self) -> None:
        wanted = [m for m in self.models.values() if m.usable and m.config.load == "start"]
        await asyncio.gather(*(self._load_soon(model, evict=False) for model in wanted))
        self.started = True
        self._changed()

    async def admit(self, models: Collection[str], cost: int) -> Release:
        counted = self._admission.enter(models, cost, self.config.server.limits)
        return lambda: self._admission.leave(models, counted)

    def loaded(self, name: str) -> LoadedModel | None:
        return self.model(name).loaded

    async def acquire(self, name: str) -> LoadedModel:
        while not (loaded := (model := self.model(name)).loaded):
            if not model.usable:
                raise model.error()
            if self._closed:
                raise Unavailable("shutting_down", "The models have been closed.", retry_after=1)
            if loaded := await self._wait_for_load(model):
                return loaded
        loaded.hold()
        return loaded

    async def unload(self, name: str) -> None:
        if load := self._loads.get(self.model(name)):
            await asyncio.shield(load)
        if draining := self._unload(self.model(name)):
            await asyncio.shield(draining)

    async def reload(self, config: Config) -> None:
        """Serve `config`. If any model that serves now would stop serving, nothing changes."""
        await asyncio.shield(self._in_background(self._reload(config)))

    def tend(self) -> None:
        """Do the periodic upkeep. Call it often.

        It finds stuck engines, unloads idle models, and retries those that failed or whose files
        had changed.
        """
        now, limit = time.monotonic(), self.config.server.stuck_timeout
        for loaded in [*self._loaded(), *self._draining]:
            if loaded.scheduler.longest_run > limit and not self.broken:
                self._on_stuck(loaded, f"One batch has been in the engine for over {limit:g} s.")
        self._trim_memory(now)
        for model in self.models.values():
            if _is_idle(model, now):
                self._unload(model)
            elif isinstance(model.state, Failed) and now > model.state.retry_at:
                self._retry(model)
            elif _is_due_for_recheck(model, now) and model not in self._loads:
                self._loads[model] = self._in_background(self._recheck(model))

    async def close(self) -> None:
        self._closed = True
        for task in self._tasks - set(self._draining.values()):
            task.cancel()
        for model in self.models.values():
            self._unload(model)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    # Loading

    async def _wait_for_load(self, model: Model) -> LoadedModel | None:
        """Wait for the model to load, and return it, or None if it did not load.

        It is returned already held, so that it cannot be evicted before the caller resumes.
        """
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(model, []).append(waiter)
        self._load_soon(model)
        try:
            loaded: LoadedModel | None = await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled() and (held := waiter.result()):
                held.release()
            raise
        return loaded

    def _load_soon(
        self, model: Model, evict: bool = True, may_use_cpu: bool = True
    ) -> asyncio.Task[None]:
        if model not in self._loads:
            model.mark_loading()
            self._loads[model] = self._in_background(self._load(model, evict, may_use_cpu))
        return self._loads[model]

    async def _load(self, model: Model, evict: bool, may_use_cpu: bool) -> None:
        try:
            while not await self._take_turn(model, evict, may_use_cpu):
                await asyncio.wait(self._draining.values(), return_when=asyncio.FIRST_COMPLETED)
        except Exception as error:  # a bug of ours; without this, its requests would retry for ever
            log.exception("Model %r could not be inspected.", model.name)
            model.mark_failed(explain(error))
        finally:
            del self._loads[model]
            if isinstance(model.state, Loading):
                model.mark_unloaded()
            for waiter in self._waiters.pop(model, ()):
                if not waiter.cancelled():
                    if model.loaded:
                        model.loaded.hold()
                    waiter.set_result(model.loaded)

    async def _take_turn(self, model: Model, evict: bool, may_use_cpu: bool) -> bool:
        """Load the model, or give up on it. False if another must first drain to make room."""
        async with self._turn:
            if self.models.get(model.name) is not model or not (evict or self._has_room(model)):
                return True
            now = await asyncio.to_thread(Model.inspect, model.name, model.config, self.host)
            changed = now.folder != model.folder
            model.update_folder(now.folder, now.verdict)
            if changed:
                self._report_verdict(model)
            if not model.verdict.findings:
                self._evict(spare=0 if model.is_checker else 1)
                if not self._has_room(model):
                    return False
                cap = self.config.server.max_loaded_models
                await self._open(model, self.models, cap, may_use_cpu)
            return True

    async def _open(
        self, model: Model, models: dict[str, Model], cap: int | None, may_use_cpu: bool
    ) -> None:
        await load_model(model, models.values(), cap, self._resources, self._on_fatal, may_use_cpu)

    def _has_room(self, model: Model) -> bool:
        cap = self.config.server.max_loaded_models
        return _fits(model, [*self._loaded(), *self._draining], cap)

    # Unloading

    def _unload(self, model: Model) -> asyncio.Task[None] | None:
        """Unload the model. If it was loaded, returns a task that ends when its memory is free."""
        if not (loaded := model.loaded):
            return None
        model.mark_unloaded()
        return self._drain(loaded)

    def _drain(self, loaded: LoadedModel) -> asyncio.Task[None]:
        async def drain() -> None:
            try:
                await loaded.close()
                log.info("Model %r was unloaded.", loaded.name)
            finally:
                del self._draining[loaded]

        self._draining[loaded] = self._in_background(drain())
        return self._draining[loaded]

    def _evict(self, spare: int) -> None:
        """Unload models until `spare` more would fit: unused ones first, and the oldest first."""
        cap = self.config.server.max_loaded_models
        in_order = sorted(
            _capped(self._loaded()), key=lambda each: (each.users > 0, each.last_used)
        )
        for loaded in in_order[: max(len(in_order) + spare - cap, 0)] if cap else ():
            self._unload(self.models[loaded.name])

    def _trim_memory(self, now: float) -> None:
        """After a burst, give back the memory of its batches, which can exceed the models' own."""
        models = self._loaded()
        last = max((loaded.last_used for loaded in models), default=0.0)
        if self._trimmed_at < last < now - _QUIET_SECONDS and not any(m.users for m in models):
            self._trimmed_at = now
            self._in_background(asyncio.to_thread(return_freed_memory))

    # Reloading

    async def _reload(self, config: Config) -> None:
        async with self._turn:
            models = await asyncio.to_thread(self._inspect, config)
            for name, new in models.items():
                old = self.models.get(name)
                same = old and (old.config, old.folder) == (new.config, new.folder)
                if old and same and not isinstance(old.state, Failed):
                    models[name] = old
            fresh = [model for model in models.values() if self.models.get(model.name) is not model]
            try:
                await self._prepare(fresh, models, config.server.max_loaded_models)
            except BaseException:
                await asyncio.gather(*filter(None, map(self._unload, fresh)))
                raise
            retired = [old for name, old in self.models.items() if models.get(name) is not old]
            self.models, self.config = models, config
            self._changed()
            for model in retired:
                self._unload(model)
            self._evict(spare=0)
            self._report_unjudged_languages()

    async def _prepare(self, fresh: list[Model], models: dict[str, Model], cap: int | None) -> None:
        """Load the `fresh` ones among `models`. Raise if they cannot replace the old ones."""
        replaced = {name: old for name, old in self.models.items() if old.usable}

        def refuse(causes: list[Model]) -> None:
            if causes:
                reasons = " ".join(model.error().message for model in causes)
                raise BadRequest("reload_refused", f"Nothing was changed. {reasons}")

        for model in fresh:
            self._report_verdict(model)
        refuse([model for model in fresh if model.name in replaced and not model.usable])
        serving = {name for name, old in replaced.items() if old.loaded}
        for model in sorted(fresh, key=lambda model: model.name not in serving):
            room = _fits(model, [each.loaded for each in models.values() if each.loaded], cap)
            if model.usable and (model.name in serving or (model.config.load == "start" and room)):
                model.mark_loading()
                await self._open(model, models, cap, may_use_cpu=True)
                refuse([model] if model.name in replaced and not model.usable else [])
        translators = [model for model in models.values() if not model.is_checker]
        if not any(model.usable for model in translators):
            refuse(translators)

    # Failures

    def _retry(self, model: Model) -> None:
        if model in self._loads or self.broken:
            return
        if model.config.load == "start" and self._has_room(model):
            self._load_soon(model, evict=False)
        else:
            model.mark_unloaded()  # so that its next request tries

    async def _recheck(self, model: Model) -> None:
        """Ask the gate again about a model that it refused at load time."""
        try:
            now = await asyncio.to_thread(Model.inspect, model.name, model.config, self.host)
        except Exception:
            log.exception("Model %r could not be inspected.", model.name)
            now = model  # it stays refused, and is looked at again after the usual pause
        finally:
            del self._loads[model]
        model.update_folder(now.folder, now.verdict)
        if model.usable and self.models.get(model.name) is model:
            log.info("Model %r passes the gate again.", model.name)
            if model.config.load == "start" and self._has_room(model):
                self._load_soon(model, evict=False)

    def _mark_failed(self, loaded: LoadedModel, reason: str) -> Model | None:
        """Mark the model as failed and return it, unless it has been unloaded or replaced since."""
        model = self.models.get(loaded.name)
        if not model or model.loaded is not loaded:
            return None
        model.mark_failed(reason)
        return model

    def _on_stuck(self, loaded: LoadedModel, reason: str) -> None:
        """A thread inside the engine cannot be ended, so only a new process can help."""
        self.broken = f"Model {loaded.name!r} is stuck. {reason}"
        self._changed()
        loaded.scheduler.stop(Unavailable("model_failed", self.broken, retry_after=5))
        self._mark_failed(loaded, reason)

    def _on_fatal(self, loaded: LoadedModel, reason: str) -> None:
        if model := self._mark_failed(loaded, reason):
            if refuses_compute_type(reason):
                model.avoid_compute_type(loaded.compute_type)
            self._loads[model] = self._in_background(self._recover(model, self._drain(loaded)))

    async def _recover(self, model: Model, draining: asyncio.Task[None]) -> None:
        """Most CUDA errors last as long as the process, so the model is loaded again only once."""
        await asyncio.wait([draining])
        await self._load(model, evict=True, may_use_cpu=False)
        if self.models.get(model.name) is model and not model.loaded and not model.is_checker:
            self.broken = f"Model {model.name!r} failed and did not load again: {model.reason}"
            self._changed()

    # Bookkeeping

    def _inspect(self, config: Config) -> dict[str, Model]:
        models = [Model.inspect(name, each, self.host) for name, each in config.entries.items()]
        for model in models:
            model.on_change = self._changed
        return {model.name: model for model in models}

    def _report_verdict(self, model: Model) -> None:
        if findings := model.verdict.findings:
            log.error("%s", model.error())
            self._resources.observer.refused(model.name, {finding.code for finding in findings})
            return
        for warning in model.verdict.warnings:
            log.warning("Model %r: %s", model.name, warning)

    def _report_unjudged_languages(self) -> None:
        if warning := self.catalog.unjudged_languages:
            log.warning("%s", warning)

    def _changed(self) -> None:
        self._catalog = None
        self.on_change()

    def _loaded(self) -> list[LoadedModel]:
        return [model.loaded for model in self.models.values() if model.loaded]

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _capped(copies: list[LoadedModel]) -> list[LoadedModel]:
    """Those that count towards `max_loaded_models`."""
    return [each for each in copies if not each.setup.folder.is_checker]


def _fits(model: Model, copies: list[LoadedModel], cap: int | None) -> bool:
    return not cap or model.is_checker or len(_capped(copies)) < cap


def _is_due_for_recheck(model: Model, now: float) -> bool:
    due = model.state.recheck_at if isinstance(model.state, Refused) else None
    return due is not None and now > due


def _is_idle(model: Model, now: float) -> bool:
    loaded, timeout = model.loaded, model.config.idle_timeout
    if not loaded or loaded.users or timeout is None:
        return False
    return now - loaded.last_used > timeout
