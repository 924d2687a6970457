"""The entry point. A user's mistake ends here, as a short message and a non-zero status."""

import argparse
import importlib
import importlib.metadata
import os
import signal
import sys
from collections.abc import Sequence

from ct2serve.bundle.errors import UserError
from ct2serve.cli.terminal import escaping_output

# Each command is a module with `configure(parser)` and `run(arguments)`. Only the one that
# is called is imported.
_COMMANDS = {
    "convert": "make a bundle from a checkpoint, a folder, an archive or a Hugging Face id",
    "add": "find a published model for each language pair, convert it and list it in models.yaml",
    "serve": "serve the models in models.yaml over HTTP",
    "translate": "translate a file or standard input, without a server",
    "inspect": "show a model's stamp, and whether this host can load it",
    "doctor": "report what this host can run, and what to install",
    "selftest": "prove that this host translates rightly with a model",
    "evaluate": "score models against reference translations",
    "quality": "judge anybody's translations, line by line, with a checker",
    "shortlist": "write a faster copy of a bundle, which scores only the likely target tokens",
    "bench": "run a load test, or tune the settings for this host",
    "toolchain": "fetch, show or clean the converter's cached packages",
    "migrate": "write the models.yaml that equals an OpenNMT-py conf.json",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ct2serve", description="Convert translation models for CTranslate2, and serve them."
    )
    version = importlib.metadata.version("ct2serve")
    parser.add_argument("--version", action="version", version=f"ct2serve {version}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        # No abbreviations: a new flag would break a script that relied on one.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv and argv[0] == name:
            module = importlib.import_module(f"ct2serve.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


@escaping_output()
def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    # SIGTERM is turned into an exception, so that half-written output is cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return int(arguments.run(arguments))
    except UserError as error:
        print(f"ct2serve: {error}", file=sys.stderr)
    except BrokenPipeError:
        # The reader has gone. Without this, flushing at exit would fail and print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"ct2serve: {where}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("ct2serve: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 1
