"""The service inside a user's own process, for the command line and the Python API."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.glossaries import load_glossaries
from ct2serve.core.config.loader import load_config, validate_config
from ct2serve.core.config.schema import CHECKER, Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.metrics import Observer
from ct2serve.core.models.model import Model
from ct2serve.core.models.registry import Registry
from ct2serve.core.service import Service

_TEND_SECONDS = 0.5
_OPTIONS = Path("the options")  # what an error names in place of a config file
# These limits protect a server from its clients, and so do not apply to a user's own work.
# Those on what a zipped document unpacks to stay, since the user may not have made it.
NO_LIMITS = {
    "max_texts": sys.maxsize,
    "max_characters": sys.maxsize,
    "max_document_characters": sys.maxsize,
    "max_reply_characters": sys.maxsize,
    "max_queued_characters": sys.maxsize,
    "max_queued_requests": sys.maxsize,
    "max_glossary_terms": sys.maxsize,
    "request_timeout": 10**7,
}


def config_for(folder: Path, cache_size: int = 0, name: str = "model", **settings: Any) -> Config:
    """A config of one model. `settings` are its keys, as in models.yaml."""
    data = {
        "server": {"limits": NO_LIMITS, "cache_size": cache_size},
        "models": {name: {"path": folder, **settings}},
    }
    return validate_config(data, _OPTIONS)


def is_config_file(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml", ".json") and not path.is_dir()


def read_local_config(
    path: Path, settings: Mapping[str, Any], cache_size: int = 0, checker: Path | None = None
) -> Config:
    """The config for a bundle or a models.yaml. `settings` and `cache_size` are for a bundle.

    `checker` is a checker's bundle. It takes the place of one that the models.yaml has.
    """
    path = path.expanduser().absolute()
    if not is_config_file(path):
        name = re.sub(r"[^\w.+-]", "_", path.name)[:100].lstrip(".+-") or "model"
        config = config_for(
            path, cache_size, "model" if checker and name == CHECKER else name, **settings
        )
    elif settings:
        raise UserError(f"Settings such as {next(iter(settings))!r} go in {path}, for each model.")
    else:
        config = _without_limits(load_config(path))
    device = "cpu" if settings.get("device") == "cpu" else "auto"
    return _with_checker(config, checker, device) if checker else config


def _with_checker(config: Config, folder: Path, device: str) -> Config:
    """A checker that was named for this one run must pass the gate, as its model must."""
    if CHECKER in config.models:
        raise UserError(f"The checker is called {CHECKER}, so that model needs another name.")
    entry = {"path": folder, "device": device}
    checker = validate_config({"models": {"model": {}}, "checker": entry}, _OPTIONS).checker
    assert checker
    if not (inspected := Model.inspect(CHECKER, checker, probe_host())).usable:
        raise inspected.error()
    return config.model_copy(update={"checker": checker})


def checker_config(folder: Path, device: str = "auto") -> Config:
    """A config that can judge translations, and has no model to make them."""
    config = _with_checker(config_for(folder), folder, device)
    return config.model_copy(update={"models": {}})


def _without_limits(config: Config) -> Config:
    limits = config.server.limits.model_copy(update=NO_LIMITS)
    return config.model_copy(update={"server": config.server.model_copy(update={"limits": limits})})


def open_model(folder: Path, **settings: Any) -> AbstractAsyncContextManager[Service]:
    return open_service(config_for(folder, **settings))


@asynccontextmanager
async def open_service(config: Config) -> AsyncIterator[Service]:
    """The gate applies as in a server. If no model can serve, the first one's reason is raised."""
    observer = Observer()
    glossaries = await asyncio.to_thread(load_glossaries, config)
    registry = await asyncio.to_thread(lambda: Registry(config, probe_host(), observer))
    tending = asyncio.create_task(_tend(registry))
    try:
        await registry.start()
        needed = [registry.models[name] for name in config.models or config.entries]
        if not any(model.usable for model in needed):
            raise needed[0].error()
        yield Service(registry, lambda: glossaries, observer)
    finally:
        tending.cancel()
        await registry.close()


async def _tend(registry: Registry) -> None:
    while True:
        await asyncio.sleep(_TEND_SECONDS)
        registry.tend()
