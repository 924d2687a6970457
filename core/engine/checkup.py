"""Imports CTranslate2 and prints, as JSON, what it can compute in.

It runs in a process of its own, because a build for another CPU or C library can crash its caller.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.core.engine import runtime
from ct2serve.core.engine.faults import explain

_TIMEOUT = 120


def check_runtime(gpus: Sequence[int]) -> dict[str, Any]:
    """`{"error": why}`, or `{"devices": {name: {"compute_types": [...]} or {"error": why}}}`."""
    command = [sys.executable, "-P", "-m", __name__, *map(str, gpus)]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        return {"error": f"CTranslate2 gave no answer in {_TIMEOUT} s."}
    if result.returncode:
        last = "".join(result.stderr.strip().splitlines()[-1:])
        return {"error": f"CTranslate2 crashed with status {result.returncode}. {last}".strip()}
    return dict(json.loads(result.stdout.splitlines()[-1]))


def _check(gpus: Sequence[int]) -> dict[str, Any]:
    try:
        runtime.library()
    except UserError as error:
        return {"error": str(error)}
    devices: dict[str, dict[str, Any]] = {}
    for name, indices in {"cpu": (), **{f"cuda:{index}": (index,) for index in gpus}}.items():
        try:
            devices[name] = {"compute_types": sorted(runtime.compute_types(indices))}
        except (RuntimeError, ValueError) as error:
            devices[name] = {"error": explain(error)}
    return {"devices": devices}


if __name__ == "__main__":
    print(json.dumps(_check([int(index) for index in sys.argv[1:]])))
