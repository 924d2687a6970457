"""Sending requests, from a fixed number of clients or at a fixed rate."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from ct2serve.bundle.errors import UserError

_TIMEOUT = 900


class RequestFailed(Exception):
    """A request failed. `kind` is its status, or the type of the error that stopped it."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


Send = Callable[[Sequence[str]], Awaitable[list[str]]]


@dataclass
class Tally:
    """The counts and times of one load test's requests."""

    seconds: float = 0.0
    sentences: int = 0
    latencies: list[float] = field(default_factory=list)  # of the requests that succeeded
    errors: Counter[str] = field(default_factory=Counter)

    async def attempt(self, send: Send, texts: Sequence[str], due: float) -> None:
        try:
            count = len(await send(texts))
        except RequestFailed as failure:
            self.errors[failure.kind] += 1
        else:
            self.sentences += count
            self.latencies.append(time.perf_counter() - due)

    def percentile(self, percent: float) -> float | None:
        ordered = sorted(self.latencies)
        return ordered[round((len(ordered) - 1) * percent / 100)] if ordered else None


def connect(key: str | None = None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(_TIMEOUT),
        headers={"Authorization": f"Bearer {key}"} if key else None,
    )


def sender(session: aiohttp.ClientSession, url: str, fields: Mapping[str, Any]) -> Send:
    """A function that posts texts to ct2serve's `/translate`, with `fields` in each request."""

    async def send(texts: Sequence[str]) -> list[str]:
        try:
            async with session.post(f"{url}/translate", json={"text": texts, **fields}) as reply:
                if reply.status != 200:
                    said = await reply.text(errors="replace")
                    raise RequestFailed(str(reply.status), f"status {reply.status}, {said[:500]!r}")
                return [entry["text"] for entry in (await reply.json())["translations"]]
        except (aiohttp.ClientError, TimeoutError, KeyError, TypeError, ValueError) as error:
            raise RequestFailed(type(error).__name__, str(error) or type(error).__name__) from None

    return send


async def send_once(
    url: str, fields: Mapping[str, Any], texts: Sequence[str], key: str | None = None
) -> list[str]:
    """A first request, whose failure is raised, so that no load test starts on a wrong setup."""
    async with connect(key) as session:
        try:
            return await sender(session, url, fields)(texts)
        except RequestFailed as failure:
            raise UserError(f"A first request to {url} failed: {failure}") from None


async def with_clients(
    send: Send, requests: Iterable[Sequence[str]], clients: int, seconds: float = float("inf")
) -> Tally:
    """Each client sends its next request when it has its reply, until time or requests end."""
    tally, started, waiting = Tally(), time.perf_counter(), iter(requests)

    async def client() -> None:
        while (now := time.perf_counter()) < started + seconds and (texts := next(waiting, None)):
            await tally.attempt(send, texts, now)

    await asyncio.gather(*(client() for _ in range(clients)))
    tally.seconds = time.perf_counter() - started
    return tally


async def at_rate(
    send: Send, requests: Iterable[Sequence[str]], rate: float, seconds: float
) -> Tally:
    """Latency counts from when a request was due, so that delays in sending it are included."""
    tally, started = Tally(), time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for number, texts in zip(range(max(round(rate * seconds), 1)), requests, strict=False):
            due = started + number / rate
            await asyncio.sleep(due - time.perf_counter())
            group.create_task(tally.attempt(send, texts, min(due, time.perf_counter())))
    tally.seconds = time.perf_counter() - started
    return tally
