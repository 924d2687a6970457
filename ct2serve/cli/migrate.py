"""`ct2serve migrate`: write the models.yaml that equals an OpenNMT-py conf.json."""

import argparse
import sys
from pathlib import Path

import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.core.config import opennmt
from ct2serve.core.config.loader import read_json, validate_config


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
    conf, output = arguments.conf, arguments.output
    if not opennmt.is_conf(data := read_json(conf)):
        raise UserError(f"{conf} is no OpenNMT-py conf.json, which has a list named `models`.")
    migration = opennmt.migrate(data, conf, output.parent)
    config = {"models": migration.models}
    validate_config(config, conf)
    if output.exists() and not arguments.force:
        raise UserError(f"{output} exists. Choose another --output, or replace it with --force.")
    output.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")
    for note in migration.notes:
        print(note, file=sys.stderr)
    print(f"Wrote {output}. Run `ct2serve serve --config {output}`.", file=sys.stderr)
    return 0
