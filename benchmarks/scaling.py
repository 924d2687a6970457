"""Throughput and memory with ten times the clients and ten times the text, and the wait of a short
sentence behind a large request.

    python benchmarks/scaling.py BUNDLE SOURCE_FILE [--target de]
"""

import argparse
import asyncio
import re
import statistics
import time
from pathlib import Path

import wire

from ct2serve.workflows.bench.launch import launch
from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def load(server, target, requests, clients):
    with wire.ConnectionPool(server.url) as pool:
        before = peak_mib(server.pid)
        run = await with_clients(pool.sender(target=target), requests, clients)
    assert not run.errors, run.errors
    characters = sum(len(text) for texts in requests for text in texts)
    return characters / run.seconds, peak_mib(server.pid) - before


async def overtake(server, target, document):
    """The seconds of a short sentence sent a second after `document`, and of the document."""

    async def timed(texts, delay):
        await asyncio.sleep(delay)
        started = time.perf_counter()
        await send(texts)
        return time.perf_counter() - started

    with wire.ConnectionPool(server.url) as pool:
        send = pool.sender(target=target)
        return await asyncio.gather(timed(["The gate is open."], 1), timed(document, 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    arguments = parser.parse_args()
    sentences, target = read_sentences(arguments.source), arguments.target
    singles, text = [[each] for each in sentences[:1500]], "\n".join(sentences[:300]) + "\n"
    for label, small, large in (
        ("640 clients / 64", (singles, 64), (singles, 640)),
        ("3,000 sentences in a text / 300", ([[text]], 1), ([[text * 10]], 1)),
    ):
        figures = []
        for work in (small, large):
            with launch(arguments.bundle, beam_size=1) as server:
                figures.append(asyncio.run(load(server, target, *work)))
        (slow, less), (fast, more) = figures
        print(f"{label}: throughput {fast / slow:.2f}; peak memory +{more:.0f} / +{less:.0f} MiB")
    with launch(arguments.bundle, beam_size=1) as server:
        for size in (400, 1600):
            runs = [asyncio.run(overtake(server, target, sentences[:size])) for _ in range(3)]
            waits = [wait for wait, _ in runs]
            share = statistics.median(wait / whole for wait, whole in runs)
            print(
                f"a sentence behind {size}: {statistics.median(waits):.2f} s "
                f"({min(waits):.2f} to {max(waits):.2f}), {share:.2f} of the large request's time"
            )


if __name__ == "__main__":
    main()
