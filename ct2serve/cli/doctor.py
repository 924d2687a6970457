"""`ct2serve doctor`: what this host can run, and what to install."""

import argparse
import json
from pathlib import Path

from ct2serve.cli.reports.host import host_rows
from ct2serve.cli.reports.model import verdict_rows
from ct2serve.cli.reports.table import print_rows
from ct2serve.workflows.doctor import diagnose

_DEFAULT_CONFIG = Path("models.yaml")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="F", help="judge its models (default: models.yaml, if any)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, for a bug report")


def run(arguments: argparse.Namespace) -> int:
    default = _DEFAULT_CONFIG if _DEFAULT_CONFIG.exists() else None
    report, is_healthy = diagnose(arguments.config or default)
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        rows = host_rows(report)
        rows += [("Config", line) for line in (report["config_error"] or "").splitlines()]
        for name, verdict in report["models"].items():
            rows += verdict_rows(verdict, f"Model {name}")
        if report["checker"]:
            rows += verdict_rows(report["checker"], "Checker")
        for name, reason in report["image_refusals"].items():
            rows.append((f"In {report['image']} image", f"{name!r} would be refused. {reason}"))
        print_rows(rows)
    return 0 if is_healthy else 1
