"""`ct2serve migrate`: write the models.yaml that equals an OpenNMT-py conf.json."""

import argparse
import sys
from pathlib import Path

from ct2serve.workflows.migrate import migrate_conf


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "conf", type=Path, metavar="CONF", help="its paths start at the working directory"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("models.yaml"), metavar="F",
        help="default: models.yaml",
    )  # fmt: skip
    parser.add_argument("--force", action="store_true", help="replace F if it exists")


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    for note in migrate_conf(arguments.conf, output, arguments.force):
        print(note, file=sys.stderr)
    print(f"Wrote {output}. Run `ct2serve serve --config {output}`.", file=sys.stderr)
    return 0
