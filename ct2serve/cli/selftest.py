"""`ct2serve selftest`: proves, step by step, that this host translates rightly with a model."""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.cli.flags import amount
from ct2serve.cli.footprint import footprint_of_trial


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", type=Path, metavar="BUNDLE", help="a folder that `ct2serve convert` made")
    add("--device", default="auto", metavar="D", help="auto, cpu, cuda, all, cuda:1, cuda:0,cuda:1")
    add(
        "--force-shortage",
        action="store_true",
        help="also fill the cards' memory for a moment, which may break their other users",
    )
    add("--seconds", type=amount, default=10.0, metavar="S", help="of load (default: 10)")
    add("--text", type=Path, metavar="F", help="a sentence on each line (default: built in)")
    add("--source-lang", metavar="L", help="for a model of several languages")
    add("--target-lang", metavar="L")
    add("--json", action="store_true", help="print JSON, for a bug report")


def run(arguments: argparse.Namespace) -> int:
    """Exits with 1 if any step failed."""
    if not arguments.bundle.is_dir():
        raise UserError(
            f"{arguments.bundle} is not a folder. Expected a bundle that `ct2serve convert` made."
        )
    footprint_of_trial([arguments.text], [arguments.bundle]).check()

    # These are slow to import, and neither --help nor a mistake needs them.
    from ct2serve.cli.reports.host import host_rows
    from ct2serve.cli.reports.selftest import print_conclusion, print_step
    from ct2serve.cli.reports.table import print_rows
    from ct2serve.workflows.selftest.run import SelfTest, SelfTestSettings

    settings = SelfTestSettings(
        bundle=arguments.bundle,
        device=arguments.device.split(",") if "," in arguments.device else arguments.device,
        source_lang=arguments.source_lang,
        target_lang=arguments.target_lang,
        text=arguments.text,
        seconds=arguments.seconds,
        force_shortage=arguments.force_shortage,
    )
    test = SelfTest(settings)
    if arguments.json:
        report = test.run(lambda step: print_step(step, sys.stderr))
        print(json.dumps({"passed": report.passed, **dataclasses.asdict(report)}, indent=2))
    else:
        print_rows(host_rows(test.report.host))
        print()
        report = test.run(lambda step: print_step(step, sys.stdout))
        print_conclusion(report)
    return 0 if report.passed else 1
