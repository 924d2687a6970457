"""All that a protocol may use of the server."""

from typing import Protocol

from ct2serve.core.config.schema import ServerConfig
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.service import Service
from ct2serve.server.documents import Documents
from ct2serve.server.glossaries import Glossaries
from ct2serve.server.keys import Keys
from ct2serve.server.metrics import Metrics


class Backend(Protocol):
    """An endpoint finds this at `call.backend`. It gives no way to the registry or the store."""

    service: Service
    models: Catalog
    documents: Documents
    glossaries: Glossaries
    keys: Keys
    metrics: Metrics
    stopping: bool

    @property
    def settings(self) -> ServerConfig: ...

    async def reload(self) -> list[str]:
        """Apply the config file whole, or not at all. Returns the changes that need a restart."""
