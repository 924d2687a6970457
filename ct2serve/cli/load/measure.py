"""One load test of one server, as figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from ct2serve.cli.load import traffic
from ct2serve.cli.load.sentences import requests_of


@dataclass(frozen=True)
class Load:
    """What a load test sends, and for how long."""

    sentences: Sequence[str]
    fields: Mapping[str, Any]  # of each request
    size: int  # sentences in a request
    seconds: float
    key: str | None = None


@dataclass(frozen=True)
class Figures:
    """What one load test measured."""

    clients: int | None
    rate: float | None
    seconds: float
    requests: int
    sentences_per_second: float
    tokens_per_second: float | None  # written by the model
    cached_share: float | None
    latency_ms: dict[str, float | None]
    errors: dict[str, int]


async def measure(url: str, load: Load, clients: int | None, rate: float | None = None) -> Figures:
    await traffic.send_once(url, load.fields, load.sentences[-1:], load.key)
    async with traffic.connect(load.key) as session:
        send = traffic.sender(session, url, load.fields)
        requests, before = requests_of(load.sentences, load.size), await _counters(session, url)
        if rate:
            run = await traffic.at_rate(send, requests, rate, load.seconds)
        else:
            run = await traffic.with_clients(send, requests, clients or 1, load.seconds)
        after = await _counters(session, url)
    grown = {name: count - before.get(name, 0) for name, count in after.items()}
    lookups = grown.get("hit", 0) + grown.get("miss", 0)
    latencies = {f"p{percent}": run.percentile(percent) for percent in (50, 90, 99, 100)}
    return Figures(
        clients,
        rate,
        run.seconds,
        len(run.latencies) + run.errors.total(),
        run.sentences / run.seconds,
        grown["target"] / run.seconds if "target" in grown else None,
        grown.get("hit", 0) / lookups if lookups else None,
        {name: seconds and seconds * 1000 for name, seconds in latencies.items()},
        dict(run.errors),
    )


async def _counters(session: aiohttp.ClientSession, url: str) -> dict[str, float]:
    """Tokens by side and cache lookups by result. Empty, if a proxy hides /metrics."""
    counters: dict[str, float] = {}
    try:
        async with session.get(f"{url}/metrics", raise_for_status=True) as reply:
            families = list(text_string_to_metric_families(await reply.text()))
    except (aiohttp.ClientError, ValueError):
        return counters
    for family in families:
        if family.name in ("ct2serve_tokens", "ct2serve_cache_lookups"):
            for sample in family.samples:
                name = sample.labels.get("side") or sample.labels["result"]
                counters[name] = counters.get(name, 0) + sample.value
    return counters
