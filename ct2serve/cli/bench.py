"""`ct2serve bench`: a load test of a running server, or of a bundle."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from ct2serve.bundle.errors import UserError, install_hint
from ct2serve.cli.flags import amount, count, workers
from ct2serve.cli.footprint import footprint_of_trial


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("subject", metavar="URL_OR_DIR", help="a server, or a bundle to serve with the cache off")
    load = parser.add_mutually_exclusive_group().add_argument
    load("--clients", type=count, nargs="+", metavar="N", help="default: 1 8 64; to tune, 64")
    load("--rate", type=amount, nargs="+", metavar="R", help="requests a second, replies or not")
    add("--seconds", type=amount, default=10.0, metavar="S", help="for each run (default: 10)")
    add("--text", type=Path, metavar="F", help="a sentence on each line (default: made-up English)")
    add("--sentences", type=count, default=1, metavar="N", help="in each request (default: 1)")
    add("--source-lang", metavar="L")
    add("--target-lang", metavar="L")
    add("--model", metavar="NAME", help="one of a running server's models")
    add("--beam-size", type=count, metavar="N", help="default: the model's")
    add("--device", default="auto", help="for a bundle: auto, cpu, cuda, all or cuda:1")
    add("--workers", type=workers, metavar="N", help="of the server for a bundle (default: 1)")
    add("--key", default=os.environ.get("CT2SERVE_KEY"), help="default: $CT2SERVE_KEY")
    add("--tune", action="store_true", help="find a bundle's fastest settings on this host")
    add("--json", action="store_true", help="print JSON")
    add("--plot", type=Path, metavar="F", help="draw the results into a .png, .svg or .pdf file")


def run(arguments: argparse.Namespace) -> int:
    subject = arguments.subject
    url = subject.rstrip("/") if subject.lower().startswith(("http://", "https://")) else None
    _refuse_mistakes(arguments, url)
    footprint = footprint_of_trial([arguments.text], [None if url else Path(subject)])
    footprint.writes("the plot", arguments.plot).check()

    # These are slow to import, and neither --help nor a mistake needs them.
    from ct2serve.cli.reports.bench import MeasurementTable, plot, print_outcome
    from ct2serve.cli.reports.progress import TerminalListener
    from ct2serve.workflows.bench.measure import Workload
    from ct2serve.workflows.bench.run import measure_levels, tune_bundle
    from ct2serve.workflows.sentences import made_up, read_sentences

    fields = {
        "source": arguments.source_lang,
        "target": arguments.target_lang,
        "model": arguments.model,
        "beam_size": arguments.beam_size,
    }
    workload = Workload(
        sentences=read_sentences(arguments.text) if arguments.text else made_up(),
        fields={name: value for name, value in fields.items() if value},
        sentences_per_request=arguments.sentences,
        seconds=arguments.seconds,
        key=arguments.key,
    )
    stream = sys.stderr if arguments.json else sys.stdout
    if arguments.tune:
        outcome = tune_bundle(
            Path(subject),
            workload,
            MeasurementTable(stream, name_width=56).add,
            TerminalListener(),
            clients=arguments.clients and arguments.clients[0],
            device=arguments.device,
        )
    else:
        outcome = measure_levels(
            url or Path(subject),
            workload,
            MeasurementTable(stream, name_width=18).add,
            clients=arguments.clients or (),
            rates=arguments.rate or (),
            device=arguments.device,
            workers=arguments.workers or 1,
        )
    print_outcome(outcome, arguments.json)
    if arguments.plot:
        plot(outcome.measurements, arguments.plot)
    return 0


def _refuse_mistakes(arguments: argparse.Namespace, url: str | None) -> None:
    subject, plot = arguments.subject, arguments.plot
    if not url and not Path(subject).is_dir():
        raise UserError(f"{subject} is neither a folder nor an address that starts with http://.")
    if arguments.tune and (url or arguments.rate or len(arguments.clients or ()) > 1):
        raise UserError("--tune takes a bundle's folder, and at most one number of --clients.")
    if arguments.workers and (url or arguments.tune):
        raise UserError("--workers takes a bundle's folder, and no --tune, which finds the number.")
    if plot and (plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir()):
        raise UserError(
            f"--plot {plot}: expected a .png, .svg or .pdf file in a folder that exists."
        )
    if plot and not importlib.util.find_spec("matplotlib"):
        raise UserError(f"--plot needs the `bench` extra: {install_hint('bench')}.")
