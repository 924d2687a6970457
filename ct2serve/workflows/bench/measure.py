"""One load test of one server, as figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from ct2serve.workflows.bench import traffic
from ct2serve.workflows.sentences import requests_of


@dataclass(frozen=True)
class Workload:
    """What a load test sends, and for how long."""

    sentences: Sequence[str]
    fields: Mapping[str, Any]  # of each request
    sentences_per_request: int
    seconds: float
    key: str | None = None


@dataclass(frozen=True)
class LoadFigures:
    """What one load test measured."""

    clients: int | None
    rate: float | None
    seconds: float
    requests: int
    sentences_per_second: float
    tokens_per_second: float | None  # written by the model
    cached_share: float | None
    latency_ms: dict[str, float | None]
    errors: dict[str, int]  # by status, or by the type of error

    def describe_errors(self) -> str:
        return ", ".join(f"{count} x {kind}" for kind, count in self.errors.items())


async def measure(
    url: str, workload: Workload, clients: int | None, rate: float | None = None
) -> LoadFigures:
    await traffic.send_once(url, workload.fields, workload.sentences[-1:], workload.key)
    async with traffic.connect(workload.key) as session:
        send = traffic.sender(session, url, workload.fields)
        requests = requests_of(workload.sentences, workload.sentences_per_request)
        before = await _counters(session, url)
        if rate:
            tally = await traffic.at_rate(send, requests, rate, workload.seconds)
        else:
            tally = await traffic.with_clients(send, requests, clients or 1, workload.seconds)
        after = await _counters(session, url)
    grown = {name: count - before.get(name, 0) for name, count in after.items()}
    lookups = grown.get("hit", 0) + grown.get("miss", 0)
    latencies = {f"p{percent}": tally.percentile(percent) for percent in (50, 90, 99, 100)}
    return LoadFigures(
        clients,
        rate,
        tally.seconds,
        len(tally.latencies) + tally.errors.total(),
        tally.sentences / tally.seconds,
        grown["target"] / tally.seconds if "target" in grown else None,
        grown.get("hit", 0) / lookups if lookups else None,
        {name: seconds and seconds * 1000 for name, seconds in latencies.items()},
        dict(tally.errors),
    )


async def _counters(session: aiohttp.ClientSession, url: str) -> dict[str, float]:
    """The server's counts of `source` and `target` tokens, and of each cache `hit` and `miss`.

    There are none if a proxy hides /metrics.
    """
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
