"""Runs one script: its request comes on standard input, and its reply goes to standard output."""

import errno
import importlib
import json
import os
import sys
import traceback
from typing import Any

from ct2serve.bundle.errors import UserError, is_environment_fault


def _answer(name: str) -> dict[str, Any]:
    try:
        script = importlib.import_module(f"{__package__}.{name}")
        return {"result": script.main(**json.load(sys.stdin))}
    except Exception as error:
        traceback.print_exc()
        if isinstance(error, UserError):
            return {"error": str(error), "blames_input": not is_environment_fault(error)}
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return {"error": f"The bundle could not be written: {error.strerror}. Free some space."}
        if isinstance(error, MemoryError):
            return {"error": "The converter ran out of memory."}
        return {
            "error": f"The converter failed: {type(error).__name__}: {error!s:.600}\n"
            "Set CT2SERVE_DEBUG=1 to see where."
        }


if __name__ == "__main__":
    # The reply gets standard output to itself, and whatever the script prints goes to standard
    # error. The reply is not written to a file, because that would fail on a full disk.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as reply:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        json.dump(_answer(sys.argv[1]), reply)
    sys.stdout.flush()
    os._exit(0)  # unloading torch takes most of a second
