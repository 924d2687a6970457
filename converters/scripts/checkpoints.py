"""Loading a PyTorch checkpoint without running any of its code."""

import argparse
import pickle
import re
import zipfile
from typing import Any

import numpy
from torch.serialization import load, safe_globals

from ct2serve.bundle.errors import UserError

# The names that `_Inert` may replace: the frameworks' meters, configs and vocabularies, and the
# names under which their type annotations are pickled.
_REPLACEABLE = re.compile(
    r"(fairseq|omegaconf|onmt|torchtext|torch\.optim|typing|pathlib)\..+"
    r"|functools\.partial|_operator\.getitem|builtins\.(type|getattr|object)"
)
_MOST_REPLACED = 200


class _Inert:
    """Takes the place of a class or function that a checkpoint names. It only keeps data."""

    def __init__(self, *arguments: object) -> None:
        if len(arguments) == 1 and isinstance(arguments[0], str):  # as an enum's member is saved
            self._val = arguments[0]

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


def _plain_dict(*_: object) -> dict[Any, Any]:
    return {}


def _allowed() -> list[Any]:
    """Classes that ordinary checkpoints hold, and that are only data."""
    allowed: list[Any] = [argparse.Namespace, numpy.dtype, numpy.ndarray]
    allowed += [dict, list, tuple, int, float, str, bool, (int, "builtins.long")]
    allowed += [type(numpy.dtype(code)) for code in "?bhilBHILefd"]
    scalar, array = numpy.float64(0).__reduce__()[0], numpy.zeros(0).__reduce__()[0]
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):
        allowed += [(scalar, f"{module}.scalar"), (array, f"{module}._reconstruct")]
    return [*allowed, (_plain_dict, "collections.defaultdict")]


def _load(path: str, unsafe: bool) -> Any:
    """Load the checkpoint, and try again with a stand-in for each harmless class that is refused.

    torch's restricted unpickler reports one refused class at a time. It does so before it reads any
    weights, so the retries are cheap.
    """
    allowed = _allowed()
    while True:
        try:
            with safe_globals(allowed):
                mmap = zipfile.is_zipfile(path)
                return load(path, map_location="cpu", weights_only=not unsafe, mmap=mmap)
        except pickle.UnpicklingError as error:
            if not (named := re.search(r"GLOBAL (\S+)", str(error))):
                raise
            if not _REPLACEABLE.fullmatch(named[1]) or len(allowed) > _MOST_REPLACED:
                raise UserError(
                    f"Loading {path} would run code that it names, {named[1]!r}, so it was not "
                    "loaded. If you trust whoever made it, pass --unsafe-deserialization."
                ) from error
            allowed.append((type("Inert", (_Inert,), {}), named[1]))


def load_checkpoint(path: str, unsafe: bool) -> dict[str, Any]:
    try:
        state = _load(path, unsafe)
    except (MemoryError, UserError):
        raise
    except ImportError as error:
        raise UserError(f"{path} needs the module {error.name}. Put it on PYTHONPATH.") from error
    except Exception as error:  # a damaged file fails in a dozen ways
        raise UserError(
            f"{path} is cut short, or is not a PyTorch checkpoint. Download it again."
        ) from error
    if not isinstance(state, dict):
        raise UserError(f"{path} holds a {type(state).__name__}, not a training checkpoint.")
    return state


def opennmt_vocabularies(saved: Any) -> list[list[str]]:
    """The source and target tokens, from any release of OpenNMT-py."""
    sides = [dict(saved)[side] for side in ("src", "tgt")]
    sides = [side.fields[0][1].vocab if hasattr(side, "fields") else side for side in sides]
    return [list(getattr(side, "itos", side)) for side in sides]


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
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if isinstance(value, numpy.generic):
        return value.item()
    return value if isinstance(value, str | int | float) else None
