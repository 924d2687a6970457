"""Imports CTranslate2 and asks what each device can compute in.

It runs in a process of its own, because a build for another CPU or C library can crash its caller.
"""

from collections.abc import Sequence
from typing import Any

from ct2serve.core.engine import isolated, runtime
from ct2serve.core.engine.faults import explain

_TIMEOUT = 120


def check_runtime(gpus: Sequence[int]) -> dict[str, Any]:
    """`{"error": why}`, or `{"devices": {name: {"compute_types": [...]} or {"error": why}}}`."""
    try:
        return {"devices": isolated.call(_check, gpus, timeout=_TIMEOUT)}
    except isolated.CallFailed as error:
        return {"error": str(error)}


def _check(gpus: Sequence[int]) -> dict[str, dict[str, Any]]:
    devices: dict[str, dict[str, Any]] = {}
    for name, indices in {"cpu": (), **{f"cuda:{index}": (index,) for index in gpus}}.items():
        try:
            devices[name] = {"compute_types": sorted(runtime.compute_types(indices))}
        except (RuntimeError, ValueError) as error:
            devices[name] = {"error": explain(error)}
    return devices
