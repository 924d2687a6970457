"""100,000 mixed requests, streams and documents, with disconnects, reloads and injected faults.

    python benchmarks/soak.py BUNDLE SOURCE_FILE [--workers N] [--seconds S]

BUNDLE is a small model of one language pair in float32, whose output does not vary with the batch.
Beside the requests, large files are sent and often cancelled, and a key with a low limit sends
documents that must wait for its next minute. `request_timeout` is short, and one of the faults
holds the model up for longer than that.

The exit status is 1 if a request or an accepted document is lost or gets an answer that is not its
own, if a child process or a temporary file remains, or if memory does not come back.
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
import time
from collections import Counter
from pathlib import Path

import uvloop
import wire
from soak_documents import CHARACTERS_PER_MINUTE, DocumentClients
from watching import ProcessTree

from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

POISON = "guitar"
FAULTS = ("reload", {"memory_above": 4}, {"poison": POISON}, {"fatal": "once"}, "hold")
BETWEEN_FAULTS = 8  # seconds
REQUEST_TIMEOUT = 3  # seconds
KEY, LIMITED_KEY = "a-key-without-limits", "a-key-with-a-limit"
MOST_GROWTH = 1.3  # of the idle server's memory, from the start to the end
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
        self.expected = {True: {}, False: {}}
        for raw, at in itertools.product(self.expected, range(0, len(sentences), 20)):
            some = sentences[at : at + 20]  # few enough for `request_timeout`
            self.expected[raw].update(zip(some, server.translate(some, raw=raw), strict=True))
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
            outcome, may_fail = reply["error"]["code"], "id" not in reply  # or it was accepted
            right = {
                "invalid_json": kind == "bad",
                "translation_failed": POISON in "".join(texts).replace(" ", ""),
                "model_failed": may_fail,
                "deadline_passed": may_fail,
            }.get(outcome)
            await asyncio.sleep(0.2 if status == 503 else 0)
        self.outcomes[f"{outcome} {kind}" if kind in ("stream", "document") else outcome] += 1
        if not right:
            self.wrong.append((texts, wanted, reply))


def config(bundle, turn):
    model = {"path": bundle.absolute(), "beam_size": 1, "max_batch_tokens": 2048 + turn % 2}
    keys = [{"key": KEY}, {"key": LIMITED_KEY, "characters_per_minute": CHARACTERS_PER_MINUTE}]
    server = {"cache_size": 200, "api_keys": keys, "limits": {"request_timeout": REQUEST_TIMEOUT}}
    return {"server": server, "models": {"model": model}}


async def disturb(server, bundle):
    for turn, fault in enumerate(itertools.cycle(FAULTS), 1):
        if fault == "reload":
            server.inject(record=False)
            server.configure(config(bundle, turn))
            server.process.send_signal(signal.SIGHUP)
        elif fault == "hold":
            server.inject(record=False, hold=True)
            await asyncio.sleep(2 * REQUEST_TIMEOUT)
            server.inject(record=False)
        else:
            server.inject(record=False, **fault)
        await asyncio.sleep(BETWEEN_FAULTS)


def remains(server, tree, memory_before):
    """What the server still holds, once its clients have gone, that it should not."""
    tree.seconds_until_idle(time.monotonic())
    state, now = (server.folder / "state").resolve(), tree.sample()
    # A client that hangs up just as its job is accepted leaves a result, until that expires.
    results = set(state.glob("documents/[!.]*"))
    files = {path for path in state.rglob("*") if path.is_file()} - results - {state / ".lock"}
    files |= set(tree.open_files(state))
    children, growth = now.pids - tree.lasting.keys(), now.memory / memory_before
    print(f"left: {len(children)} children, {len(files)} temporary files, {len(results)} results")
    print(f"idle MiB before and after: {memory_before:.0f}, {now.memory:.0f} ({growth:.2f})")
    return [
        *(f"Process {pid} remains." for pid in children),
        *(f"{path} remains." for path in files),
        *["Memory did not come back."] * (growth > MOST_GROWTH),
    ]


async def play(server, arguments):
    server.client.headers["Authorization"] = f"Bearer {KEY}"
    numbers, tree, memory = iter(range(arguments.requests)), ProcessTree(server.process.pid), []

    async def client():
        for number in numbers:
            if time.monotonic() > ends_at:
                break
            if number % 10_000 == 9_999:
                memory.append(tree.sample().memory)
            await soak.one(number)

    with (
        wire.ConnectionPool(server.url, KEY) as pool,
        wire.ConnectionPool(server.url, LIMITED_KEY) as limited_pool,
    ):
        soak = Soak(server, pool, read_sentences(arguments.source)[:1000])
        await (documents := DocumentClients(soak.wrong)).learn(pool)
        tree.seconds_until_idle(time.monotonic())
        memory_before, ends_at = tree.sample().memory, time.monotonic() + arguments.seconds
        disturbing = asyncio.create_task(disturb(server, arguments.bundle))
        requests = asyncio.gather(*(client() for _ in range(64)))
        await asyncio.gather(
            requests,
            *(documents.send_large(pool, lambda: not requests.done()) for _ in range(3)),
            documents.send_limited(limited_pool, lambda: not requests.done()),
        )
        disturbing.cancel()
        server.inject(record=False)
        await asyncio.sleep(1)  # for the deletions that are under way
    print(f"{soak.outcomes.total():,} requests: {dict(soak.outcomes.most_common())}")
    print(f"other documents: {dict(sorted(documents.outcomes.items()))}")
    print(f"documents that waited: {dict(pool.waits + limited_pool.waits)}")
    reloads, failed = server.metric("reloads_total"), server.metric("engine_faults_total")
    print(f"{reloads:.0f} reloads, {failed:.0f} failed batches, {len(soak.wrong)} lost or wrong")
    if memory:
        print("MiB with the children, after each 10,000:", *(f"{each:.0f}" for each in memory))
    left = remains(server, tree, memory_before)
    print(*soak.wrong[:5], *left, sep="\n")
    return bool(soak.wrong or left)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=3600, help="after which none is sent")
    parser.add_argument("--workers", default="1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        server = Server(
            Path(folder),
            config(arguments.bundle, 0),
            faulty={"record": False},
            flags=["--workers", arguments.workers],
        )
        stack.callback(server.stop)
        return uvloop.run(play(server.wait(), arguments))


if __name__ == "__main__":
    sys.exit(main())
