"""A request's hold on the checker."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, RequestError
from ct2serve.core.config.schema import CHECKER, CheckerConfig
from ct2serve.core.models.catalog import Catalog
from ct2serve.core.models.served import ServedModel
from ct2serve.core.models.source import ModelSource
from ct2serve.text.task import Checker

_NOT_LOADED = 0  # no loaded model has this serial number


class Checking(NamedTuple):
    """The checker as one request has it. The default is that of a config with none."""

    config: CheckerConfig | None = None
    model: ServedModel | None = None  # None if it is refused, or has failed

    @property
    def is_down(self) -> bool:
        return bool(self.config and not self.model)

    @property
    def serial(self) -> int | None:
        """For `Options.checked_by`."""
        if not self.config:
            return None
        return self.model.serial if self.model else _NOT_LOADED

    def for_pair(self, source: str, target: str) -> Checker | None:
        """What the pipeline needs, or None if the checker cannot judge these languages."""
        if not self.config or not self.model:
            return None
        setup = self.model.setup
        folder, config = setup.folder, self.config
        if not folder.knows(source) or not folder.knows(target):
            return None
        assert folder.stamp and folder.stamp.checker
        codec = setup.codecs.for_pair(*next(folder.languages[0].pairs()))  # all pairs read alike
        scale, most = folder.stamp.checker, folder.max_source_tokens
        return Checker(codec, most, scale, config.doubt_below, config.warn_below)


_WITHOUT = contextlib.nullcontext(Checking())


def serial_now(catalog: Catalog) -> int | None:
    """What `Checking.serial` would be for a request that began now."""
    return (catalog.checker.serial or _NOT_LOADED) if catalog.checker else None


def require_checker(catalog: Catalog) -> None:
    if not catalog.checker:
        raise BadRequest(
            "no_checker",
            "Judging quality needs a checker, and none is configured. Add `checker:` to "
            "models.yaml, or in Python pass `checker=` with its bundle.",
        )


def holding_checker(
    models: ModelSource, is_wanted: bool = True
) -> contextlib.AbstractAsyncContextManager[Checking]:
    """It never raises: a request goes on without a checker that cannot be had."""
    config = models.catalog.config.checker
    return _holding(models, config) if config and is_wanted else _WITHOUT


@contextlib.asynccontextmanager
async def _holding(models: ModelSource, config: CheckerConfig) -> AsyncIterator[Checking]:
    model = None
    with contextlib.suppress(RequestError):
        model = await models.acquire(CHECKER)
    try:
        yield Checking(config, model)
    finally:
        if model:
            model.release()
