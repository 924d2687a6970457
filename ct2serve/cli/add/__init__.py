"""`ct2serve add`: from language pairs to checked models that are listed in models.yaml."""

import argparse
import dataclasses
import sys
import typing
from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.convert_options import Quantization
from ct2serve.bundle.errors import UserError, quoted
from ct2serve.bundle.language_tags import base
from ct2serve.cli.add import report
from ct2serve.cli.add.config_file import ConfigFile
from ct2serve.cli.add.installer import Installer
from ct2serve.cli.add.listed import read_listed
from ct2serve.converters.checks.full_check import Check, CheckFailed
from ct2serve.converters.progress import say
from ct2serve.converters.published.choice import Chooser, ChosenModel, LanguagePair, ModelChoice
from ct2serve.converters.published.lookup import ModelLookup
from ct2serve.converters.recipe.languages import is_language
from ct2serve.converters.tools import toolchain


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", nargs="+", metavar="SOURCE:TARGET", help="such as de:en, or en:pt-BR")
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
        help="type of the stored weights (default: int8)",
    )
    add("--runtime", help="CTranslate2 release to convert with (default: the installed one)")
    checks = parser.add_mutually_exclusive_group().add_argument
    checks("--check", type=Path, metavar="FILE", help="check on FILE's lines, not on samples")
    checks("--no-check", action="store_true", help="only make sure that each model writes text")


def run(arguments: argparse.Namespace) -> int:
    pairs = list(dict.fromkeys(map(_pair, arguments.pairs)))
    path: Path = arguments.config
    toolchain.require_convert_extra()
    toolchain.wanted_version(arguments.runtime)
    if not arguments.dry_run:
        ConfigFile.read(path).require_writable()
    flags = {name: getattr(arguments, name) for name in ("quantization", "runtime")}
    installer = Installer(
        path,
        {name: value for name, value in flags.items() if value},
        check=not arguments.no_check,
        sentences=arguments.check and _own_sentences(arguments.check, pairs),
    )
    chooser = Chooser(
        ModelLookup().look_up,
        allow_non_commercial=arguments.allow_non_commercial,
        only=arguments.model,
    )

    failures: dict[LanguagePair, str] = {}
    done: dict[LanguagePair, ModelChoice] = {}
    waiting = pairs
    while waiting:  # a pair whose model is rejected comes round again, for the next best
        listed = read_listed(path)
        chooser = dataclasses.replace(chooser, owned={model.source.lower() for model in listed})
        choices = _choose(chooser, waiting, failures)
        report.print_plan(choices, listed)
        sys.stdout.flush()
        if arguments.dry_run:
            break
        waiting = _install(installer, chooser, choices, failures)
        done |= {p: c for p, c in choices.items() if p not in failures and p not in waiting}

    done = {pair: done[pair] for pair in pairs if pair in done}
    for pair in report.print_routes(path, done, read_listed(path)) if done else ():
        failures[pair] = f"Its model is in {path}, but a server on this host would not serve it."
    sys.stdout.flush()
    if done:
        say("A server that is running takes new models at its next reload (SIGHUP) or start.")
    for pair in filter(failures.__contains__, pairs):
        say(f"ct2serve: {pair}: {failures[pair]}")
    return 1 if failures else 0


def _pair(typed: str) -> LanguagePair:
    codes = [code.strip() for code in typed.strip(",").split(":")]
    if len(codes) != 2 or not all(codes):
        raise UserError(f"{quoted(typed)} is no pair. Expected SOURCE:TARGET, such as de:en.")
    return LanguagePair(*codes)


def _own_sentences(file: Path, pairs: Sequence[LanguagePair]) -> Check:
    sources = {base(pair.source) for pair in pairs}
    if len(sources) > 1:
        raise UserError(
            f"--check takes sentences in one language, and the pairs are from {len(sources)}. "
            "Add them in one command for each source language."
        )
    return dataclasses.replace(Check.from_flags(file, None), source=sources.pop())


def _choose(
    chooser: Chooser, pairs: Sequence[LanguagePair], failures: dict[LanguagePair, str]
) -> dict[LanguagePair, ModelChoice]:
    """The plan for each pair. One that has none is entered in `failures`."""
    choices = {}
    for pair in pairs:
        try:
            _require_two_languages(pair)
            choices[pair] = chooser.choose(pair)
        except UserError as error:
            failures[pair] = str(error)
            continue
        if not choices[pair].steps:
            reasons = "".join(f"\n  {note}" for note in choices[pair].passed_over)
            failures[pair] = (
                "No published model can be had for it. If you know of one, name it with "
                f"--model ID, or give it to `ct2serve convert`.{reasons}"
            )
    return choices


def _require_two_languages(pair: LanguagePair) -> None:
    for code in pair:
        if not is_language(code):
            raise UserError(
                f"{quoted(code)} is no language's code. Expected one such as de, pt-BR or zh-Hant."
            )
    if base(pair.source) == base(pair.target):
        raise UserError("Its two codes name the same language.")


def _install(
    installer: Installer,
    chooser: Chooser,
    choices: dict[LanguagePair, ModelChoice],
    failures: dict[LanguagePair, str],
) -> list[LanguagePair]:
    """Install each model once. Returns the pairs that need another, since theirs would not do."""
    uses: dict[str, list[tuple[LanguagePair, ChosenModel]]] = {}
    for pair, choice in choices.items():
        for step in choice.steps:
            uses.setdefault(step.model_id, []).append((pair, step))
    again: list[LanguagePair] = []
    for model_id, all_uses in uses.items():
        # The second half of a way through English is no use without the first.
        needed = [(pair, step) for pair, step in all_uses if pair not in (*failures, *again)]
        if not (own_pairs := list(dict.fromkeys(step.pair for _, step in needed))):
            continue
        try:
            lacking = installer.install(model_id, needed[0][1].published, own_pairs)
            reasons = {pair: f"it does not translate {pair}" for pair in lacking}
        except CheckFailed as error:
            say(f"{model_id} failed its check. {error}")
            reasons = dict.fromkeys(own_pairs, "it failed its check")
        except (UserError, OSError) as error:
            # Not a reason for a worse model: the network or the disk may do better next time.
            say(f"{model_id} was not added.")
            failures |= {pair: f"{model_id} was not added. {error}" for pair, _ in needed}
            continue
        chooser.rejected.update({(model_id, pair): why for pair, why in reasons.items()})
        again += [pair for pair, step in needed if step.pair in reasons]
    return again
