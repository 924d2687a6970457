"""ct2serve against OpenNMT-py's server, LibreTranslate and bare CTranslate2, in interleaved rounds.

    python benchmarks/compare.py BUNDLE SOURCE_FILE REFERENCE_FILE [--plot FILE]

BUNDLE is t5-small in int8. The files hold one sentence a line, such as NTREX's English and German.
The first sentences are timed, and a shortlist is made from the last 750.
With `--device cuda`, only ct2serve and bare CTranslate2 run, with 256 clients of 16 sentences.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from pathlib import Path

import contenders
import python_time
from matplotlib.figure import Figure
from sacrebleu.metrics import CHRF

from ct2serve.cli.load.sentences import read_sentences
from ct2serve.cli.load.traffic import with_clients

BARE, OURS, PEERS = "bare CTranslate2", "ct2serve", ("OpenNMT-py", "LibreTranslate")
LISTED, LONE_PEERS = "ct2serve with a list", tuple(f"{peer}, lone" for peer in PEERS)
LONE_SENTENCES = 40
FOR_THE_LIST = 750  # sentences
SAMPLE = slice(None, None, 4)  # the slow peers get only these, and chrF is taken on them


async def under_load(send, sources, clients, size):
    outputs = {}

    async def keep(texts):
        outputs.update(zip(texts, translations := await send(texts), strict=True))
        return translations

    requests = [sources[start : start + size] for start in range(0, len(sources), size)]
    run = await with_clients(keep, requests, clients)
    return run, [outputs[source] for source in sources]


async def play(arguments):
    """For each contender and measure, its value in each round."""
    sources = read_sentences(arguments.source)
    sources, others = sources[: arguments.sentences], sources[arguments.sentences :]
    references = read_sentences(arguments.reference)[: arguments.sentences]
    model = contenders.Model(arguments.bundle, arguments.target, arguments.beam_size)
    root = arguments.peers.absolute()
    servers = [contenders.ct2serve(model, root, arguments.device)]
    if len(others) >= FOR_THE_LIST:
        shortlist = contenders.with_shortlist(model, root, others[-FOR_THE_LIST:])
        servers.append(contenders.ct2serve(model, root, arguments.device, shortlist))
    if arguments.device == "cpu" and not arguments.no_peers:
        peers = (contenders.opennmt, contenders.libretranslate)
        servers += [peer(model, root, lone) for lone in (False, True) for peer in peers]
    bare, results = contenders.bare(model, arguments.device), defaultdict(list)
    clients, size = (64, 1) if arguments.device == "cpu" else (256, 16)

    def note(name, **values):
        print(f"{name:22}", *(f"{key} {value:.3f}" for key, value in values.items()), flush=True)
        for key, value in values.items():
            results[name, key].append(value)

    def chrf(outputs):
        outputs = outputs[SAMPLE] if len(outputs) == len(sources) else outputs
        return CHRF().corpus_score(outputs, [references[SAMPLE]]).score

    for _ in range(arguments.rounds):
        for server in servers:
            async with server.running() as (send, start, process):
                lone, _ = await under_load(send, sources[:LONE_SENTENCES], 1, 1)
                note(server.name, start=start, latency=lone.percentile(50))
                note(server.name, lone=lone.sentences / lone.seconds)
                if server.name in LONE_PEERS:
                    continue
                texts = sources[SAMPLE] if server.name in PEERS else sources
                run, outputs = await under_load(send, texts, clients, size)
                note(server.name, many=run.sentences / run.seconds, chrf=chrf(outputs))
                note(server.name, memory=process.memory_info().rss / 2**20)
                await asyncio.sleep(3)
                note(server.name, memory_idle=process.memory_info().rss / 2**20)
                if server.name == OURS:  # bare runs between the two that are compared with it
                    started, outputs = time.perf_counter(), bare(sources)
                    speed = len(sources) / (time.perf_counter() - started)
                    note(BARE, many=speed, large=speed, chrf=chrf(outputs))
                if server.name not in PEERS:
                    run, outputs = await under_load(send, sources, 1, 2000)
                    note(server.name, large=run.sentences / run.seconds, large_chrf=chrf(outputs))
        servers.reverse()
    return results


def ratios(results, measure, name, others, best=max):
    rivals = zip(*(results[other, measure] for other in others), strict=True)
    return [own / best(rival) for own, rival in zip(results[name, measure], rivals, strict=True)]


def spread(values):
    return f"{statistics.median(values):8.2f}  ({min(values):.2f} to {max(values):.2f})"


def report(results):
    print("\nMedians, with the range over the rounds")
    for (name, measure), values in sorted(results.items()):
        print(f"{name:22}{measure:12}{spread(values)}")
    for name in (OURS, LISTED):
        if (name, "many") in results:
            print(f"\n{name}, as ratios within a round")
            for label, values in compared(results, name).items():
                print(f"{label:42}{spread(values)}")


def compared(results, name):
    own = zip(results[name, "many"], results[name, "lone"], strict=True)
    rows = {
        "many clients / bare": ratios(results, "many", name, [BARE]),
        "one large request / bare": ratios(results, "large", name, [BARE]),
        "many clients / one client": [many / lone for many, lone in own],
    }
    if (PEERS[0], "many") in results:
        for label, measure, others, best in (
            ("many clients / better peer", "many", PEERS, max),
            ("median latency / better peer", "latency", PEERS, min),
            ("median latency / better peer, set up for it", "latency", LONE_PEERS, min),
            ("start / LibreTranslate", "start", PEERS[1:], min),
            ("busy memory / LibreTranslate", "memory", PEERS[1:], min),
            ("idle memory / LibreTranslate", "memory_idle", PEERS[1:], min),
        ):
            rows[label] = ratios(results, measure, name, others, best)
    return rows


def plot(results, path):
    bars = {
        f"{name}, {work}": (name, measure)
        for name in (LISTED, OURS, *PEERS)
        for work, measure in (("one large request", "large"), ("many clients", "many"))
        if (name, measure) in results
    }
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    for place, (name, measure) in enumerate(bars.values()):
        shares = [100 * share for share in ratios(results, measure, name, [BARE])]
        middle = statistics.median(shares)
        error = [[middle - min(shares)], [max(shares) - middle]]
        axes.barh(place, middle, xerr=error, color="#9ca3af" if name in PEERS else "#2563eb")
        axes.text(max(shares) + 2, place, f"{middle:.0f}%", va="center", backgroundcolor="white")
    axes.axvline(100, color="black", linestyle=":", zorder=0)
    axes.set_yticks(range(len(bars)), bars)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Throughput, % of bare CTranslate2 offline (median and range)")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("bundle", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--beam-size", type=int, default=1)
    parser.add_argument("--other", type=Path, metavar="PYTHON", help="as for python_time.py")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--peers", type=Path, default=Path(".peers"), help="where they install")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    results = asyncio.run(play(arguments))
    report(results)
    if arguments.plot:
        plot(results, arguments.plot)
    if arguments.other:
        sentences = read_sentences(arguments.source)
        python_time.report(arguments.bundle, sentences, arguments.target, arguments.other)


if __name__ == "__main__":
    main()
