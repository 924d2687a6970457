"""Ten times a server's capacity for a minute, then a flood of the largest requests, both under a
cap on its memory.

    python benchmarks/overload.py BUNDLE SOURCE_FILE [--target de]
"""

import argparse
import asyncio
import contextlib
import resource
import time
from collections import Counter
from pathlib import Path

import aiohttp
import psutil
import uvloop
import wire

from ct2serve.workflows.bench.launch import launch
from ct2serve.workflows.bench.traffic import at_rate, with_clients
from ct2serve.workflows.sentences import read_sentences, requests_of

CAP = 2**30  # of the process's private writable memory, thread stacks included


async def watch(server, memory, probes):
    async with aiohttp.ClientSession() as session:
        while True:
            memory.append(psutil.Process(server.pid).memory_info().rss / 2**20)
            for path in ("/health", "/metrics"):
                started = time.perf_counter()
                async with session.get(server.url + path, raise_for_status=True):
                    probes.append(time.perf_counter() - started)
            await asyncio.sleep(1)


@contextlib.asynccontextmanager
async def watched(server):
    memory, probes = [], []
    async with asyncio.TaskGroup() as group:
        watcher = group.create_task(watch(server, memory, probes))
        yield
        watcher.cancel()
    tenths = [f"{max(memory[start : start + 10]):.0f}" for start in range(0, len(memory), 10)]
    print(f"  resident MiB, by 10 s: {', '.join(tenths)}; slowest probe {max(probes):.2f} s")


async def many_small(server, sentences, target):
    with wire.ConnectionPool(server.url) as pool:
        send, speeds = pool.sender(target=target), []
        for clients in (64, 1000):
            run = await with_clients(send, ([each] for each in sentences[:2000]), clients)
            speeds.append(run.sentences / run.seconds)
        peak = max(speeds)
        print(f"Peak: {peak:.1f} sentences a second. Sending {10 * peak:.0f} a second for 60 s.")
        async with watched(server):
            run = await at_rate(send, requests_of(sentences, 1), 10 * peak, 60)
    share = run.sentences / run.seconds / peak
    print(f"  200: {run.sentences}; others: {dict(run.errors)}; throughput {share:.2f} of the peak")


async def large(server, sentences, target):
    text = (" ".join(sentences) * 100)[:500_000]
    bodies = [
        wire.request({"text": text, "target": target}),
        wire.request({"text": text[:499_999] + "😀", "target": target, "beam_size": 10}),
        wire.request({"text": text, "target": target, "stream": True}),
        wire.upload(text, target=target),
        wire.request({"text": ["a"] * 400_000, "target": target}),
        wire.request({"text": "<b>" * 100_000, "format": "html", "target": target}),
        wire.request({f"k{number}": 0 for number in range(150_000)}),
        wire.request(b"[" * 2**21),
        wire.request(b" " * 2**23),
    ]
    statuses = Counter()

    async def client(body):
        while True:
            statuses[(await pool.exchange(body))[0]] += 1
            await asyncio.sleep(2)

    print(
        f"{30 * len(bodies)} clients send the largest requests and files, good and bad, for 30 s."
    )
    with wire.ConnectionPool(server.url) as pool:
        async with watched(server):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(30), asyncio.TaskGroup() as group:
                    for body in bodies * 30:
                        group.create_task(client(body))
        await asyncio.sleep(1)
        after = await pool.sender(target=target)(["The house is small."])
    print(f"  statuses: {dict(sorted(statuses.items()))}; afterwards: {after[0]!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--only", choices=("many_small", "large"))
    arguments = parser.parse_args()
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    sentences = read_sentences(arguments.source)
    with launch(arguments.bundle, beam_size=1) as server:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP, CAP))
        for trial in (many_small, large):
            if arguments.only in (None, trial.__name__):
                uvloop.run(trial(server, sentences, arguments.target))


if __name__ == "__main__":
    main()
