"""The parts with which one process answers requests."""

from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.service import Service
from ct2serve.server.documents import Documents, FileTranslator
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.hub import Hub
from ct2serve.server.keys import Keys
from ct2serve.server.state.store import Store


class Instance:
    """One process's service, glossaries and document jobs. Protocols see it only as a `Backend`."""

    def __init__(self, hub: Hub) -> None:
        self._hub, self._source = hub, hub.models
        self.ledger, self.metrics = hub.ledger, hub.metrics
        self.stopping = False
        self.service = Service(hub.models, lambda: hub.resources, hub.metrics)
        self._store = Store(lambda: self.settings)
        self.glossaries = Glossaries(self._store, lambda: self.settings)
        self.documents = Documents(
            FileTranslator(self.service, hub.models, hub.metrics, hub.ledger, self._store),
            self.glossaries,
            self._store,
            lambda: self.settings,
            hub.ledger,
            hub.ask_other_workers,
        )

    @property
    def keys(self) -> Keys:
        return self._hub.keys

    @property
    def models(self) -> Catalog:
        return self._source.catalog

    @property
    def settings(self) -> ServerConfig:
        return self._source.catalog.config.server

    async def broken(self) -> str | None:
        return await self._hub.broken()

    async def scrape(self) -> bytes:
        return await self._hub.scrape()

    async def reload(self) -> list[str]:
        return await self._hub.reload()

    def tend(self) -> None:
        """Call often: it does the upkeep of the stored files."""
        self._store.tend()
