"""100,000 mixed requests, streams and documents, with disconnects, reloads and injected faults.
Exits with 1 if a request is lost or gets an answer that is not its own.

    python benchmarks/soak.py BUNDLE SOURCE_FILE [--workers N]

BUNDLE is a small model of one language pair in float32, whose output does not vary with the batch.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import random
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil
import uvloop
import wire

from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

POISON = "guitar"
FAULTS = ("reload", {"memory_above": 4}, {"poison": POISON}, {"fatal": "once"})
BETWEEN_FAULTS = 2000  # requests
KINDS = {
    "one": 45,
    "raw": 15,
    "list": 10,
    "lines": 10,
    "stream": 9,
    "document": 1,
    "bad": 5,
    "gone": 5,
}


def joined(body, count):
    """A stream, in the shape of a whole reply."""
    *pieces, last = map(json.loads, body.splitlines())
    texts = ("".join(p["text"] for p in pieces if p["index"] == index) for index in range(count))
    return {"translations": [{"text": text} for text in texts]} if last.get("done") else last


class Soak:
    def __init__(self, server, pool, sentences):
        self.server, self.pool, self.sentences = server, pool, sentences
        self.expected = {
            raw: dict(zip(sentences, server.translate(sentences, raw=raw), strict=True))
            for raw in (True, False)
        }
        self.outcomes, self.wrong, self.random = Counter(), [], random.Random(0)

    async def one(self, number):
        kind = self.random.choices(list(KINDS), list(KINDS.values()))[0]
        texts = self.random.sample(self.sentences, 1 if kind in ("one", "raw", "bad") else 4)
        wanted = [self.expected[kind == "raw"][text] for text in texts]
        if kind in ("lines", "stream", "document"):
            # A line of digits comes back as it is, and so marks the request.
            texts, wanted = (["\n".join([*lines, str(number)])] for lines in (texts, wanted))
        stream = kind == "stream" or (kind == "gone" and number % 2 == 0)
        fields = {"text": texts, "raw": kind == "raw", "stream": stream}
        sent = wire.request(b'{"text": [' if kind == "bad" else fields)
        try:
            async with asyncio.timeout(self.random.random() / 50 if kind == "gone" else 120):
                exchange = (
                    self.pool.document(*texts) if kind == "document" else self.pool.exchange(sent)
                )
                status, body = await exchange
        except (TimeoutError, OSError, EOFError) as error:
            self.outcomes["hung up"] += 1
            if kind != "gone":
                self.wrong.append((kind, repr(error)))
            return
        if status == 200 and kind == "document":
            reply = {"translations": [{"text": body.decode()}]}
        else:
            reply = joined(body, len(texts)) if stream and status == 200 else json.loads(body)
        if "error" not in reply:
            outcome, right = "translated", [e["text"] for e in reply["translations"]] == wanted
        else:
            outcome = reply["error"]["code"]
            right = {
                "invalid_json": kind == "bad",
                "translation_failed": POISON in "".join(texts).replace(" ", ""),
                "model_failed": True,
            }.get(outcome)
            await asyncio.sleep(0.2 if status == 503 else 0)
        self.outcomes[f"{outcome} {kind}" if kind in ("stream", "document") else outcome] += 1
        if not right:
            self.wrong.append((texts, wanted, reply))


def config(bundle, turn):
    model = {"path": bundle.absolute(), "beam_size": 1, "max_batch_tokens": 2048 + turn % 2}
    return {"server": {"cache_size": 200}, "models": {"model": model}}


async def play(server, arguments):
    numbers, faults, turns = (
        iter(range(arguments.requests)),
        itertools.cycle(FAULTS),
        itertools.count(1),
    )
    process, memory = psutil.Process(server.process.pid), []

    def disturb():
        if (fault := next(faults)) == "reload":
            server.inject(record=False)
            server.configure(config(arguments.bundle, next(turns)))
            process.send_signal(signal.SIGHUP)
        else:
            server.inject(record=False, **fault)

    async def client():
        for number in numbers:
            if number % BETWEEN_FAULTS == 0:
                disturb()
            if number % 10_000 == 9_999:
                memory.append(server.metric("resident_memory_bytes", prefix="process") / 2**20)
            await soak.one(number)

    with wire.ConnectionPool(server.url) as pool:
        soak = Soak(server, pool, read_sentences(arguments.source)[:1000])
        await asyncio.gather(*(client() for _ in range(64)))
    print(f"{soak.outcomes.total():,} requests: {dict(soak.outcomes.most_common())}")
    reloads, faults = server.metric("reloads_total"), server.metric("engine_faults_total")
    print(f"{reloads:.0f} reloads, {faults:.0f} failed batches, {len(soak.wrong)} lost or wrong")
    print("resident MiB after each 10,000:", ", ".join(f"{each:.0f}" for each in memory))
    print(f"last / first: {memory[-1] / memory[0]:.2f}", *soak.wrong[:5], sep="\n")
    return bool(soak.wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--workers", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = Server(
            Path(folder),
            config(arguments.bundle, 0),
            faulty=True,
            flags=["--workers", arguments.workers],
        )
        stack.callback(server.stop)
        return uvloop.run(play(server.wait(), arguments))


if __name__ == "__main__":
    sys.exit(main())
