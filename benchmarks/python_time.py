"""All the CPU time that a server spends on a sentence outside the engine, which limits a fast GPU.

    python benchmarks/python_time.py BUNDLE SOURCE_FILE [--other PYTHON] [--target de]

The engine's real answers are recorded once, and then given back at once. Each timing is a new
process, which warms up on the file's first half and is timed on its second. PYTHON is the
interpreter of another installation of ct2serve, such as an earlier release, to compare with.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

import psutil
import uvloop
import wire

from ct2serve.cli.load.sentences import read_sentences
from ct2serve.cli.load.traffic import with_clients

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

SIZES = (1, 16)  # sentences in a request


@contextlib.contextmanager
def serving(python, bundle, recording):
    model = {"path": bundle.absolute(), "beam_size": 1, "device": "cpu"}
    config = {"server": {"cache_size": 0}, "models": {"model": model}}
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
    with wire.Pool(server.url) as pool:
        run = await with_clients(pool.sender(target=target), requests, 64)
    assert run.sentences == len(sentences), server.log


def microseconds(server, sentences, target, size):
    half, process = len(sentences) // 2, psutil.Process(server.process.pid)
    uvloop.run(send_all(server, sentences[:half], target, size))
    before = sum(process.cpu_times()[:2])
    uvloop.run(send_all(server, sentences[half:], target, size))
    return (sum(process.cpu_times()[:2]) - before) / (len(sentences) - half) * 1e6


def report(bundle, sentences, target, other=None, rounds=5):
    pythons = [sys.executable, *([other.absolute()] if other else [])]
    times = {(python, size): [] for python in pythons for size in SIZES}
    with tempfile.TemporaryDirectory() as folder:
        recordings = {python: Path(folder, f"{n}.pickle") for n, python in enumerate(pythons)}
        for python, recording in recordings.items():
            with serving(python, bundle, recording) as server:
                uvloop.run(send_all(server, sentences, target, 100))
        for _ in range(rounds):
            for python, size in sorted(times, key=lambda key: key[1]):
                with serving(python, bundle, recordings[python]) as server:
                    times[python, size].append(microseconds(server, sentences, target, size))
    for size in SIZES:
        ours, theirs = (times[python, size] for python in (pythons[0], pythons[-1]))
        line = f"Python's time for a sentence, in requests of {size}: "
        line += f"{statistics.median(ours):.0f} µs"
        if other:
            shares = [a / b for a, b in zip(ours, theirs, strict=True)]
            line += f", {statistics.median(shares):.2f} of the other's"
            line += f" ({min(shares):.2f} to {max(shares):.2f})"
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--other", type=Path, metavar="PYTHON")
    parser.add_argument("--target", default="de")
    arguments = parser.parse_args()
    report(arguments.bundle, read_sentences(arguments.source), arguments.target, arguments.other)


if __name__ == "__main__":
    main()
