"""`ct2serve inspect`: a model's stamp, and the gate's verdict on this host."""

import argparse
import json
from pathlib import Path

from ct2serve.cli.reports.model import bundle_rows, verdict_rows
from ct2serve.cli.reports.table import print_rows
from ct2serve.core.engine.host import probe_host
from ct2serve.workflows.inspection import bundle_report, inspect_bundle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a bundle or a CTranslate2 folder")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    host = probe_host()
    model = inspect_bundle(arguments.folder, host)
    report = bundle_report(model, host)
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        runtime = ("This host", f"CTranslate2 {host.runtime}")
        print_rows([*bundle_rows(model), runtime, *verdict_rows(report, "Verdict")])
    return 0 if model.usable else 1
