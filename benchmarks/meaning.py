"""What a checker catches, how often it raises a false alarm, and what it costs.

    python benchmarks/meaning.py CHECKER labelled hallucinations.csv [--tuning-rows]
    python benchmarks/meaning.py CHECKER human SOURCE_FILE TRANSLATION_FILE...
    python benchmarks/meaning.py CHECKER catalogues CATALOGUE.mo...
    python benchmarks/meaning.py CHECKER cures MODEL SOURCE_FILE REFERENCE_FILE [--judge CHECKER]
    python benchmarks/meaning.py CHECKER cost MODEL SOURCE_FILE

A file's language is its extension, as in newstest2019.de. A catalogue lies in its language's
folder, as in de/LC_MESSAGES/git.mo.
"""

import argparse
import asyncio
import csv
import gettext
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil
import uvloop
import wire
from sacrebleu.metrics import CHRF

import ct2serve
from ct2serve.core.local import checker_config, open_service
from ct2serve.workflows.bench.traffic import with_clients
from ct2serve.workflows.sentences import read_sentences

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.serving import Server

MEANING = "meaning_changed"
HALLUCINATED = ("repetitions", "strong-unsupport", "full-unsupport")
OTHER_FAULTS = ("omission", "named-entities")
# The quality under which a line counts as invented. With MiniLM, that is a match of about 0.52.
INVENTED = 0.51
WORST_SHOWN = 30


def reviews(checker, *jobs):
    """Each job is the pairs, their source language and their target language."""

    async def run():
        async with open_service(checker_config(checker)) as service:
            return [await service.review(*job) for job in jobs]

    return asyncio.run(run())


def has(review, code):
    return any(notice.code == code for notice in review.warnings)


def share(flags):
    flags = list(flags)
    return f"{sum(flags):,} of {len(flags):,} ({sum(flags) / max(len(flags), 1):.2%})"


def auc(bad, good):
    """The chance that one of `bad` has a lower quality than one of `good`."""
    return statistics.fmean((a < b) + (a == b) / 2 for a in bad for b in good)


def labelled(arguments):
    with arguments.corpus.open(encoding="utf-8", newline="") as file:
        # The thresholds were chosen on the first row, the third and so on.
        rows = list(csv.DictReader(file))[not arguments.tuning_rows :: 2]
    (done,) = reviews(arguments.checker, ([(row["src"], row["mt"]) for row in rows], "de", "en"))

    def having(wanted, *labels):
        marked = (any(row[label] == "1" for label in labels) for row in rows)
        return [review for review, is_so in zip(done, marked, strict=True) if is_so == wanted]

    groups = {
        "hallucinations": having(True, *HALLUCINATED),
        "fully detached": having(True, "full-unsupport"),
        "sound": having(False, *HALLUCINATED, *OTHER_FAULTS),
        "no hallucination": having(False, *HALLUCINATED),
    }
    for name, group in groups.items():
        print(f"{name}: any warning {share(bool(each.warnings) for each in group)}", end="; ")
        print(f"{MEANING} {share(has(each, MEANING) for each in group)}")
    print(f"not judged: {share(each.quality is None for each in done)}")
    for name in ("hallucinations", "fully detached"):
        sides = [[each.quality for each in groups[n]] for n in (name, "no hallucination")]
        judged = auc(*([q for q in side if q is not None] for side in sides))
        every = auc(*([1 if q is None else q for q in side] for side in sides))
        print(f"ROC AUC, {name}: {judged:.3f} where judged, {every:.3f} with null counted as 1")


def human(arguments):
    sources, language = read_sentences(arguments.source), arguments.source.suffix[1:]
    jobs = [
        (list(zip(sources, read_sentences(path), strict=True)), language, path.suffix[1:])
        for path in arguments.translations
    ]
    for (_, _, target), done in zip(jobs, reviews(arguments.checker, *jobs), strict=True):
        print(f"{target}: {MEANING} {share(has(each, MEANING) for each in done)}", end="; ")
        print(f"any warning {share(bool(each.warnings) for each in done)}")


def catalogues(arguments):
    jobs = []
    for path in arguments.catalogues:
        with path.open("rb") as file:
            entries = gettext.GNUTranslations(file)._catalog  # it offers no list of its entries
        pairs = [(k.split("\x04")[-1], v) for k, v in entries.items() if k and isinstance(k, str)]
        sample = random.Random(1).sample(pairs, min(len(pairs), arguments.each))
        jobs.append((sample, "en", path.parents[1].name))
    totals = defaultdict(list)
    for path, job, done in zip(
        arguments.catalogues, jobs, reviews(arguments.checker, *jobs), strict=True
    ):
        for name in (f"catalogue {path.stem}", f"language {job[2]}", "together"):
            totals[name] += done
    for name, done in sorted(totals.items()):
        print(f"{name}: {MEANING} {share(has(each, MEANING) for each in done)}", end="; ")
        print(f"judged {share(each.quality is not None for each in done)}")


def cures(arguments):
    sources, references = map(read_sentences, (arguments.source, arguments.reference))
    source, target = arguments.source.suffix[1:], arguments.reference.suffix[1:]
    for beam in arguments.beams:
        runs = []
        for checker in (None, arguments.checker):
            with ct2serve.Translator(arguments.model, checker=checker) as translator:
                runs.append(translator.translate(sources, target=target, beam_size=beam))
        before, after = ([each.text for each in run] for run in runs)
        changed = [n for n in range(len(sources)) if before[n] != after[n]]
        first, again = reviews(
            arguments.judge or arguments.checker,
            (list(zip(sources, before, strict=True)), source, target),
            ([(sources[n], after[n]) for n in changed], source, target),
        )
        old = [1 if each.quality is None else each.quality for each in first]
        new = dict(enumerate(old)) | {
            n: 1 if each.quality is None else each.quality
            for n, each in zip(changed, again, strict=True)
        }
        invented = [n for n, quality in enumerate(old) if quality < arguments.invented]
        outcomes = Counter(
            "flagged"
            if has(runs[1][n], MEANING)
            else "cured"
            if new[n] >= arguments.invented
            else "missed"
            for n in invented
        )
        print(f"\nBeam {beam}: {len(invented)} of {len(sources):,} invented: {dict(outcomes)}")
        print(f"{MEANING}: {share(has(each, MEANING) for each in runs[1])}")
        for name, lines in (
            ("all", range(len(sources))),
            ("changed", changed),
            ("invented", invented),
        ):
            wanted = [[references[n] for n in lines]]
            scores = [
                CHRF().corpus_score([run[n] for n in lines], wanted).score
                for run in (before, after)
                if lines
            ]
            print(
                f"chrF of the {len(lines):,} lines, {name}:",
                " to ".join(f"{s:.2f}" for s in scores),
            )
        for n in sorted(new, key=new.get)[:WORST_SHOWN]:
            codes = [notice.code for notice in runs[1][n].warnings]
            print(f"{n + 1}: {old[n]:.2f} to {new[n]:.2f} {codes}\n  {sources[n]}\n  {after[n]}")


async def rate(server, sentences, **fields):
    with wire.ConnectionPool(server.url) as pool:
        run = await with_clients(pool.sender(**fields), ([each] for each in sentences), 64)
    return run.sentences / run.seconds


def cost(arguments):
    """The servers take turns at each part of the text, so that drift affects them alike."""
    sentences = read_sentences(arguments.source)[: arguments.sentences]
    plain = {"server": {"cache_size": 0}, "models": {"model": {"path": arguments.model.absolute()}}}
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        without = Server(Path(one), plain)
        checked = Server(Path(other), plain | {"checker": {"path": arguments.checker.absolute()}})
        try:
            print(
                "MiB at the start, without and with:",
                *(memory(s.wait()) for s in (without, checked)),
            )
            peaks = Counter()
            for beam in arguments.beams:
                ways = {
                    "without": (without, {}),
                    "with": (checked, {}),
                    "quality": (checked, {"quality": True}),
                }
                ratios = defaultdict(list)
                for part in range(arguments.rounds):
                    rates = {}
                    for name in list(ways)[:: -1 if part % 2 else 1]:
                        server, fields = ways[name]
                        some = sentences[part :: arguments.rounds]
                        fields = fields | {"target": arguments.target, "beam_size": beam}
                        rates[name] = uvloop.run(rate(server, some, **fields))
                        peaks[name] = max(peaks[name], memory(server))
                    for name in ("with", "quality"):
                        ratios[name].append(rates[name] / rates["without"])
                for name, each in ratios.items():
                    spread = f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})"
                    print(f"beam {beam}, throughput {name} over without: {spread}", flush=True)
            print("MiB as a load ends, at most:", dict(peaks))
            time.sleep(4)
            print("MiB when idle again, without and with:", *map(memory, (without, checked)))
        finally:
            without.stop()
            checked.stop()


def memory(server):
    return psutil.Process(server.process.pid).memory_info().rss // 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checker", type=Path)
    commands = parser.add_subparsers(required=True)

    def command(function, *paths):
        own = commands.add_parser(function.__name__)
        own.set_defaults(run=function)
        for name in paths:
            own.add_argument(name, type=Path)
        return own.add_argument

    command(labelled, "corpus")("--tuning-rows", action="store_true")
    command(human, "source")("translations", type=Path, nargs="+")
    add = command(catalogues)
    add("catalogues", type=Path, nargs="+")
    add("--each", type=int, default=300, help="strings of each catalogue")
    add = command(cures, "model", "source", "reference")
    add("--beams", type=int, nargs="+", default=[1, 2])
    add("--judge", type=Path, help="another checker, which says what was invented")
    add("--invented", type=float, default=INVENTED, help="the quality under which a line is that")
    add = command(cost, "model", "source")
    add("--beams", type=int, nargs="+", default=[2, 1])
    add("--target", default="de")
    add("--sentences", type=int, default=2000)
    add("--rounds", type=int, default=3, help="each has its own share of the sentences")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
