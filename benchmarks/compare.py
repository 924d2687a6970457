"""ct2serve against other servers and bare CTranslate2, in interleaved rounds.

    python benchmarks/compare.py BUNDLE SOURCE_FILE REFERENCE_FILE --quickmt FOLDER [--plot FILE]

BUNDLE is t5-small in int8. The files hold one sentence a line, such as NTREX's English and German.
The first sentences are timed, and a shortlist is made from the last 750.
FOLDER holds quickmt's source. Without it, the peers are OpenNMT-py's server and LibreTranslate.
With `--device cuda`, only ct2serve and bare CTranslate2 run, with 256 clients of 16 sentences. They
send the sentences 20 times over, since fewer would not give every client a few requests.
"""

import argparse
import asyncio
import contextlib
import functools
import random
import statistics
import time
from collections import defaultdict
from pathlib import Path

import contenders
import python_time
from matplotlib.figure import Figure
from sacrebleu.metrics import CHRF

from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences

BARE, OURS, LISTED = "bare CTranslate2", "ct2serve", "ct2serve with a list"
# The slow peers do not put different clients' sentences into one batch.
QUICKMT, SLOW_PEERS = "quickmt", ("OpenNMT-py", "LibreTranslate")
LONE_SENTENCES = 60
FOR_THE_LIST = 750  # sentences
# For each device: the clients, the sentences in a request, and how often the sentences are sent.
LOADS = {"cpu": (64, 1, 1), "cuda": (256, 16, 20)}
SAMPLE = slice(None, None, 4)  # the slow peers get only these, and chrF is taken on them


async def under_load(send, sources, clients, size):
    outputs = {}

    async def keep(texts):
        outputs.update(zip(texts, translations := await send(texts), strict=True))
        return translations

    requests = [sources[start : start + size] for start in range(0, len(sources), size)]
    run = await with_clients(keep, requests, clients)
    return run, [outputs[source] for source in sources]


def servers_of(arguments, model, others):
    """The servers that are put under load, and those that are set up for a single client only."""
    root, cores = arguments.peers.absolute(), contenders.CPUS
    ours = functools.partial(contenders.ct2serve, model, root, arguments.device, arguments.workers)
    loaded, lone = [ours()], []
    # On a GPU, T5 never uses its shortlist.
    if arguments.device == "cpu" and len(others) >= FOR_THE_LIST:
        loaded.append(ours(contenders.with_shortlist(model, root, others[-FOR_THE_LIST:])))
    if arguments.device == "cpu" and arguments.quickmt:
        quickmt = functools.partial(contenders.quickmt, model, root, arguments.quickmt)
        # quickmt runs one batch at a time, so a batch should wait until it holds every client's
        # sentence.
        loaded.append(quickmt(QUICKMT, replicas=cores, threads=1, batch=64, wait_ms=100))
        for threads in {1, cores}:
            lone.append(quickmt(f"{QUICKMT}, lone on {threads}", 1, threads, batch=1, wait_ms=0))
    if arguments.device == "cpu" and not arguments.no_peers:
        for peer in (contenders.opennmt, contenders.libretranslate):
            loaded.append(peer(model, root))
            lone.append(peer(model, root, lone=True))
    return loaded, lone


async def lone_waits(sends, sources):
    """Each server's median wait. They take turns at each sentence, so drift affects all alike."""
    waits, order = defaultdict(list), random.Random(0)
    for source in sources:
        for name in order.sample(sorted(sends), len(sends)):
            await asyncio.sleep(0.05)  # the last server's threads may spin for a moment
            started = time.perf_counter()
            await sends[name]([source])
            waits[name].append(time.perf_counter() - started)
    return {name: statistics.median(each) for name, each in waits.items()}


def mebibytes(process):
    return sum(each.memory_info().rss for each in (process, *process.children())) / 2**20


async def play(arguments):
    """For each contender and measure, its value in each round."""
    sources = read_sentences(arguments.source)
    sources, others = sources[: arguments.sentences], sources[arguments.sentences :]
    references = read_sentences(arguments.reference)[: arguments.sentences]
    model = contenders.T5Bundle(arguments.bundle, arguments.target, arguments.beam_size)
    servers, lone_servers = servers_of(arguments, model, others)
    bare, results = contenders.bare(model, arguments.device), defaultdict(list)
    clients, size, copies = LOADS[arguments.device]
    sends, processes = {}, {}

    def note(name, **values):
        print(f"{name:22}", *(f"{key} {value:.3f}" for key, value in values.items()), flush=True)
        for key, value in values.items():
            results[name, key].append(value)

    def chrf(outputs):
        outputs = outputs[SAMPLE] if len(outputs) == len(sources) else outputs
        return CHRF().corpus_score(outputs, [references[SAMPLE]]).score

    async def many_clients(name):
        if name == BARE:
            started, outputs = time.perf_counter(), await asyncio.to_thread(bare, sources * copies)
            speed = len(outputs) / (time.perf_counter() - started)
            return note(BARE, many=speed, large=speed, chrf=chrf(outputs[: len(sources)]))
        texts = sources[SAMPLE] if name in SLOW_PEERS else sources
        run, outputs = await under_load(sends[name], texts * copies, clients, size)
        note(name, many=run.sentences / run.seconds, chrf=chrf(outputs[: len(texts)]))
        note(name, memory=mebibytes(processes[name]))
        await asyncio.sleep(3)
        note(name, memory_idle=mebibytes(processes[name]))

    # The servers whose ratio matters most run one after the other. The order is reversed in each
    # round.
    loaded = {BARE, *(server.name for server in servers)}
    order = [name for name in (*SLOW_PEERS, LISTED, QUICKMT, OURS, BARE) if name in loaded]
    for _ in range(arguments.rounds):
        async with contextlib.AsyncExitStack() as stack:
            for each in servers + lone_servers:
                running = await stack.enter_async_context(each.running())
                sends[each.name], start, processes[each.name] = running
                note(each.name, start=start)
            for name in order:
                await many_clients(name)
            for name in (name for name in order if name not in (BARE, *SLOW_PEERS)):
                run, outputs = await under_load(sends[name], sources, 1, 2000)
                note(name, large=run.sentences / run.seconds, large_chrf=chrf(outputs))
            for name, seconds in (await lone_waits(sends, sources[:LONE_SENTENCES])).items():
                note(name, latency=seconds)
        order.reverse()
    return results


def ratios(results, measure, name, other):
    return [a / b for a, b in zip(results[name, measure], results[other, measure], strict=True)]


def spread(values):
    return f"{statistics.median(values):8.3f}  ({min(values):.2f} to {max(values):.2f})"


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
    rows = {}
    for measure, label, best, peers in (
        ("many", "many clients", max, (BARE, QUICKMT, *SLOW_PEERS)),
        ("large", "one large request", max, (BARE, QUICKMT)),
        ("latency", "a lone wait", min, (QUICKMT, *SLOW_PEERS)),
        ("start", "start", min, (QUICKMT, "LibreTranslate")),
        ("memory", "busy memory", min, (QUICKMT, "LibreTranslate")),
        ("memory_idle", "idle memory", min, (QUICKMT, "LibreTranslate")),
    ):
        for peer in peers:
            settings = [each for each, key in results if key == measure and each.startswith(peer)]
            if settings:  # a peer is judged by the setting with its best median
                chosen = best(settings, key=lambda each: statistics.median(results[each, measure]))
                rows[f"{label} / {chosen}"] = ratios(results, measure, name, chosen)
    return rows


def plot(results, path):
    bars = {
        f"{name}, {work}": (name, measure)
        for name in (LISTED, OURS, QUICKMT, *SLOW_PEERS)
        for work, measure in (("one large request", "large"), ("many clients", "many"))
        if (name, measure) in results
    }
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    for place, (name, measure) in enumerate(bars.values()):
        shares = [100 * share for share in ratios(results, measure, name, BARE)]
        middle = statistics.median(shares)
        error = [[middle - min(shares)], [max(shares) - middle]]
        axes.barh(place, middle, xerr=error, color="#2563eb" if OURS in name else "#9ca3af")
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
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--peers", type=Path, default=Path(".peers"), help="where they install")
    parser.add_argument("--quickmt", type=Path, metavar="FOLDER")
    parser.add_argument("--no-peers", action="store_true", help="no OpenNMT-py or LibreTranslate")
    parser.add_argument("--workers", type=int, default=1, help="of ct2serve")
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
