"""Where a service gets its models."""

from collections.abc import Callable, Collection
from typing import Protocol

from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.served import ServedModel

Release = Callable[[], None]  # gives back what was taken; call it exactly once


class ModelSource(Protocol):
    """The `Registry` of this process or, in a worker, a proxy for that of the main process."""

    @property
    def catalog(self) -> Catalog: ...

    async def admit(self, models: Collection[str], cost: int) -> Release:
        """Take a place in these models' queues for a request, or refuse it."""

    def loaded(self, name: str) -> ServedModel | None:
        """The model if it is loaded now. Use only its cache, since nothing keeps it loaded."""

    async def acquire(self, name: str) -> ServedModel:
        """The model, loaded now if need be. It stays loaded until the caller's `release`."""

    async def unload(self, name: str) -> None:
        """Free a model, once its requests are done. It loads again at its next request."""
