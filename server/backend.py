"""All that a protocol may use of the server."""

from typing import Protocol

from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.service import Service
from ct2serve.server.documents import Documents
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.keys import Keys
from ct2serve.server.ledger import Ledger
from ct2serve.server.metrics import Recorder


class Backend(Protocol):
    """An endpoint finds this at `call.backend`. It gives no way to the registry or the store."""

    service: Service
    documents: Documents
    glossaries: Glossaries
    ledger: Ledger
    metrics: Recorder
    stopping: bool

    @property
    def keys(self) -> Keys: ...

    @property
    def models(self) -> Catalog: ...

    @property
    def settings(self) -> ServerConfig: ...

    async def broken(self) -> str | None:
        """Why the server must be restarted, or None if it is healthy."""

    async def scrape(self) -> bytes:
        """All metrics, in Prometheus's text format."""

    async def reload(self) -> list[str]:
        """Apply the config file whole, or not at all. Returns the changes that need a restart."""
