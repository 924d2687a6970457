"""`ct2serve evaluate`: score bundles, beam sizes and compute types against references."""

import argparse
import dataclasses
import json
import typing
from pathlib import Path

from ct2serve.cli.flags import up_to_100
from ct2serve.cli.footprint import footprint_of_trial
from ct2serve.cli.reports.evaluate import print_evaluation
from ct2serve.cli.reports.progress import TerminalListener
from ct2serve.core.config.schema import ComputeType, Limits
from ct2serve.workflows.evaluate.report import METRICS
from ct2serve.workflows.evaluate.run import EvaluateSettings, evaluate_bundles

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
    add("--checker", type=Path, metavar="DIR", help="a checker's bundle, to check the meaning")
    for key, name in METRICS.items():
        add(f"--min-{key}", type=up_to_100, metavar="N", help=f"exit with 1 if any {name} is lower")
    add(
        "--fail-if-worse",
        action="store_true",
        help="exit with 1 if any score is significantly below the first's",
    )
    add(
        "--show",
        type=_whole_number,
        default=3,
        metavar="N",
        help="lines to show for each (default: 3)",
    )
    add("--output-dir", type=Path, metavar="DIR", help="save the translations as 1.txt, 2.txt...")
    add("--json", action="store_true", help="print JSON")


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _beam_sizes(text: str) -> list[int]:
    sizes = [_whole_number(part.strip()) for part in text.split(",")]
    if not all(1 <= size <= _WIDEST_BEAM for size in sizes):
        raise argparse.ArgumentTypeError(f"a beam size goes from 1 to {_WIDEST_BEAM}")
    return sizes


def _compute_types(text: str) -> list[str]:
    names, known = text.lower().replace(" ", "").split(","), typing.get_args(ComputeType)
    if unknown := [name for name in names if name not in known]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return names


def run(arguments: argparse.Namespace) -> int:
    thresholds = {metric: getattr(arguments, f"min_{metric}") for metric in METRICS}
    settings = EvaluateSettings(
        bundles=arguments.bundles,
        source=arguments.source,
        references=arguments.reference,
        source_lang=arguments.source_lang,
        target_lang=arguments.target_lang,
        beam_sizes=arguments.beam_size or (),
        compute_types=arguments.compute_type or (),
        device=arguments.device,
        raw=arguments.raw,
        checker=arguments.checker,
        min_scores={metric: least for metric, least in thresholds.items() if least is not None},
        fail_if_worse=arguments.fail_if_worse,
        shown_lines=arguments.show,
        output_dir=arguments.output_dir,
    )
    texts, bundles = [settings.source, *settings.references], [*settings.bundles, settings.checker]
    footprint_of_trial(texts, bundles).writes("a translation", *settings.output_files).check()
    listener = TerminalListener()
    evaluation = evaluate_bundles(settings, listener)
    if arguments.json:
        print(json.dumps(dataclasses.asdict(evaluation), indent=2), flush=True)
    else:
        print_evaluation(evaluation)
    for failure in evaluation.failures:
        listener.error(failure)
    return 1 if evaluation.failures else 0
