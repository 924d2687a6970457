"""One model behind the server's own service, with no HTTP."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from ct2serve.core.config.loader import validate_config
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import probe_host
from ct2serve.core.service import Service
from ct2serve.server.station import Station

# Whoever runs a command on their own files is no client to be held to limits.
_LIMITS = {
    "max_texts": sys.maxsize,
    "max_characters": sys.maxsize,
    "max_queued_characters": sys.maxsize,
    "max_queued_requests": sys.maxsize,
    "max_glossary_terms": sys.maxsize,
    "request_timeout": 10**7,
}


def config_for(folder: Path, cache_size: int = 0, **settings: Any) -> Config:
    """A config of one model, named `model`. `settings` are its keys, as in models.yaml."""
    data = {
        "server": {"limits": _LIMITS, "cache_size": cache_size},
        "models": {"model": {"path": folder, **settings}},
    }
    return validate_config(data, Path("the options"))


@asynccontextmanager
async def open_model(folder: Path, **settings: Any) -> AsyncIterator[Service]:
    """The gate applies as in a server: a refusal or a failed load is raised."""
    config = config_for(folder, **settings)
    station = Station(config, probe_host(), lambda: config)
    try:
        await station.registry.start()
        if not (slot := station.registry.slot("model")).usable:
            raise slot.error()
        yield station.service
    finally:
        await station.registry.close()
