"""What a model's folder holds, and whether this host can load it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.config.schema import CheckerConfig, ModelConfig
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.local import config_for, is_config_file
from ct2serve.core.models.model import Model


def bundle_config(bundle: Path, **settings: Any) -> ModelConfig:
    """The entry that the bundle would have in models.yaml. `settings` are that entry's keys."""
    if is_config_file(bundle):
        raise UserError(
            f"{bundle} is a config file, and a bundle's folder was expected. "
            f"`ct2serve doctor --config {bundle} --json` gives the path of each of its models."
        )
    return config_for(bundle.absolute(), **settings).models["model"]


def inspect_bundle(bundle: Path, host: Host) -> Model:
    """Ask the gate about the bundle, as a model or as a checker, without loading it."""
    model = Model.inspect(str(bundle), bundle_config(bundle), host)
    if model.folder.is_checker:
        return Model.inspect(str(bundle), CheckerConfig(path=model.config.path), host)
    return model


def require_usable(bundle: Path, host: Host, **settings: Any) -> Model:
    """The bundle as a model that translates. The gate's refusal is raised."""
    if not (model := Model.inspect(str(bundle), bundle_config(bundle, **settings), host)).usable:
        raise model.error()
    return model


def device_names(gpus: Sequence[Gpu]) -> list[str]:
    """As models.yaml names these cards, or the CPU if there are none."""
    return [f"cuda:{gpu.index}" for gpu in gpus] or ["cpu"]


def verdict_report(model: Model) -> dict[str, Any]:
    """Whether the model loads on this host, in the form of the commands' JSON."""
    return {
        "path": str(model.folder.path),
        "loadable": model.usable,
        "device": ",".join(device_names(model.verdict.gpus)) if model.usable else None,
        "reason": model.reason,
        "findings": [finding._asdict() for finding in model.verdict.findings],
        "warnings": list(model.verdict.warnings),
    }


def bundle_report(model: Model, host: Host) -> dict[str, Any]:
    """The verdict, with the stamp and the versions that it rests on."""
    stamp, header = model.folder.stamp, model.folder.header
    return verdict_report(model) | {
        "bundle_id": bundle_id(stamp),
        "runtime": host.runtime and str(host.runtime),
        "binary_version": header and header.binary_version,
        "spec_revision": header and header.revision,
        "stamp": stamp and stamp.model_dump(mode="json"),
    }
