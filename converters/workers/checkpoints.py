"""Loading a PyTorch checkpoint without running any of its code."""

import argparse
import collections
import pickle
import re
import zipfile
from typing import Any

import numpy
import torch

from ct2serve.bundle.errors import UserError


class _Inert:
    """Takes the place of a class that a checkpoint names. It keeps data, and does nothing."""

    def __init__(self, *arguments: object) -> None:
        pass


_INERT_NAMES = (
    *(
        f"{module}.{meter}Meter"
        for module in ("fairseq.meters", "fairseq.logging.meters")
        for meter in ("Average", "Time", "Stopwatch", "Sum")
    ),
    "omegaconf.dictconfig.DictConfig",
    "omegaconf.listconfig.ListConfig",
    "omegaconf.base.ContainerMetadata",
    "omegaconf.base.Metadata",
    *(
        f"omegaconf.nodes.{kind}Node"
        for kind in ("Any", "Boolean", "Enum", "Float", "Integer", "String")
    ),
    "typing.Any",
)


def _allowed() -> list[Any]:
    """Classes that ordinary checkpoints hold, and that are only data."""
    allowed: list[Any] = [argparse.Namespace, collections.defaultdict, numpy.dtype, numpy.ndarray]
    allowed += [dict, list, int, float, str, bool, (int, "builtins.long")]
    allowed += [type(numpy.dtype(code)) for code in "?bhilBefd"]
    scalar, array = numpy.float64(0).__reduce__()[0], numpy.zeros(0).__reduce__()[0]
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
        allowed += [(scalar, f"{module}.scalar"), (array, f"{module}._reconstruct")]
    return allowed + [(type(name, (_Inert,), {}), name) for name in _INERT_NAMES]


def load_checkpoint(path: str, unsafe: bool) -> dict[str, Any]:
    try:
        with torch.serialization.safe_globals(_allowed()):
            state = torch.load(
                path, map_location="cpu", weights_only=not unsafe, mmap=zipfile.is_zipfile(path)
            )
    except MemoryError:
        raise
    except Exception as error:  # a damaged file fails in a dozen ways
        named = re.search(r"GLOBAL (\S+)", str(error))
        if isinstance(error, pickle.UnpicklingError) and named:
            raise UserError(
                f"Loading {path} would run code that it names, {named[1]!r}, so it was not "
                "loaded. If you trust whoever made it, pass --unsafe-deserialization."
            ) from error
        raise UserError(
            f"{path} is cut short, or is not a PyTorch checkpoint. Download it again."
        ) from error
    if not isinstance(state, dict):
        raise UserError(f"{path} holds a {type(state).__name__}, not a training checkpoint.")
    return state


def plain(value: Any) -> Any:
    """Training options as dicts, lists and scalars, whichever classes they were saved in."""
    fields = getattr(value, "__dict__", {})
    for wrapped in ("_content", "_val"):  # omegaconf's containers and values
        if wrapped in fields:
            return plain(fields[wrapped])
    if isinstance(value, argparse.Namespace):
        return plain(fields)
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, numpy.generic):
        return value.item()
    return value if isinstance(value, str | int | float) else None
