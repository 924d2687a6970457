"""`ct2serve evaluate`: score bundles, beam sizes and compute types against references."""

import argparse
import json
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.cli.evaluate import runs, summary
from ct2serve.cli.evaluate.corpus import find_pair, read_corpus
from ct2serve.cli.evaluate.runs import Run
from ct2serve.cli.evaluate.scores import METRICS, SIGNIFICANT, Scorer
from ct2serve.cli.flags import up_to_100
from ct2serve.converters.progress import say
from ct2serve.core.config.schema import ComputeType, Limits
from ct2serve.core.engine.host import probe_host
from ct2serve.core.options import Options
from ct2serve.core.routing import Offer, Router

_WIDEST_BEAM = Limits().max_beam_size


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundles", nargs="+", type=Path, metavar="BUNDLE", help="each is compared with the first")
    add("--source", type=Path, required=True, metavar="FILE", help="one sentence on each line")
    add(
        "--reference",
        type=Path,
        required=True,
        action="append",
        metavar="FILE",
        help="their translations; give it again for a second reference",
    )
    add("--source-lang", metavar="L", help="default: the bundles' only one, or the file's")
    add("--target-lang", metavar="L", help="default: the bundles' only one, or the file's")
    add("--beam-size", type=_beam_sizes, action="extend", metavar="N,N", help="score each of these")
    add(
        "--compute-type",
        type=_compute_types,
        action="extend",
        metavar="T,T",
        help="score each of these, such as int8,float32",
    )
    add("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")
    add("--raw", action="store_true", help="score the model's own output, with no text pipeline")
    for key, name in METRICS.items():
        add(f"--min-{key}", type=up_to_100, metavar="N", help=f"exit with 1 if any {name} is lower")
    add(
        "--fail-if-worse",
        action="store_true",
        help="exit with 1 if any score is significantly below the first's",
    )
    add("--show", type=_count, default=3, metavar="N", help="lines to show for each (default: 3)")
    add("--output-dir", type=Path, metavar="DIR", help="save the translations as 1.txt, 2.txt...")
    add("--json", action="store_true", help="print JSON")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _beam_sizes(text: str) -> list[int]:
    sizes = [_count(part.strip()) for part in text.split(",")]
    if not all(1 <= size <= _WIDEST_BEAM for size in sizes):
        raise argparse.ArgumentTypeError(f"a beam size goes from 1 to {_WIDEST_BEAM}")
    return sizes


def _compute_types(text: str) -> list[str]:
    names, known = text.lower().replace(" ", "").split(","), typing.get_args(ComputeType)
    if unknown := [name for name in names if name not in known]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return names


def run(arguments: argparse.Namespace) -> int:
    corpus = read_corpus(arguments.source, arguments.reference)
    setups = [
        (path, {"device": arguments.device, "compute_type": compute_type})
        for path in arguments.bundles
        for compute_type in arguments.compute_type or ["auto"]
    ]
    if arguments.fail_if_worse and len(setups) * len(arguments.beam_size or [None]) < 2:
        raise UserError("--fail-if-worse needs a second bundle, beam size or compute type.")
    # Whatever can be refused is refused before the first translation.
    host = probe_host()
    models = [runs.inspected(path, settings, host) for path, settings in setups]
    source, target = find_pair(
        corpus, [m.folder.languages for m in models], arguments.source_lang, arguments.target_lang
    )
    for model in models:
        try:
            Router([Offer(model.name, model.folder.languages, True)]).route(
                source, target, None, False
            )
        except BadRequest:
            offered = "; ".join(map(str, model.folder.languages))
            raise UserError(
                f"{model.name} does not translate {source} into {target}, but {offered:.200}."
            ) from None
    if arguments.output_dir:
        arguments.output_dir.mkdir(parents=True, exist_ok=True)

    options = Options(source=source, target=target, raw=arguments.raw)
    beam_sizes = arguments.beam_size or [None]
    done = [
        each
        for path, settings in setups
        for each in runs.translate(path, settings, beam_sizes, corpus.sources, options)
    ]
    for number, each in enumerate(done if arguments.output_dir else (), 1):
        text = corpus.in_place(each.lines)
        (arguments.output_dir / f"{number}.txt").write_text(text, encoding="utf-8")

    scorer = Scorer(corpus, target)
    entries = [_entry(each, done[0], scorer, arguments.show) for each in done]
    least = {key: getattr(arguments, f"min_{key}") for key in METRICS}
    report = {
        "source": source,
        "target": target,
        "lines": len(corpus.sources),
        "signatures": scorer.signatures,
        "resamples": scorer.resamples,
        "models": entries,
        "notes": list(_notes(done)),
        "failures": (failures := list(summary.shortfalls(entries, least, arguments.fail_if_worse))),
    }
    if arguments.json:
        print(json.dumps(report, indent=2), flush=True)
    else:
        summary.print_summary(report)
    for failure in failures:
        say(f"ct2serve: {failure}")
    return 1 if failures else 0


def _entry(run: Run, first: Run, scorer: Scorer, shown: int) -> dict[str, Any]:
    scores = scorer.scores(run.lines)
    against_first: dict[str, Any] | None = None
    if run is not first:
        before = scorer.scores(first.lines)
        changed = sum(old != new for old, new in zip(first.lines, run.lines, strict=True))
        against_first = {"changed_lines": changed} | {
            key: {
                "difference": scores[key] - before[key],
                "p_value": p_value,
                "significant": p_value < SIGNIFICANT,
            }
            for key, p_value in scorer.p_values(first.lines, run.lines).items()
        }
    return {
        "bundle": str(run.path),
        "bundle_id": bundle_id(run.folder.stamp),
        "quantization": run.folder.precision[0],
        "size_bytes": sum(path.stat().st_size for path in run.path.iterdir() if path.is_file()),
        "device": run.device,
        "compute_type": run.compute_type,
        "beam_size": run.beam_size,
        **scores,
        "seconds": run.seconds,
        "lines_per_second": len(run.lines) / run.seconds,
        "warnings": run.warnings,
        "against_first": against_first,
        "lowest_lines": scorer.lowest_lines(run.lines, shown),
        "differing_lines": scorer.differing_lines(first.lines, run.lines, shown),
    }


def _notes(done: Sequence[Run]) -> Iterator[str]:
    stored = sorted({run.folder.precision[0] for run in done})
    if "float32" not in stored:
        yield (
            f"The weights are stored as {' and '.join(stored)}, and no compute type undoes that "
            "rounding. To see what it costs, convert again with `--quantization float32`, and "
            "evaluate both."
        )
