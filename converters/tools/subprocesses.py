"""Running a script: torch, fairseq and other releases of CTranslate2 stay in a subprocess."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import EnvironmentFault, UserError


def run_script(name: str, scratch: Path, packages: Sequence[Path], **request: Any) -> Any:
    """Call `main(**request)` in the module `scripts.<name>`, with `packages` first on its path."""
    inherited = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([*map(str, packages), *map(os.path.abspath, inherited)]),
        "CUDA_VISIBLE_DEVICES": "",  # converting must work whatever the driver is
        "HF_HUB_OFFLINE": "1",  # every file is here already
    }
    # -P keeps the current folder, which may hold a stranger's files, off the import path.
    result = subprocess.run(
        [sys.executable, "-P", "-m", "ct2serve.converters.scripts", name],
        input=json.dumps(request, default=str),
        env=environment,
        cwd=scratch,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if result.returncode == -signal.SIGKILL:
        raise EnvironmentFault("The converter was killed, most likely because memory ran out.")
    if result.returncode:
        last_words = "\n".join(result.stderr.strip().splitlines()[-1:])
        raise EnvironmentFault(
            f"The converter stopped with status {result.returncode}. {last_words}"
        )
    reply = json.loads(result.stdout)
    if "error" in reply:
        if os.environ.get("CT2SERVE_DEBUG"):
            print(result.stderr, file=sys.stderr)
        raise (UserError if reply.get("blames_input") else EnvironmentFault)(reply["error"])
    return reply["result"]
