"""A read-only list of the models, for those who must not load or change them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine.placement import Placement
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.gate import Verdict
from ct2serve.core.models.model import Status
from ct2serve.core.models.registry import Registry
from ct2serve.core.routing import Router


@dataclass(frozen=True)
class ModelInfo:
    """One model, as it was when it was asked for."""

    name: str
    number: int  # its id in OpenNMT-py's protocol
    config: ModelConfig
    folder: Folder
    verdict: Verdict
    status: Status
    reason: str | None  # why it does not serve, or why it is on the CPU
    error: Unavailable | None  # what a request for it is told, if it does not serve
    placement: Placement | None  # this and the next are None unless it is loaded
    compute_type: str | None


class Catalog:
    """Iterate over it for each model's `ModelInfo`, in the order of the config."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def __iter__(self) -> Iterator[ModelInfo]:
        return (self._info(name, number) for name, number in self._registry.config.ids.items())

    def by_name(self, name: str) -> ModelInfo:
        return self._info(self._registry.model(name).name, self._registry.config.ids[name])

    def by_number(self, number: int) -> ModelInfo | None:
        ids = self._registry.config.ids.items()
        return next((self._info(name, each) for name, each in ids if each == number), None)

    @property
    def router(self) -> Router:
        return self._registry.router

    @property
    def runtime(self) -> str:
        """The version of CTranslate2."""
        return str(self._registry.host.runtime)

    @property
    def started(self) -> bool:
        """Whether every model that loads at the start has been tried."""
        return self._registry.started

    @property
    def usable(self) -> bool:
        """Whether any model can serve."""
        return self._registry.usable

    @property
    def broken(self) -> str | None:
        """Why only a new process can help, if that is so."""
        return self._registry.broken

    def _info(self, name: str, number: int) -> ModelInfo:
        model = self._registry.model(name)
        loaded = model.loaded
        return ModelInfo(
            name,
            number,
            model.config,
            model.folder,
            model.verdict,
            model.status,
            model.reason,
            None if model.usable else model.error(),
            loaded.placement if loaded else None,
            loaded.compute_type if loaded else None,
        )
