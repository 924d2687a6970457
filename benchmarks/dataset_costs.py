"""What a dataset costs beside the same sentences as plain text, in time and in memory.

    python benchmarks/dataset_costs.py speed BUNDLE SOURCE_FILE [--rounds 3] [--target de]
    python benchmarks/dataset_costs.py memory BUNDLE SOURCE_FILE [--rows 10000]
    python benchmarks/dataset_costs.py limits BUNDLE SOURCE_FILE

speed   times whole commands with the real engine: each format, two workers, and a Ray cluster of
        two nodes with one CPU each. Each also runs on one record, which gives its time to start.
memory  compares the peak at `--rows` and at ten times that, on recorded answers of the engine.
limits  times what a fast card or a large cluster would wait for: one process's Python, reading and
        writing alone, and the process that drives Ray.

Ray runs in a network namespace with only loopback, which needs root.
"""

import argparse
import csv
import gzip
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import dataset_files, ray_cluster, serving

EXTENSIONS = (".txt", ".jsonl", ".jsonl.gz", ".csv", ".parquet")
REPLAYED = [sys.executable, "-P", Path(__file__).with_name("replayed_engine.py").absolute()]
TIME = "/usr/bin/time"  # a child of this process would start with this one's peak of memory


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: Path


def write(path, texts, padding=40):
    """Each record also has a number, and `padding` characters that do not compress well."""
    rng = random.Random(1)
    records = [
        {"id": number, "text": text, "other": rng.randbytes(padding // 2).hex()}
        for number, text in enumerate(texts)
    ]
    if path.suffix == ".txt":
        path.write_text("".join(text + "\n" for text in texts))
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([records[0].keys(), *map(dict.values, records)])
    else:
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
        path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


def translate(arguments, source, *flags, command=serving.COMMAND, env=os.environ):
    output, usage = source.with_name(f"out-{source.name}"), source.with_name("usage")
    output.unlink(missing_ok=True)
    flags = [*flags, "-m", arguments.bundle.absolute(), "--target-lang", arguments.target]
    flags += ["--device", "cpu", "--beam-size", "1", "-o", output]
    flags += [] if source.suffix == ".txt" else ["--field", "text"]
    timed = [TIME, "-o", usage, "-f", "%e %U %S %M", *command, "translate", source, *flags]
    done = subprocess.run(timed, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    seconds, user, system, peak = map(float, usage.read_text().split())
    return Run(seconds, user + system, peak / 1024, output)


def on_ray(arguments, cluster, source):
    command = cluster.command(*serving.COMMAND)
    return translate(arguments, source, "--ray", cluster.address, command=command, env=cluster.env)


def spread(ratios):
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def speed(arguments, texts, folder):
    def on_new_cluster(source):  # an idle cluster would take time from the other ways
        with ray_cluster.running(Path(tempfile.mkdtemp(dir=folder))) as cluster:
            return on_ray(arguments, cluster, source)

    ways = {name: (name, lambda source: translate(arguments, source)) for name in EXTENSIONS}
    ways["two workers"] = ".jsonl", lambda source: translate(arguments, source, "--workers", "2")
    ways["Ray"] = ".jsonl", on_new_cluster
    whole, start, outputs = defaultdict(list), defaultdict(list), defaultdict(list)
    for number in range(arguments.rounds):
        for name in reversed(ways) if number % 2 else ways:
            extension, run = ways[name]
            start[name].append(run(write(folder / f"one{extension}", texts[:1])).seconds)
            whole[name].append((done := run(write(folder / f"all{extension}", texts))).seconds)
            if extension == ".jsonl":
                outputs[name].append(done.output.read_text().splitlines())
    work = {name: [a - b for a, b in zip(whole[name], start[name], strict=True)] for name in ways}
    rate = len(texts) / statistics.median(work[".txt"])
    print(f"{len(texts):,} lines; plain text does {rate:.1f} a second. Speeds over its speed:")
    for name in ways:
        of_whole, of_work = (
            spread([plain / own for plain, own in zip(times[".txt"], times[name], strict=True)])
            for times in (whole, work)
        )
        seconds = statistics.median(start[name])
        print(f"{name:12} whole {of_whole}, after the start {of_work}, start {seconds:.1f} s")
    for name, runs in outputs.items():
        counts = [sum(map(str.__ne__, outputs[".jsonl"][0], lines)) for lines in runs]
        print(f"{name:12} records that differ from the first run of one process: {counts}")


def recorded(arguments, texts, folder):
    """The settings with which `translate` gets the engine's answers for these texts at once."""
    replayed = {"command": REPLAYED, "env": os.environ | {"RECORDING": str(folder / "answers")}}
    translate(arguments, write(folder / "all.txt", texts), **replayed)
    return replayed


def repeated(texts, count):
    return list(itertools.islice(itertools.cycle(texts), count))


def memory(arguments, texts, folder):
    replayed = recorded(arguments, texts, folder)
    for extension in EXTENSIONS[1:]:
        peaks = []
        for rows in (arguments.rows, 10 * arguments.rows):
            source = write(folder / f"rows{extension}", repeated(texts, rows), padding=1000)
            peaks.append(translate(arguments, source, "--details", "qa", **replayed).peak_mib)
        small, large = peaks
        print(f"{extension:12} {small:.0f} MiB, then {large:.0f} MiB: {large / small:.2f}")


def limits(arguments, texts, folder):
    replayed, many = recorded(arguments, texts, folder), repeated(texts, arguments.rows)
    rates = defaultdict(list)
    for _, extension in itertools.product(range(arguments.rounds), EXTENSIONS):
        start = translate(arguments, write(folder / f"one{extension}", texts[:1]), **replayed)
        whole = translate(arguments, write(folder / f"rows{extension}", many), **replayed)
        rates[extension].append(len(many) / (whole.seconds - start.seconds))
    for extension, own in rates.items():
        ratios = [rate / plain for rate, plain in zip(own, rates[".txt"], strict=True)]
        rate = statistics.median(own)
        print(
            f"{extension:12} with no engine: {rate:,.0f} a second, {spread(ratios)} of plain text"
        )
    for extension in EXTENSIONS[1:]:
        data = write(folder / f"rows{extension}", many * 10).read_bytes()
        started = time.perf_counter()
        dataset_files.translated(data, extension, "text", name=f"out{extension}")
        rate = 10 * len(many) / (time.perf_counter() - started)
        print(f"{extension:12} read and written alone: {rate:,.0f} records a second")
    # A text of this length is a block of its own, and its one word costs the model little.
    block, counts = "Yes." + " " * 2**15, (10, 1010)
    with ray_cluster.running(folder) as cluster:
        few, more = (
            on_ray(arguments, cluster, write(folder / "b.jsonl", [block] * n)) for n in counts
        )
    each = (more.cpu_seconds - few.cpu_seconds) / (counts[1] - counts[0])
    print(f"Ray's driver takes {each * 1000:.1f} ms of CPU time for a block")


def main():
    parts = {"speed": speed, "memory": memory, "limits": limits}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](arguments, arguments.source.read_text().splitlines(), Path(folder))


if __name__ == "__main__":
    main()
