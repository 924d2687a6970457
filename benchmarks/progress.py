"""The steps of progress that a client sees for a file, and its time over another checkout's.

    python benchmarks/progress.py BUNDLE OTHER_CHECKOUT SOURCE_FILE [--target de]

SOURCE_FILE has one sentence on each line. They are used again if a file needs more, so both
servers run without a cache. The two take turns, and each is idle while the other works. A step is
a rise in `progress` of GET /documents/{id}, the end included. "Longest" is the largest share of
the wait in which nothing moved. The exit status is 1 if a file shows fewer than four steps, or
takes more than 1.05 of the other's time.
"""

import argparse
import contextlib
import html
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.office_samples import bare_docx, run
from support.serving import Server

ROOT = Path(__file__).resolve().parents[1]
FEWEST_STEPS, MOST_TIME = 4, 1.05
SENTENCES_PER_PARAGRAPH = 4
# Each checkout's own way to its command is in its metadata.
COMMAND = """from importlib.metadata import distribution
distribution("ct2serve").entry_points["ct2serve"].load()()"""


def cue(number, text):
    minutes, seconds = divmod(number, 60)
    start = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return f"{number}\n{start},000 --> {start},900\n{text}\n\n"


FORMATS = {
    "txt": lambda texts: "\n\n".join(texts).encode(),
    "md": lambda texts: "\n\n".join(texts).encode(),
    "html": lambda texts: "".join(f"<p>{html.escape(each)}</p>\n" for each in texts).encode(),
    "docx": lambda texts: bare_docx(*(run(html.escape(each)) for each in texts)),
    "json": lambda texts: json.dumps({f"key{n}": each for n, each in enumerate(texts)}).encode(),
    "srt": lambda texts: "".join(itertools.starmap(cue, enumerate(texts, 1))).encode(),
}


class Seen(NamedTuple):
    seconds: float
    steps: int
    longest: float  # the share of the time for which the progress stood still


def file_of(suffix, sentences, count):
    chosen = list(itertools.islice(itertools.cycle(sentences), count))
    starts = range(0, count, SENTENCES_PER_PARAGRAPH)
    return FORMATS[suffix]([" ".join(chosen[at : at + SENTENCES_PER_PARAGRAPH]) for at in starts])


@contextlib.contextmanager
def serving(checkout, bundle):
    """A server of that checkout, installed apart, with this environment's dependencies."""
    with tempfile.TemporaryDirectory() as name:
        source, installed = Path(name, "source"), Path(name, "installed")
        shutil.copytree(checkout, source, True, shutil.ignore_patterns(".*", "build", "tests"))
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", installed, source], check=True)
        config = {"server": {"cache_size": 0}, "models": {"model": {"path": bundle.absolute()}}}
        command, env = [sys.executable, "-c", COMMAND], {"PYTHONPATH": str(installed)}
        server = Server(Path(name), config, env, command=command)
        try:
            yield server.wait()
        finally:
            server.stop()


def follow(server, suffix, content, arguments):
    fields = {"source": arguments.source_lang, "target": arguments.target}
    moves, shown = [time.perf_counter()], 0
    reply = server.client.post("/documents", data=fields, files={"file": (f"a.{suffix}", content)})
    assert reply.status_code == 202, reply.text
    path = f"/documents/{reply.json()['id']}"
    while shown < 1:
        # Asking takes time from the server, so a long wait is asked about less often.
        time.sleep(min(0.005 + (time.perf_counter() - moves[0]) / 200, 0.25))
        state = server.client.get(path).json()
        assert state["status"] != "error", state
        progress = 1 if state["status"] == "done" else state.get("progress", 0)
        if progress > shown:
            moves.append(time.perf_counter())
            shown = progress
    server.client.delete(path)
    seconds = moves[-1] - moves[0]
    longest = max(later - earlier for earlier, later in itertools.pairwise(moves))
    return Seen(seconds, len(moves) - 1, longest / seconds)


def compare(ours, theirs, suffix, content, rounds, arguments):
    """The medians of each server, and the ratio of their times in each round."""
    seen = {ours: [], theirs: []}
    for number in range(rounds):
        for server in (ours, theirs) if number % 2 else (theirs, ours):
            seen[server].append(follow(server, suffix, content, arguments))
    ratios = [a.seconds / b.seconds for a, b in zip(*seen.values(), strict=True)]
    medians = (Seen(*map(statistics.median_low, zip(*each, strict=True))) for each in seen.values())
    return *medians, ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bundle", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--source-lang", default="en")
    parser.add_argument("--target", default="de")
    parser.add_argument("--sentences", type=int, nargs="+", default=[60, 600, 12_000])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    sentences, has_failed = read_sentences(arguments.source), False
    with serving(ROOT, arguments.bundle) as ours, serving(arguments.other, arguments.bundle) as old:
        for suffix, server in itertools.product(arguments.formats, (ours, old)):
            follow(server, suffix, file_of(suffix, sentences, 4), arguments)  # imports its reader
        print("| File | Sentences | Steps (other) | Longest (other) | Seconds | Time over other |")
        print("|---|---|---|---|---|---|")
        for count, suffix in itertools.product(arguments.sentences, arguments.formats):
            content = file_of(suffix, sentences, count)
            new, other, ratios = compare(ours, old, suffix, content, arguments.rounds, arguments)
            ratio = statistics.median(ratios)
            has_failed |= new.steps < FEWEST_STEPS or ratio > MOST_TIME
            print(
                f"| {suffix} | {count:,} | {new.steps} ({other.steps}) "
                f"| {new.longest:.0%} ({other.longest:.0%}) | {new.seconds:.2f} "
                f"| {ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f}) |",
                flush=True,
            )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
