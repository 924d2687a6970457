"""Runs one worker: its request comes on standard input, and its reply goes to a file."""

import importlib
import json
import sys
import traceback
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError


def _answer(name: str) -> dict[str, Any]:
    try:
        worker = importlib.import_module(f"{__package__}.{name}")
        return {"result": worker.main(**json.load(sys.stdin))}
    except Exception as error:
        traceback.print_exc()
        if isinstance(error, UserError):
            return {"error": str(error)}
        return {
            "error": f"The converter failed: {type(error).__name__}: {error!s:.600}\n"
            "Set CT2SERVE_DEBUG=1 to see where."
        }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_answer(sys.argv[1])), encoding="utf-8")
