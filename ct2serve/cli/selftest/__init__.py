"""`ct2serve selftest`: proves, step by step, that this host translates rightly with a model."""

import argparse
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.cli.bench import amount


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

    from ct2serve.cli.selftest.session import Session

    return Session(arguments).run()
