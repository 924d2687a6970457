"""Making the bundles that a config's `convert:` entries describe."""

import sys
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.converters.staging import is_vacant
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.schema import Config, ModelConfig


def wanted(config: Config, force: bool = False) -> dict[str, ModelConfig]:
    """The models to convert, one for each path."""
    by_path = {
        model.path: (name, model)
        for name, model in reversed(config.models.items())
        if model.convert and (force or is_vacant(model.path))
    }
    return dict(reversed(by_path.values()))


def convert_all(models: dict[str, ModelConfig], force: bool = False) -> list[str]:
    """One that fails does not stop the others. Returns the names of those that failed."""
    from ct2serve.converters.convert import convert

    failed = []
    for name, model in models.items():
        assert model.convert
        print(f"Converting model {name!r} into {model.path}.", file=sys.stderr)
        try:
            convert(model.convert, model.path, force)
        except (UserError, OSError) as error:
            print(f"ct2serve: Model {name!r} was not converted. {error}", file=sys.stderr)
            failed.append(name)
    return failed


def convert_config(path: Path, force: bool) -> int:
    models = wanted(load_config(path), force)
    if not models:
        print(f"Every bundle that {path} describes exists already.", file=sys.stderr)
    if failed := convert_all(models, force):
        raise UserError(f"These models were not converted: {', '.join(failed)}.")
    return 0
