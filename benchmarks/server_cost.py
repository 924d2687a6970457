"""What a cached sentence costs the server, against an empty FastAPI route.

python benchmarks/server_cost.py BUNDLE SOURCE_FILE [--target de]
"""

import argparse
import contextlib
import itertools
import socket
import statistics
import subprocess
import sys
from pathlib import Path

import psutil
import uvloop
import wire

from ct2serve.workflows.bench.launch import RunningServer, launch
from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences

EMPTY = """
import fastapi, socket, sys, uvicorn
app = fastapi.FastAPI()
@app.post("/translate")
async def translate():
    return {}
listener = socket.socket(fileno=int(sys.argv[1]))
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
"""


@contextlib.contextmanager
def empty_route():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        process = subprocess.Popen([sys.executable, "-c", EMPTY, str(number)], pass_fds=[number])
        try:
            yield RunningServer(f"http://127.0.0.1:{listener.getsockname()[1]}", process.pid)
        finally:
            process.kill()
            process.wait()


async def request_rate(server, requests):
    """Requests per second of the server's CPU time, which a slow client does not affect."""
    with wire.ConnectionPool(server.url) as pool:

        async def send(texts):
            status, _ = await pool.exchange(texts[0])
            assert status == 200
            return texts

        await with_clients(send, ([each] for each in requests), 64)  # fills the cache
        before = cpu_seconds(server.pid)
        run = await with_clients(send, ([each] for each in itertools.cycle(requests)), 64, 3)
    return run.sentences / (cpu_seconds(server.pid) - before)


def cpu_seconds(pid):
    return sum(psutil.Process(pid).cpu_times()[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    arguments = parser.parse_args()
    sentences = read_sentences(arguments.source)
    requests = [wire.request({"text": s, "target": arguments.target}) for s in sentences[:200]]
    shares = []
    with (
        launch(arguments.bundle, {"cache_size": 50_000}, beam_size=1) as ours,
        empty_route() as other,
    ):
        for _ in range(3):
            cached, empty = (uvloop.run(request_rate(each, requests)) for each in (ours, other))
            shares.append(cached / empty)
            print(f"cached {cached:.0f}, empty route {empty:.0f} requests a CPU second")
    middle = statistics.median(shares)
    print(f"cached / empty route: {middle:.2f} ({min(shares):.2f} to {max(shares):.2f})")


if __name__ == "__main__":
    main()
