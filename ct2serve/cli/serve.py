"""`ct2serve serve`: make the bundles that are missing or out of date, then run the server."""

import argparse
import signal
from pathlib import Path

from ct2serve.cli.flags import workers
from ct2serve.cli.reports.progress import TerminalListener
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.schema import MOST_WORKERS, Config
from ct2serve.workflows import bundles


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, default=Path("models.yaml"), metavar="F", help="default: models.yaml"
    )
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1")
    parser.add_argument(
        "--port", type=port, default=8000, metavar="P", help="default: 8000; 0 takes a free one"
    )
    parser.add_argument(
        "--workers",
        type=workers,
        metavar="N",
        help=f"processes that take requests, up to {MOST_WORKERS} (default: the config's, or 1)",
    )


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise ValueError(text)
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    def read_config() -> Config:
        config = load_config(arguments.config)
        server = config.server.model_copy(update={"workers": arguments.workers})
        return config.model_copy(update={"server": server}) if arguments.workers else config

    config = read_config()
    if models := bundles.needing_conversion(config):
        # The gate will refuse any that fail.
        bundles.convert_all(arguments.config, config, models, TerminalListener())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the server can reload on it

    from ct2serve.server.process import serve

    return serve(config, read_config, arguments.host, arguments.port)
