"""Writing the models.yaml that equals an OpenNMT-py conf.json."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.core.config import opennmt
from ct2serve.core.config.loader import read_json, validate_config
from ct2serve.workflows.config_files import footprint_of_config


def migrate_conf(conf: Path, output: Path, force: bool = False) -> Sequence[str]:
    """Returns notes on what could not be carried over as it was."""
    if not opennmt.is_conf(data := read_json(conf)):
        raise UserError(f"{conf} is no OpenNMT-py conf.json, which has a list named `models`.")
    migration = opennmt.migrate(data, conf, output.parent)
    config = {"models": migration.models}
    validate_config(config, conf)
    located = validate_config(config, output)  # its paths start at the new file's folder
    footprint_of_config(conf, located).writes("the new config", output).check()
    if output.exists() and not force:
        raise UserError(f"{output} exists. Choose another --output, or replace it with --force.")
    output.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return migration.notes
