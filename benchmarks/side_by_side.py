"""This ct2serve against another installation of it, such as the last release, in turns.

    python benchmarks/side_by_side.py OTHER_CT2SERVE BUNDLE SOURCE_FILE [--target de]

Each figure is this one's time over the other's, so below 1 is better.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import uvloop
import wire
from server_cost import request_rate

from ct2serve.workflows.bench.launch import RunningServer
from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import COMMAND, Server


async def work(server, sentences, target):
    """Each kind of work has sentences of its own, so that only the last finds them cached."""
    with wire.ConnectionPool(server.url) as pool:
        send = pool.sender(target=target)
        many = await with_clients(send, ([each] for each in sentences[:400]), 64)
        started = time.perf_counter()
        await send([" ".join(sentences[400:1000])])
        large = time.perf_counter() - started
    repeated = [wire.request({"text": each, "target": target}) for each in sentences[:200]]
    rate = await request_rate(RunningServer(server.url, server.process.pid), repeated)
    return {"64 clients": many.seconds, "one large request": large, "a cached request": 1 / rate}


def measure(command, arguments, sentences):
    config = {"models": {"model": {"path": arguments.bundle.absolute(), "beam_size": 1}}}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        server = Server(Path(folder), config, command=command)
        try:
            server.wait()
            start = time.perf_counter() - started
            return {"start-up": start} | uvloop.run(work(server, sentences, arguments.target))
        finally:
            server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    sentences, ratios = read_sentences(arguments.source), {}
    for _ in range(arguments.rounds):
        theirs, ours = (
            measure(command, arguments, sentences)
            for command in ([arguments.other.absolute()], COMMAND)
        )
        for name in ours:
            ratios.setdefault(name, []).append(ours[name] / theirs[name])
    for name, each in ratios.items():
        print(f"{name}: {statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})")


if __name__ == "__main__":
    main()
