"""`ct2serve shortlist`: write a faster copy of a bundle, which scores only the likely tokens."""

import argparse
import dataclasses
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Shortlist
from ct2serve.cli.evaluate.runs import inspected
from ct2serve.cli.flags import up_to_100
from ct2serve.cli.shortlist import candidates, copy, trial
from ct2serve.cli.shortlist.candidates import Candidates
from ct2serve.cli.shortlist.sample import Sample
from ct2serve.cli.shortlist.trial import Comparison
from ct2serve.cli.table import print_rows
from ct2serve.converters import staging
from ct2serve.converters.disk import require_space
from ct2serve.converters.progress import say, step
from ct2serve.core.engine import runtime
from ct2serve.core.engine.host import Host, probe_host
from ct2serve.core.models.model import Model
from ct2serve.core.models.warm_engine import WarmEngine
from ct2serve.core.options import Options
from ct2serve.core.routing import Hop

_LARGEST_SHARE = 0.75  # of the vocabulary; a larger list saves next to nothing
_SIZES = 40  # that are considered
_SIZE_STEP = 1.12  # each of them over the next smaller one

_Sentence = tuple[tuple[str, ...], tuple[str, ...]]  # its tokens, and those of its translation


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", type=Path, metavar="BUNDLE")
    add("--text", type=Path, required=True, metavar="FILE", help="a few hundred sentences")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the copy goes")
    add("--source-lang", metavar="L", help="default: the bundle's only one, or the text's")
    add("--target-lang", metavar="L", action="append", default=[], help="may be given again")
    for flag, default, meaning in (
        ("--min-unchanged", 80, "the percentage of translations that must stay the same"),
        ("--min-chrf", 95, "the least chrF against the original's translations"),
        ("--min-speedup", 1.15, "how much faster batches or lone sentences must get"),
    ):
        described = f"{meaning} (default: {default})"
        add(flag, type=up_to_100, default=default, metavar="N", help=described)
    add("--force", action="store_true", help="replace a model that is at --output")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    host, output = probe_host(), arguments.output.resolve()
    model = _original(arguments.bundle, host)
    text = Sample(arguments.text)
    hops = text.find_hops(model.folder.languages, arguments.source_lang, arguments.target_lang)
    learnt_from, held_back = text.split(hops[0].source)
    staging.check_output(output, arguments.force, [arguments.bundle, arguments.text])
    with staging.scratch_beside(output) as scratch:
        folder = scratch / "bundle"
        shortlist, found = _make(arguments, host, model, hops, (learnt_from, held_back), folder)
        staging.publish(folder, output, arguments.force)
    say(f"Wrote {output}.")
    if arguments.json:
        counts = {"learnt_from": len(learnt_from), "held_back": len(held_back)}
        print(json.dumps(shortlist.model_dump() | counts | dataclasses.asdict(found), indent=2))
    else:
        print_rows(
            [
                ("Shortlist", f"{shortlist.tokens:,} tokens, from {len(learnt_from):,} sentences"),
                ("Speed", _speed(found)),
                ("Output", f"{_closeness(found)}, on {len(held_back)} other sentences"),
            ]
        )
    return 0


def _original(bundle: Path, host: Host) -> Model:
    model = inspected(bundle, {"device": "cpu", "beam_size": 1}, host)
    if not model.folder.stamp:
        raise UserError(f"{bundle} has no stamp. Make a bundle of it with `ct2serve convert`.")
    if host.runtime and host.runtime < runtime.LOGITS_SINCE:
        raise UserError(
            f"Making a shortlist needs CTranslate2 {runtime.LOGITS_SINCE} or later, and this is "
            f"{host.runtime}. Make it in the cpu image or on another host; this one can serve it."
        )
    return model


def _make(
    arguments: argparse.Namespace,
    host: Host,
    model: Model,
    hops: Sequence[Hop],
    sentences: tuple[list[str], list[str]],
    folder: Path,
) -> tuple[Shortlist, Comparison]:
    """Write the copy with the smallest list that keeps the output close, if that is worth it."""
    stamp, (learnt_from, held_back) = model.folder.stamp, sentences
    assert stamp
    size = sum(record.size for record in stamp.files.values())
    require_space(folder, size, "The copy", "give --output a folder on another disk")
    engine = WarmEngine(model.config, model.folder, (), host.cpus)
    try:
        codecs = [engine.codecs.for_pair(hop.source, hop.target) for hop in hops]
        say(f"Learning from {len(learnt_from):,} sentences...")
        learnt = candidates.learn(engine, codecs, learnt_from)
        known: list[_Sentence] = []
        for codec in codecs:
            asks = [engine.ask(text, codec) for text in held_back]
            outputs = candidates.greedy(engine, asks, "Translating the held-back sentences")
            known += zip((ask.source for ask in asks), outputs, strict=True)
        head = copy.copy_bundle(model.folder.path, stamp, folder, codecs)
    finally:
        engine.close()

    ways = [Options(source=hop.source, target=hop.target) for hop in hops]
    with step("Timing the original"):
        original = trial.translate(model.folder.path, held_back, ways, listed=False)
    found = None
    for common in _promising(learnt, head, known, arguments.min_unchanged):
        targets = tuple(hop.target for hop in hops)
        shortlist = Shortlist(source=hops[0].source, targets=targets, tokens=len(common))
        copy.write_list(folder, stamp, shortlist, learnt.lines(common))
        with step(f"Trying {len(common):,} of {len(learnt.ranked):,} tokens"):
            found = trial.compare(original, trial.translate(folder, held_back, ways, listed=True))
        if found.unchanged_percent < arguments.min_unchanged or found.chrf < arguments.min_chrf:
            continue
        if max(found.batch_speedup, found.lone_speedup) < arguments.min_speedup:
            raise UserError(
                f"No copy was written, because the list gains too little: {_speed(found)}. "
                "Lists pay on models with large vocabularies. --min-speedup sets the bar."
            )
        return shortlist, found
    raise UserError(
        "No copy was written, because every list changes the output too much"
        f"{f': at best {_closeness(found)}' if found else ''}. Give more text, or lower "
        "--min-unchanged and --min-chrf."
    )


def _promising(
    learnt: Candidates, head: set[str], known: Sequence[_Sentence], percent: float
) -> Iterator[set[str]]:
    """Ever larger common parts that let the model write so many of the `known` translations."""
    largest = len(learnt.ranked) * _LARGEST_SHARE
    for size in sorted({int(largest / _SIZE_STEP**number) for number in range(_SIZES)}):
        common = head.union(learnt.ranked[:size])
        if 100 * sum(learnt.allows(common, *each) for each in known) >= percent * len(known):
            yield common


def _speed(found: Comparison) -> str:
    return (
        f"{found.batch_speedup:.2f} times the original's speed in batches, and "
        f"{found.lone_speedup:.2f} times for a lone sentence"
    )


def _closeness(found: Comparison) -> str:
    return f"{found.unchanged_percent:.0f}% unchanged, chrF {found.chrf:.1f} against the original's"
