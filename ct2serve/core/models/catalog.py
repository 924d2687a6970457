"""A read-only snapshot of the models, for code that must not load or change them."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from ct2serve.bundle.errors import BadRequest, Unavailable, quoted
from ct2serve.core.config.schema import CHECKER, Config, ModelConfig
from ct2serve.core.engine.placement import Placement
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.gate import Verdict
from ct2serve.core.models.model import Model, Status, unavailable
from ct2serve.core.routing import Offer, Router

# A router is reused, with its cached routes, until the models' offers change.
_router = functools.lru_cache(maxsize=1)(Router)


@dataclass(frozen=True)
class ModelInfo:
    """One model of the config."""

    name: str
    number: int  # its id in OpenNMT-py's protocol; -1 for the checker
    config: ModelConfig
    folder: Folder
    verdict: Verdict
    status: Status
    reason: str | None  # why it does not serve, or why it is on the CPU
    warnings: tuple[str, ...]
    # These are None unless it is loaded.
    placement: Placement | None
    compute_type: str | None
    serial: int | None  # a number that is different each time a model is loaded

    @classmethod
    def of(cls, model: Model, number: int) -> Self:
        loaded = model.loaded
        how = (loaded.placement, loaded.compute_type, loaded.serial) if loaded else (None,) * 3
        state = model.verdict, model.status, model.reason, model.warnings
        return cls(model.name, number, model.config, model.folder, *state, *how)

    @property
    def error(self) -> Unavailable | None:
        """What a request for it is told, if it does not serve."""
        return unavailable(self.name, self.status, self.reason)


@dataclass(frozen=True)
class Catalog:
    """Iterate over it for each model's `ModelInfo`, in the order of the config.

    That leaves out the checker, which translates nothing.
    """

    config: Config
    infos: Mapping[str, ModelInfo]
    runtime: str  # the version of CTranslate2
    started: bool  # every model that loads at the start has been tried
    broken: str | None  # why the process must be restarted, or None

    def __iter__(self) -> Iterator[ModelInfo]:
        return (self.infos[name] for name in self.config.models)

    @property
    def checker(self) -> ModelInfo | None:
        return self.infos[CHECKER] if self.config.checker else None

    @functools.cached_property
    def unjudged_languages(self) -> str | None:
        """A warning that names the models' languages which the checker does not know."""
        if not self.checker or not self.checker.folder.is_checker:
            return None
        folders = (model.folder for model in self if model.folder.exists)
        groups = (group for folder in folders for group in folder.languages)
        codes = dict.fromkeys(code for group in groups for code in group.sources + group.targets)
        unknown = [code for code in codes if not self.checker.folder.knows(code)]
        if not unknown:
            return None
        return (
            f"The checker does not know {', '.join(unknown)}. The meaning of a translation from or "
            "into such a language is not checked, and its quality is null."
        )

    def by_name(self, name: str) -> ModelInfo:
        if model := self.infos.get(name):
            return model
        names = ", ".join(list(self.config.models)[:20])
        raise BadRequest("unknown_model", f"There is no model {quoted(name)}. There are: {names}.")

    def by_number(self, number: int) -> ModelInfo | None:
        return next((model for model in self if model.number == number), None)

    @property
    def usable(self) -> bool:
        """Whether any model can serve."""
        return any(not model.error for model in self)

    @functools.cached_property
    def serials(self) -> set[int]:
        """The serial numbers of the models that are loaded."""
        return {model.serial for model in self.infos.values() if model.serial}

    @functools.cached_property
    def router(self) -> Router:
        offers = (Offer(m.name, m.folder.languages, not m.error, m.config.priority) for m in self)
        return _router(tuple(offers))
