"""The parts of one running server, put together from a config, and reloaded from it."""

import asyncio
import logging
from collections.abc import Callable, Iterator

from ct2serve.bundle.errors import BadRequest, RequestError, UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.config.glossaries import load_glossaries
from ct2serve.core.config.schema import Config, ServerConfig
from ct2serve.core.engine.host import Host
from ct2serve.core.models.registry import Registry
from ct2serve.core.service import Service
from ct2serve.server.documents import Documents
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.keys import Keys
from ct2serve.server.metrics import Metrics, ModelGauges
from ct2serve.server.state.store import Store

log = logging.getLogger("ct2serve")

_FIXED_AT_START = (
    "cpu_threads", "cache_size", "cache_bytes", "state_dir", "cors_origins", "log_format",
)  # fmt: skip


class Instance:
    """Owns every part of a server but its sockets. Protocols see it only as a `Backend`."""

    def __init__(self, config: Config, host: Host, read_config: Callable[[], Config]) -> None:
        self.keys = Keys(config.server)
        self.metrics = Metrics(str(host.runtime), self._gauges)
        self.stopping = False
        configured = load_glossaries(config)
        self.registry = Registry(config, host, self.metrics)
        self.service = Service(self.registry, configured, self.metrics)
        self.models = self.service.models
        self._store = Store(lambda: self.settings)
        self.glossaries = Glossaries(self._store, lambda: self.settings)
        self.documents = Documents(
            self.service, self.glossaries, self._store, lambda: self.settings
        )
        self._read_config = read_config
        self._reloading = asyncio.Lock()

    @property
    def settings(self) -> ServerConfig:
        return self.registry.config.server

    def tend(self) -> None:
        """Call often: it does the upkeep of the models and of the stored files."""
        self.registry.tend()
        self._store.tend()

    async def reload(self) -> list[str]:
        """Apply the config file whole, or not at all. Returns the changes that need a restart."""
        # Finish the reload even if the client disconnects.
        return await asyncio.shield(self._reload())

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
                if not isinstance(error, RequestError):  # the registry's own says so already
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

    def _gauges(self) -> Iterator[ModelGauges]:
        for model in self.registry.models.values():
            loaded, stamp = model.loaded, model.folder.stamp
            yield ModelGauges(
                model.name,
                model.status,
                queued=loaded.scheduler.queued if loaded else 0,
                budget=loaded.scheduler.budget if loaded else 0,
                device=loaded.placement.label if loaded else "",
                compute_type=loaded.compute_type if loaded else "",
                converter_version=(stamp and stamp.converter_version) or "",
                bundle_id=bundle_id(stamp) or "",
            )
