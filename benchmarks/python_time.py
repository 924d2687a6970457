"""All the CPU time that a server spends on a sentence outside the engine, which limits a fast GPU.

    python benchmarks/python_time.py BUNDLE SOURCE_FILE [--other PYTHON] [--workers 2] [--target de]

The engine's real answers are recorded once, and then given back at once. Each timing is a new
process, which warms up on the file's first half and is timed on its second. PYTHON is the
interpreter of another installation of ct2serve, such as an earlier release, to compare with.
With `--workers`, a server of that many is compared with one process too.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import psutil
import uvloop
import wire

from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

SIZES = (1, 16)  # sentences in a request


class Timing(NamedTuple):
    main: float  # µs of CPU time for a sentence, in the server's main process
    total: float  # the same, with its workers
    speed: float  # sentences a second


@contextlib.contextmanager
def serving(python, bundle, recording, workers=1):
    model = {"path": bundle.absolute(), "beam_size": 1, "device": "cpu"}
    config = {"server": {"cache_size": 0}, "models": {"model": model}}
    if workers > 1:  # an earlier release does not know the key
        config["server"]["workers"] = workers
    command = [python, "-P", Path(__file__).with_name("replayed_engine.py").absolute()]
    server = Server(recording.parent, config, {"RECORDING": str(recording)}, command=command)
    try:
        yield server.wait()
    finally:
        server.process.terminate()
        server.process.wait()
        server.stop()


async def send_all(server, sentences, target, size):
    requests = [sentences[start : start + size] for start in range(0, len(sentences), size)]
    with wire.ConnectionPool(server.url) as pool:
        run = await with_clients(pool.sender(target=target), requests, 64)
    assert run.sentences == len(sentences), server.log
    return run


def cpu_seconds(process):
    """CPU time from the kernel's scheduler. psutil counts only hundredths of a second."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def timing(server, sentences, target, size):
    half, main = len(sentences) // 2, psutil.Process(server.process.pid)
    processes = [main, *main.children()]
    uvloop.run(send_all(server, sentences[:half], target, size))
    before = list(map(cpu_seconds, processes))
    run = uvloop.run(send_all(server, sentences[half:], target, size))
    spent = [
        (cpu_seconds(a) - b) / run.sentences * 1e6 for a, b in zip(processes, before, strict=True)
    ]
    return Timing(spent[0], sum(spent), run.sentences / run.seconds)


def median(timings, field):
    return f"{statistics.median(getattr(each, field) for each in timings):,.0f}"


def ratio(timings, others, field):
    shares = [getattr(a, field) / getattr(b, field) for a, b in zip(timings, others, strict=True)]
    return f"{statistics.median(shares):.2f} ({min(shares):.2f} to {max(shares):.2f})"


def report(bundle, sentences, target, other=None, workers=1, rounds=5):
    servers = {"one": (sys.executable, 1)}
    if other:
        servers["other"] = other.absolute(), 1
    if workers > 1:
        servers["workers"] = sys.executable, workers
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        pythons = {python for python, _ in servers.values()}
        recordings = {python: Path(folder, f"{n}.pickle") for n, python in enumerate(pythons)}
        for python, recording in recordings.items():
            with serving(python, bundle, recording) as server:
                uvloop.run(send_all(server, sentences, target, 100))
        for size in SIZES * rounds:
            for name, (python, count) in servers.items():
                with serving(python, bundle, recordings[python], count) as server:
                    times[name, size].append(timing(server, sentences, target, size))
    for size in SIZES:
        one, theirs, several = (times[name, size] for name in ("one", "other", "workers"))
        print(f"In requests of {size}, one process:")
        print(
            f"  {median(one, 'total')} µs for a sentence, {median(one, 'speed')} sentences a second"
        )
        if theirs:
            print(f"  {ratio(one, theirs, 'total')} of the other's time")
        if several:
            print(f"The same with {workers} workers, over one process:")
            print(f"  {ratio(several, one, 'main')} of the time in the main process")
            print(f"  {ratio(several, one, 'total')} of the time in all processes")
            print(f"  {ratio(several, one, 'speed')} times the throughput", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--other", type=Path, metavar="PYTHON")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--target", default="de")
    parser.add_argument("--rounds", type=int, default=5)
    options = vars(parser.parse_args())
    report(sentences=read_sentences(options.pop("source")), **options)


if __name__ == "__main__":
    main()
