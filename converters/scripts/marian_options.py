"""Reports the training options that Marian stores among a model's weights."""

import zipfile
from typing import Any

import numpy
import yaml

from ct2serve.bundle.errors import UserError

_OPTIONS = "special:model.yml"


def main(weights: str) -> dict[str, Any]:
    if not zipfile.is_zipfile(weights):
        raise UserError(f"{weights} is cut short, or is not Marian's .npz. Download it again.")
    with numpy.load(weights) as arrays:
        if _OPTIONS not in arrays:
            raise UserError(f"{weights} holds arrays but no {_OPTIONS}, so it is no Marian model.")
        return dict(yaml.safe_load(arrays[_OPTIONS].tobytes().rstrip(b"\0")))
