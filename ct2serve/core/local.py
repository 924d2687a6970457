"""The service inside a user's own process, for the command line and the Python API."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.loader import load_config, validate_config
from ct2serve.core.config.local_resources import LocalResources
from ct2serve.core.config.schema import CHECKER, Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.metrics import Observer
from ct2serve.core.models.model import Model
from ct2serve.core.models.registry import Registry
from ct2serve.core.service import Service

_TEND_SECONDS = 0.5
_OPTIONS = Path("the options")  # what an error names in place of a config file
_PROCESS_KEYS = ("cpu_threads", "gpu_share")  # keys of `server`, which hold for all models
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

    `checker` is a checker's bundle. It takes the place of one that the models.yaml has, and so do
    the settings `cpu_threads` and `gpu_share`.
    """
    of_process = {key: settings.get(key) for key in _PROCESS_KEYS}
    settings = {key: value for key, value in settings.items() if key not in of_process}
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
    config = with_resources(config, **of_process)
    device = "cpu" if settings.get("device") == "cpu" else "auto"
    return _with_checker(config, checker, device) if checker else config


def with_resources(
    config: Config, cpu_threads: int | None = None, gpu_share: float | None = None
) -> Config:
    """The config for a process that may use only so much. None leaves a key as it is."""
    given = {"cpu_threads": cpu_threads, "gpu_share": gpu_share}
    given = {key: value for key, value in given.items() if value is not None}
    checked = validate_config({"server": given, "models": {"model": {}}}, _OPTIONS).server
    server = config.server.model_copy(update={key: getattr(checked, key) for key in given})
    return config.model_copy(update={"server": server})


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


def _without_shortcuts(config: Config) -> Config:
    """A cached answer comes from another batch, and a second copy computes on other threads."""
    server = config.server.model_copy(update={"cache_size": 0})
    models = {
        name: model.model_copy(update={"use_idle_cores": False})
        for name, model in config.models.items()
    }
    return config.model_copy(update={"server": server, "models": models})


def open_model(folder: Path, **settings: Any) -> AbstractAsyncContextManager[Service]:
    return open_service(config_for(folder, **settings))


@asynccontextmanager
async def open_service(
    config: Config, cards: Collection[int] | None = None, repeatable: bool = False
) -> AsyncIterator[Service]:
    """The gate applies as in a server. If no model can serve, the first one's reason is raised.

    With `cards`, the models see no other GPU. If it is `repeatable`, a request's translations do
    not depend on the other requests or on the number of cores.
    """
    config = _without_shortcuts(config) if repeatable else config
    observer = Observer()
    resources = await LocalResources.open(config)
    host = (await asyncio.to_thread(probe_host)).limited_to(1, cards)
    registry = await asyncio.to_thread(Registry, config, host, observer, repeatable)
    tending = asyncio.create_task(_tend(registry))
    try:
        await registry.start()
        needed = [registry.models[name] for name in config.models or config.entries]
        if not any(model.usable for model in needed):
            raise needed[0].error()
        yield Service(registry, lambda: resources, observer)
    finally:
        tending.cancel()
        await registry.close()


async def _tend(registry: Registry) -> None:
    while True:
        await asyncio.sleep(_TEND_SECONDS)
        registry.tend()
