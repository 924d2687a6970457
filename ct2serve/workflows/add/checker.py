"""Giving a config its checker, or saying that it could have one."""

from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.match import USUAL_CHECKER
from ct2serve.converters.disk import size_text
from ct2serve.converters.families.sentence_encoder import OLDEST_RUNTIME
from ct2serve.converters.published.lookup import ModelLookup, PublishedModel
from ct2serve.converters.tools import toolchain
from ct2serve.workflows.add.config_file import ConfigFile
from ct2serve.workflows.add.installer import Installer


def could_have_checker(path: Path, runtime: str | None) -> bool:
    """Whether the config has models and no checker, and this runtime can run one."""
    config = ConfigFile.read(path).config()
    is_new_enough = toolchain.wanted_version(runtime) >= OLDEST_RUNTIME
    return bool(config and not config.checker and is_new_enough)


def add_checker(installer: Installer, lookup: ModelLookup, dry_run: bool) -> None:
    """Convert the usual checker and list it. One that is listed already is kept."""
    path, listener = installer.config_path, installer.listener
    config = ConfigFile.read(path).config()
    if config and config.checker:
        listener.note(f"{path} has a checker already.")
        if not dry_run:
            installer.update_checker(config)
        return
    if not config and not dry_run:
        raise UserError(f"{path} has no model to check. Add one first, such as de:en.")
    model = lookup.look_up(USUAL_CHECKER)
    if not isinstance(model, PublishedModel):
        reason = model.reason if model else "Hugging Face does not have it"
        raise UserError(f"{USUAL_CHECKER} cannot be had: {reason}.")
    listener.note(
        f"The checker is {model.id} (licence {model.licence or 'not stated'}; "
        f"{size_text(model.size)}; revision {model.revision[:8]})."
    )
    if not dry_run:
        installer.add_checker(model)
