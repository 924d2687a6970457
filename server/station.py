"""The parts of one running server, put together from a config, and reloaded from it."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ct2serve.bundle.errors import BadRequest, RequestError, UserError
from ct2serve.core.cache import Cache
from ct2serve.core.config.glossaries import load_glossaries
from ct2serve.core.config.schema import Config, ServerConfig
from ct2serve.core.engine.host import Host
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.models.loaded import Resources
from ct2serve.core.models.registry import Registry
from ct2serve.core.service import Service
from ct2serve.server.access import Keys
from ct2serve.server.metrics import Metrics, ModelState
from ct2serve.server.state.store import Store

log = logging.getLogger("ct2serve")

_TEXT_THREADS = 4  # they share one interpreter lock; more than one only so that texts take turns
_FIXED_AT_START = (
    "cpu_threads", "cache_size", "cache_bytes", "state_dir", "cors_origins", "log_format",
)  # fmt: skip


class Station:
    def __init__(self, config: Config, host: Host, read_config: Callable[[], Config]) -> None:
        settings = config.server
        self.keys = Keys(settings)
        self.metrics = Metrics(str(host.runtime))
        self.stopping = False
        self.parsing = asyncio.Lock()
        self.buffered = 0  # bytes of large request bodies in memory
        glossaries = load_glossaries(config)
        entries, size = settings.cache_size, settings.cache_bytes
        resources = Resources(
            CpuQuota(settings.cpu_threads or host.cpus),
            self.metrics,
            Cache(entries, size * 3 // 4) if entries else None,
            Cache(entries, size // 4) if entries else None,
            ThreadPoolExecutor(_TEXT_THREADS, "text"),
        )
        self.registry = Registry(config, host, resources)
        self.service = Service(self.registry, self.metrics, glossaries)
        self.store = Store(lambda: self.settings)
        self.metrics.states = self._states
        self._read_config = read_config
        self._reloading = asyncio.Lock()

    @property
    def settings(self) -> ServerConfig:
        return self.registry.config.server

    async def reload(self) -> list[str]:
        """Apply the config file whole, or not at all. Returns the changes that need a restart."""
        return await asyncio.shield(self._reload())  # a client that leaves must not halve it

    async def _reload(self) -> list[str]:
        async with self._reloading:
            try:
                config = await asyncio.to_thread(self._read_config)
                glossaries = await asyncio.to_thread(load_glossaries, config)
                keys = Keys(config.server, self.keys)
                fixed = {name: getattr(self.settings, name) for name in _FIXED_AT_START}
                later = [name for name in fixed if getattr(config.server, name) != fixed[name]]
                settings = config.server.model_copy(update=fixed)
                await self.registry.reload(config.model_copy(update={"server": settings}))
            except (UserError, OSError) as error:
                message = str(error)
                if not isinstance(error, RequestError):
                    message = f"Nothing was changed. {message}"
                self.metrics.reloaded(ok=False)
                log.error("The reload was refused. %s", message)
                raise BadRequest("reload_refused", message) from None
            if self.keys.required and not keys.required:
                log.warning("The new config has no api_keys: anyone who can connect may translate.")
            self.keys, self.service.glossaries = keys, glossaries
        self.metrics.reloaded(ok=True)
        log.info("The config was reloaded.")
        if later:
            log.warning("These changes wait for a restart: %s.", ", ".join(later))
        return later

    def _states(self) -> Iterator[ModelState]:
        for slot in self.registry.slots.values():
            model, stamp = slot.model, slot.folder.stamp
            yield ModelState(
                slot.name,
                slot.status,
                queued=model.scheduler.queued if model else 0,
                budget=model.scheduler.budget if model else 0,
                device=model.placement.label if model else "",
                compute_type=model.compute_type if model else "",
                converter_version=(stamp and stamp.converter_version) or "",
            )
