"""What the heaviest requests that the limits allow do to everyone else, under a 1 GiB cap.

    python benchmarks/heavy_client.py BUNDLE SOURCE_FILE [--target de]

Each kind runs for five seconds on a new server, beside probes and short sentences. Its client then
leaves. The last line compares a stream of 400 sentences with the same text sent whole.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import random
import resource
import statistics
import time
from pathlib import Path

import aiohttp
import psutil
from prometheus_client.parser import text_string_to_metric_families

from ct2serve.workflows.bench.launch import launch
from ct2serve.workflows.sentences import read_sentences

CAP = 2**30  # of the process's private writable memory, thread stacks included
SECONDS = 5


def kinds(sentences, target):
    """Each kind's name, and a function that sends it and returns the statuses that it got."""
    words = [word for sentence in sentences for word in sentence.split() if word.isalpha()]
    prose = " ".join(sentences * 20)

    def text(content, copies=1, **fields):
        async def send(session):
            body = {"text": content, "target": target, **fields}
            return await asyncio.gather(*(post(session, "/translate", body) for _ in range(copies)))

        return send

    async def stored_glossaries(session):
        statuses, pair = [], {"source_lang": "en", "target_lang": target}
        for seed in range(12):
            body = await asyncio.to_thread(glossary, seed)
            async with session.post("/v2/glossaries", json=body | pair) as reply:
                id = (await reply.json())["glossary_id"]
            request = {"text": sentences[0], "glossary_id": id} | pair
            statuses.append(await post(session, "/v2/translate", request))
        return statuses

    def glossary(seed):
        rng = random.Random(seed)
        terms = (" ".join(rng.choices(words, k=30))[:88].strip() + f" {n}" for n in range(10_000))
        return {"name": "large", "entries": "\n".join(f"{term}\t{term}" for term in terms)}

    cases = itertools.product(*((letter, letter.upper()) for letter in "international"))
    spellings = ["".join(each) for each in itertools.islice(cases, 1, 8001)]
    tags = "".join(f"<p><b>{word}</b></p>" for word in words * 9)
    return {
        "prose": text(prose[:500_000]),
        "a word on each line, four times": text("\n".join(words * 20)[:490_000], copies=4),
        "cells of one letter": text("a\t" * 250_000),
        "HTML of one-word paragraphs": text(tags[:500_000].rpartition("<p>")[0], format="html"),
        "Markdown of one-word paragraphs": text(
            "\n\n".join(words * 9)[:500_000], format="markdown"
        ),
        "12 stored glossaries of 1.9 MB": stored_glossaries,
        "a long translation, 200,000 times": text("a " * 200_000, glossary={"a": "b" * 1000}),
        "8,000 spellings of one term": text(
            " ".join(spellings * 3)[:300_000], glossary=dict.fromkeys(spellings, "Wort")
        ),
    }


async def post(session, path, body):
    async with session.post(path, json=body) as reply:
        await reply.read()
        return reply.status


async def timed(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def mean_batch(session):
    async with session.get("/metrics") as reply:
        families = text_string_to_metric_families(await reply.text())
    totals = {each.name: each.value for family in families for each in family.samples}
    name = "ct2serve_inference_duration_seconds"
    return totals[f"{name}_sum"] / totals[f"{name}_count"]


async def beside(server, send, sentences, target):
    process, probes, shorts, memory = psutil.Process(server.pid), [], [], []
    before = process.memory_info().rss

    async def probe():
        while True:
            probes.append(await timed(session.get("/health", raise_for_status=True)))
            memory.append(process.memory_info().rss)
            await asyncio.sleep(0.05)

    async def short():
        for sentence in sorted(sentences[:200], key=len):
            body = {"text": sentence, "target": target}
            shorts.append(await timed(session.post("/translate", json=body, raise_for_status=True)))
            await asyncio.sleep(0.1)

    async with aiohttp.ClientSession(server.url) as session, asyncio.TaskGroup() as group:
        others = [group.create_task(probe()), group.create_task(short())]
        heavy = group.create_task(send(session))
        await asyncio.wait([heavy], timeout=60 if send.__name__ != "send" else SECONDS)
        for task in (heavy, *others):
            task.cancel()
        left = time.perf_counter()
        batch = await mean_batch(session)
    busy = sum(process.cpu_times()[:2])
    while await asyncio.sleep(0.1, True) and (now := sum(process.cpu_times()[:2])) > busy + 0.015:
        busy = now
    return (
        f"{'left' if heavy.cancelled() else sorted(set(heavy.result()))} | {max(probes):.2f} | "
        f"{statistics.median(shorts or [0]):.2f}, {max(shorts or [0]):.2f} | {batch:.2f} | "
        f"{(max(memory) - before) / 2**20:.0f} | {time.perf_counter() - left - 0.1:.1f}"
    )


async def streaming(server, sentences, target):
    body, firsts, ratios = {"text": " ".join(sentences[:400]), "target": target}, [], []
    async with aiohttp.ClientSession(server.url) as session:
        for _ in range(3):
            whole, started = await timed(post(session, "/translate", body)), time.perf_counter()
            async with session.post("/translate", json=body | {"stream": True}) as reply:
                while not json.loads(await reply.content.readline())["text"]:
                    pass  # such a piece only moves the progress
                first = time.perf_counter() - started
                await reply.read()
            firsts.append(first / (streamed := time.perf_counter() - started))
            ratios.append(streamed / whole)
    print(
        f"A stream's first text, over its whole time: {spread(firsts)}. "
        f"Its whole time, over that without streaming: {spread(ratios)}."
    )


def spread(values):
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


@contextlib.contextmanager
def capped(bundle, **server_settings):
    with launch(bundle, server_settings, beam_size=1) as server:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP, CAP))
        yield server


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--only", default="", help="only the kinds with this in their name")
    arguments = parser.parse_args()
    sentences = read_sentences(arguments.source)
    print(
        "Request | Replies | Slowest probe, s | Short sentence: median, slowest, s | "
        "Mean batch, s | Memory added, MiB | Busy after leaving, s"
    )
    for name, send in kinds(sentences, arguments.target).items():
        if arguments.only in name:
            with capped(arguments.bundle) as server:
                row = asyncio.run(beside(server, send, sentences, arguments.target))
            print(f"{name} | {row}", flush=True)
    if arguments.only in "stream":
        with capped(arguments.bundle) as server:
            asyncio.run(streaming(server, sentences, arguments.target))


if __name__ == "__main__":
    main()
