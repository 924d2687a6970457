"""From language pairs to checked models that are listed in models.yaml."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.convert_options import Quantization
from ct2serve.bundle.errors import UserError, quoted
from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.language_tags import base
from ct2serve.converters.checks.full_check import Check, CheckFailed
from ct2serve.converters.published.choice import Chooser, ChosenModel, LanguagePair, ModelChoice
from ct2serve.converters.published.downloads import with_id_for_path
from ct2serve.converters.published.lookup import ModelLookup
from ct2serve.converters.recipe.languages import is_language
from ct2serve.converters.tools import toolchain
from ct2serve.workflows.add.checker import add_checker, could_have_checker
from ct2serve.workflows.add.config_file import ConfigFile
from ct2serve.workflows.add.installer import Installer, UnusableModel
from ct2serve.workflows.add.listed import ListedModel, read_listed
from ct2serve.workflows.add.routes import PairRoute, find_routes
from ct2serve.workflows.listener import Listener


@dataclass(frozen=True, kw_only=True)
class AddSettings:
    config: Path
    dry_run: bool = False  # only choose the models
    model_id: str | None = None  # take this Hugging Face model, whatever its licence
    allow_non_commercial: bool = False
    quantization: Quantization | None = None
    runtime: str | None = None
    check: bool = True
    check_file: Path | None = None  # sentences to check with, in place of the built-in ones
    checker: bool | None = None  # whether to add a checker; with None, one is only offered


@dataclass(frozen=True)
class AddOutcome:
    """Both mappings are in the order in which the pairs were given."""

    routes: dict[LanguagePair, PairRoute]  # for the pairs whose models are now in the config
    failures: dict[LanguagePair, str]
    checker_failure: str | None = None
    offers_checker: bool = False  # the config has none, and the user has not said either way


def add_models(
    pairs: Sequence[LanguagePair],
    settings: AddSettings,
    listener: Listener,
    on_choices: Callable[[Mapping[LanguagePair, ModelChoice], Sequence[ListedModel]], None],
) -> AddOutcome:
    """A pair that fails does not stop the others.

    Before anything is downloaded, `on_choices` is given the chosen models and those that the
    config has already. It is called again whenever pairs fall back on their next best model.
    """
    pairs, path = list(dict.fromkeys(pairs)), settings.config
    Footprint().reads("the input", settings.check_file).writes("the config", path).check()
    runtime = toolchain.wanted_version(settings.runtime)
    if not settings.dry_run:
        ConfigFile.read(path).require_writable()
    options = {"quantization": settings.quantization, "runtime": settings.runtime}
    given = {name: value for name, value in options.items() if value}
    installer = Installer(path, listener, given, _check(settings, pairs))
    lookup = ModelLookup()
    chooser = Chooser(
        lookup.look_up,
        runtime=runtime,
        allow_non_commercial=settings.allow_non_commercial,
        only=settings.model_id,
    )

    failures: dict[LanguagePair, str] = {}
    done: dict[LanguagePair, ModelChoice] = {}
    waiting = pairs
    while waiting:
        listed = read_listed(path)
        chooser = dataclasses.replace(chooser, owned={model.source.lower() for model in listed})
        choices = _choose(chooser, waiting, failures)
        on_choices(choices, listed)
        if settings.dry_run:
            break
        waiting = _install(installer, chooser, choices, failures)
        done |= {p: c for p, c in choices.items() if p not in failures and p not in waiting}

    done = {pair: done[pair] for pair in pairs if pair in done}
    routes = find_routes(done, read_listed(path)) if done else {}
    for pair in (pair for pair, route in routes.items() if not route.is_served):
        failures[pair] = f"Its model is in {path}, but a server on this host would not serve it."
    outcome = AddOutcome(routes, {pair: failures[pair] for pair in pairs if pair in failures})
    if settings.checker:
        try:
            add_checker(installer, lookup, settings.dry_run)
        except (UserError, OSError) as error:
            return dataclasses.replace(outcome, checker_failure=str(error))
    elif settings.checker is None and routes and could_have_checker(path, settings.runtime):
        return dataclasses.replace(outcome, offers_checker=True)
    return outcome


def _check(settings: AddSettings, pairs: Sequence[LanguagePair]) -> Check | None:
    if not settings.check:
        return None
    if not settings.check_file:
        return Check()
    sources = {base(pair.source) for pair in pairs}
    if len(sources) > 1:
        raise UserError(
            f"--check takes sentences in one language, and the pairs are from {len(sources)}. "
            "Add them in one command for each source language."
        )
    return dataclasses.replace(
        Check.from_flags(settings.check_file, None), source=next(iter(sources), None)
    )


def _choose(
    chooser: Chooser, pairs: Sequence[LanguagePair], failures: dict[LanguagePair, str]
) -> dict[LanguagePair, ModelChoice]:
    """The models for each pair. A pair for which there are none is entered in `failures`."""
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
    """Install each chosen model once. Returns the pairs whose model turned out to be unusable."""
    uses: dict[str, list[tuple[LanguagePair, ChosenModel]]] = {}
    for pair, choice in choices.items():
        for step in choice.steps:
            uses.setdefault(step.model_id, []).append((pair, step))
    to_retry: list[LanguagePair] = []
    for model_id, all_uses in uses.items():
        # If the first model of a pivot has failed, the pair no longer needs the second.
        needed = [(pair, step) for pair, step in all_uses if pair not in (*failures, *to_retry)]
        if not (own_pairs := list(dict.fromkeys(step.pair for _, step in needed))):
            continue
        try:
            lacking = installer.install(model_id, needed[0][1].published, own_pairs)
            reasons = {pair: f"it does not translate {pair}" for pair in lacking}
        except CheckFailed as error:
            installer.listener.note(f"{model_id} failed its check. {error}")
            reasons = dict.fromkeys(own_pairs, "it failed its check")
        except (UserError, OSError) as error:
            if chooser.only or not isinstance(error, UnusableModel):
                # No worse model is tried, since the network or the disk may work next time.
                installer.listener.note(f"{model_id} was not added.")
                failures |= {pair: f"{model_id} was not added. {error}" for pair, _ in needed}
                continue
            # The rest of the message is advice for someone who converts the model by hand.
            message = with_id_for_path(str(error), model_id)
            finding = re.split(r"\.\s", message)[0].removesuffix(".")
            installer.listener.note(f"{model_id} cannot be converted. {finding}.")
            reasons = dict.fromkeys(own_pairs, f"it cannot be converted. {finding}")
        chooser.rejected.update({(model_id, pair): why for pair, why in reasons.items()})
        to_retry += [pair for pair, step in needed if step.pair in reasons]
    return to_retry
