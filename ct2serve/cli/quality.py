"""`ct2serve quality`: judge anybody's translations, line by line."""

import argparse
import json
from pathlib import Path

from ct2serve.cli.footprint import footprint_of_trial
from ct2serve.cli.reports.progress import TerminalListener
from ct2serve.workflows.quality import ReviewedLine, judge_files


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a text file")
    add("translation", type=Path, metavar="TRANSLATION", help="its translation, line for line")
    add("--checker", type=Path, required=True, metavar="DIR", help="a checker's bundle")
    add("--source-lang", required=True, metavar="L", help="the language of SOURCE")
    add("--target-lang", required=True, metavar="L", help="the language of TRANSLATION")
    add("--device", default="auto", metavar="D", help="as in models.yaml (default: auto)")
    add("--json", action="store_true", help="print each line's quality and warnings as JSON")


def run(arguments: argparse.Namespace) -> int:
    files = arguments.source, arguments.translation
    languages = arguments.source_lang, arguments.target_lang
    footprint_of_trial(files, [arguments.checker]).check()
    lines = judge_files(files, languages, arguments.checker, arguments.device, TerminalListener())
    if arguments.json:
        print(json.dumps({"lines": [*map(_as_json, lines)]}, indent=2))
    else:
        _print_flagged(lines)
    return 0


def _as_json(line: ReviewedLine) -> dict[str, object]:
    warnings = [{"code": each.code, "message": each.message} for each in line.review.warnings]
    return {"quality": line.review.quality, "warnings": warnings}


def _print_flagged(lines: list[ReviewedLine]) -> None:
    for number, (source, translation, (quality, warnings)) in enumerate(lines, 1):
        if warnings:
            figure = "not judged" if quality is None else f"quality {quality:.2f}"
            print(f"line {number}: {', '.join(each.code for each in warnings)} ({figure})")
            print(f"  {source!r}\n  {translation!r}")
    reviews = [line.review for line in lines if line.source or line.translation]
    flagged = sum(bool(review.warnings) for review in reviews)
    judged = sum(review.quality is not None for review in reviews)
    print(
        f"{flagged:,} of {len(reviews):,} lines have a warning. "
        f"The meaning of {judged:,} could be judged."
    )
