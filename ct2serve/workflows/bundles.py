"""Making the bundles that a config's `convert:` entries describe."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.mismatch import entry_mismatch
from ct2serve.bundle.model_files import model_files
from ct2serve.bundle.stamp import Stamp, read_stamp
from ct2serve.converters.release_notices import say_release_notices
from ct2serve.converters.staging import is_vacant
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.schema import CHECKER, CheckerConfig, Config, ModelConfig
from ct2serve.workflows.config_files import footprint_of_config
from ct2serve.workflows.listener import Listener

if TYPE_CHECKING:  # the converters are imported only when there is work for them
    from ct2serve.converters.checks.full_check import Check


def _entries(config: Config) -> dict[str, ModelConfig]:
    """What has a `convert:` entry, the checker too. Of several that share a path, the first."""
    by_path: dict[Path, tuple[str, ModelConfig]] = {}
    for name, model in config.entries.items():
        if model.convert:
            by_path.setdefault(model.path, (name, model))
    return dict(by_path.values())


def _stamp(model: ModelConfig) -> Stamp | None:
    try:
        return read_stamp(model.path)
    except (UserError, OSError):  # the gate reports a stamp that cannot be read
        return None


def _mismatch(model: ModelConfig) -> str | None:
    stamp = _stamp(model)
    return entry_mismatch(model.convert, stamp, model.path) if model.convert and stamp else None


def needing_conversion(config: Config, force: bool = False) -> dict[str, ModelConfig]:
    """The models whose bundle is missing, or no longer matches its entry."""
    return {
        name: model
        for name, model in _entries(config).items()
        if force or is_vacant(model.path) or _mismatch(model)
    }


def _check_for(model: ModelConfig, check: "Check") -> "Check":
    """A checker has no pairs, so one that was asked for is meant for the models."""
    return replace(check, pair_is_optional=True) if isinstance(model, CheckerConfig) else check


def check_replaceable(path: Path, config: Config, model: ModelConfig) -> None:
    """Raise if converting one entry would destroy a file that the config names for any purpose."""
    footprint = footprint_of_config(path, config, with_models=False)
    footprint.writes("the new model", *model_files(model.path)).check()


def convert_all(
    path: Path,
    config: Config,
    models: dict[str, ModelConfig],
    listener: Listener,
    force: bool = False,
    check: "Check | None" = None,
) -> list[str]:
    """Convert these models of the config, going on after a failure. Returns the names of those
    that failed."""
    from ct2serve.converters.convert import convert

    failed = []
    for name, model in models.items():
        assert model.convert
        mismatch = _mismatch(model)
        listener.note(f"Converting model {name!r} into {model.path}. {mismatch or ''}".strip())
        try:
            check_replaceable(path, config, model)
            convert(
                model.convert,
                model.path,
                force or bool(mismatch),
                check and _check_for(model, check),
            )
        except UserError as error:
            listener.error(f"Model {name!r} was not converted. {error}")
            failed.append(name)
    return failed


def _check_all(models: dict[str, ModelConfig], listener: Listener, check: "Check") -> list[str]:
    """Check bundles that exist. Returns the names of those that failed."""
    from ct2serve.converters.checks.full_check import check_existing

    failed = []
    for name, model in models.items():
        assert model.convert
        listener.heading(
            f"Checking model {name!r}. With --force it is also compared with the original."
        )
        try:
            check_existing(model.convert, model.path, _check_for(model, check))
        except (UserError, OSError) as error:
            listener.error(f"Model {name!r} failed the check. {error}")
            failed.append(name)
    return failed


def convert_config(
    path: Path, listener: Listener, force: bool = False, check: "Check | None" = None
) -> None:
    """Make the bundles that the config needs. A check also covers those that exist already.

    A deployment starts its server only if this succeeds, and a server translates without its
    checker. So a checker that cannot be made is a failure only with `force` or `check`.
    """
    config = load_config(path)
    entries, models = _entries(config), needing_conversion(config, force)
    if not models:
        listener.note(f"Every bundle that {path} describes exists already.")
    translators = entries.keys() & config.models.keys()
    check = check and replace(check, pair_is_optional=len(translators) > 1)
    faults = []
    failed = convert_all(path, config, models, listener, force, check)
    if config.checker and failed == [CHECKER] and not (force or check):
        listener.note("A server will translate without its checker.")
    elif failed:
        faults.append(f"These models were not converted: {', '.join(failed)}.")
    existing = {name: model for name, model in entries.items() if name not in models}
    for model in existing.values():
        if model.convert and not model.allow_newer_converter and (stamp := _stamp(model)):
            say_release_notices(stamp, model.convert.runtime)
    if check and (failed := _check_all(existing, listener, check)):
        faults.append(f"These models failed the check: {', '.join(failed)}.")
    if faults:
        raise UserError(" ".join(faults))
