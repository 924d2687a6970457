"""`ct2serve add`: from language pairs to checked models that are listed in models.yaml."""

import argparse
import shlex
import typing
from pathlib import Path

from ct2serve.bundle.convert_options import Quantization
from ct2serve.bundle.errors import UserError, quoted
from ct2serve.bundle.runtimes import RUNTIME_CHOICES
from ct2serve.cli.reports.add import print_choices, print_routes
from ct2serve.cli.reports.progress import TerminalListener
from ct2serve.converters.published.choice import LanguagePair
from ct2serve.converters.tools.toolchain import has_convert_extra
from ct2serve.workflows.add.run import AddSettings, add_models


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", nargs="*", metavar="SOURCE:TARGET", help="such as de:en, or en:pt-BR")
    add(
        "--config", type=Path, default=Path("models.yaml"), metavar="F", help="default: %(default)s"
    )
    add("--dry-run", action="store_true", help="show the plan, and change nothing")
    add("--model", metavar="ID", help="take this Hugging Face model, whatever its licence")
    add(
        "--allow-non-commercial",
        action="store_true",
        help="also take models that are not for commercial use, such as NLLB",
    )
    add(
        "--quantization",
        type=str.lower,
        choices=typing.get_args(Quantization),
        help="type of the stored weights (default: int8); for a model that comes converted, "
        "int8 and float32 set its compute_type",
    )
    add(
        "--runtime",
        help=f"CTranslate2 release to convert with: {RUNTIME_CHOICES} (default: installed)",
    )
    add(
        "--checker",
        action=argparse.BooleanOptionalAction,
        help="also add a checker, which finds translations that a model made up; this needs no "
        "pair (default: only say that there could be one)",
    )
    parser.set_defaults(usage_error=parser.error)
    checks = parser.add_mutually_exclusive_group().add_argument
    checks("--check", type=Path, metavar="FILE", help="check on FILE's lines, not on samples")
    checks("--no-check", action="store_true", help="only make sure that each model writes text")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.pairs and not arguments.checker:
        arguments.usage_error("the following arguments are required: SOURCE:TARGET, or --checker")
    pairs, listener = list(map(_pair, arguments.pairs)), TerminalListener()
    settings = AddSettings(
        config=arguments.config,
        dry_run=arguments.dry_run,
        model_id=arguments.model,
        allow_non_commercial=arguments.allow_non_commercial,
        quantization=arguments.quantization,
        runtime=arguments.runtime,
        check=not arguments.no_check,
        check_file=arguments.check,
        checker=arguments.checker,
    )
    outcome = add_models(pairs, settings, listener, print_choices)
    if outcome.routes:
        print_routes(outcome.routes, settings.config)
    if outcome.routes or (settings.checker and not (settings.dry_run or outcome.checker_failure)):
        listener.note(
            "A server that is running takes new models at its next reload (SIGHUP) or start."
        )
    if outcome.offers_checker:
        listener.note(_checker_offer(settings))
    for pair, failure in outcome.failures.items():
        listener.error(f"{pair}: {failure}")
    if outcome.checker_failure:
        listener.error(f"The checker was not added. {outcome.checker_failure}")
    return 1 if outcome.failures or outcome.checker_failure else 0


def _checker_offer(settings: AddSettings) -> str:
    command = ["ct2serve", "add", "--checker", "--config", str(settings.config)]
    command += ["--runtime", settings.runtime] if settings.runtime else []
    needs = "" if has_convert_extra() else " It needs the `convert` extra."
    return (
        f"{settings.config} has no checker, which finds translations that a model made up. "
        f"`{shlex.join(command)}` adds one, with a download of about 500 MB.{needs}"
    )


def _pair(typed: str) -> LanguagePair:
    codes = [code.strip() for code in typed.strip(",").split(":")]
    if len(codes) != 2 or not all(codes):
        raise UserError(f"{quoted(typed)} is no pair. Expected SOURCE:TARGET, such as de:en.")
    return LanguagePair(*codes)
