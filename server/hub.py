"""What a server's processes share: the models, the keys, the ledger, the metrics and reloading."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Protocol

from ct2serve.bundle.errors import BadRequest, RequestError, UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.config.resources import Resources, load_resources
from ct2serve.core.config.schema import Config, ServerConfig
from ct2serve.core.engine.host import Host
from ct2serve.core.models.registry import Registry
from ct2serve.core.models.source import ModelSource
from ct2serve.server.keys import Keys
from ct2serve.server.ledger import Ledger, LocalLedger
from ct2serve.server.metrics import Metrics, ModelGauges, Recorder

log = logging.getLogger("ct2serve")

_FIXED_AT_START = (
    "workers", "cpu_threads", "gpu_share", "cache_size", "cache_bytes", "state_dir", "cors_origins",
    "log_format",
)  # fmt: skip


class Hub(Protocol):
    """The `LocalHub` of this process or, in a worker, a proxy for that of the main process."""

    keys: Keys

    @property
    def resources(self) -> Resources: ...

    @property
    def models(self) -> ModelSource: ...

    @property
    def ledger(self) -> Ledger: ...

    @property
    def metrics(self) -> Recorder: ...

    async def broken(self) -> str | None:
        """Why the server must be restarted, or None if it is healthy."""

    async def scrape(self) -> bytes:
        """All metrics, in Prometheus's text format."""

    async def reload(self) -> list[str]:
        """Apply the config file whole, or not at all. Returns the changes that need a restart."""

    async def ask_other_workers(self, question: str, *arguments: Any) -> list[Any]:
        """Call a handler in every other worker, and return the answers that come in time."""


class LocalHub:
    """A `Hub` that holds the models, the counts and the metrics, and reloads the config."""

    def __init__(self, config: Config, host: Host, read_config: Callable[[], Config]) -> None:
        self.keys, self.ledger = Keys(config.server), LocalLedger()
        self.metrics = Metrics(str(host.runtime), self._gauges)
        self.resources = asyncio.run(load_resources(config))  # the server has no event loop yet
        self.models = Registry(config, host, self.metrics)
        # Awaited at the end of a reload, so that the workers can be given the new config.
        self.on_reload: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
        self._read_config = read_config
        self._reloading = asyncio.Lock()

    @property
    def settings(self) -> ServerConfig:
        return self.models.config.server

    async def broken(self) -> str | None:
        return self.models.broken

    async def scrape(self) -> bytes:
        return self.metrics.render()

    async def ask_other_workers(self, question: str, *arguments: Any) -> list[Any]:
        return []

    async def reload(self) -> list[str]:
        # Finish the reload even if the client disconnects.
        return await asyncio.shield(self._reload())

    async def _reload(self) -> list[str]:
        async with self._reloading:
            try:
                config = await asyncio.to_thread(self._read_config)
                keys = Keys(config.server)
                resources = await load_resources(config, self.resources)
                fixed = {name: getattr(self.settings, name) for name in _FIXED_AT_START}
                later = [name for name in fixed if getattr(config.server, name) != fixed[name]]
                settings = config.server.model_copy(update=fixed)
                await self.models.reload(config.model_copy(update={"server": settings}))
            except (UserError, OSError) as error:
                message = str(error)
                if not isinstance(error, RequestError):  # the registry's errors already say this
                    message = f"Nothing was changed. {message}"
                self.metrics.reloaded(ok=False)
                log.error("The reload was refused. %s", message)
                raise BadRequest("reload_refused", message) from None
            if self.keys.required and not keys.required:
                log.warning("The new config has no api_keys: anyone who can connect may translate.")
            self.keys, self.resources = keys, resources
            await self.on_reload()
        self.metrics.reloaded(ok=True)
        log.info("The config was reloaded.")
        if later:
            log.warning("These changes wait for a restart: %s.", ", ".join(later))
        return later

    def _gauges(self) -> Iterator[ModelGauges]:
        for model in self.models.models.values():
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
