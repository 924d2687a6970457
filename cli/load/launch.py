"""A server of our own to measure, in a process of its own, on the loopback address."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError


@dataclass(frozen=True)
class Launched:
    url: str
    pid: int


@contextmanager
def launch(folder: Path, server: Mapping[str, Any] = {}, **settings: Any) -> Iterator[Launched]:
    """Serves one model, with the cache off unless `server` says otherwise."""
    config = {
        "server": {"cache_size": 0, **server},
        "models": {"model": {"path": str(folder.absolute()), **settings}},
    }
    with tempfile.TemporaryDirectory() as scratch:
        file, log = Path(scratch, "models.yaml"), Path(scratch, "log")
        file.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        command = [sys.executable, "-P", "-m", "ct2serve.cli", "serve", "--port", "0"]
        with log.open("w") as errors:
            process = subprocess.Popen([*command, "--config", file], stderr=errors)
        try:
            while not (found := re.search(r"Listening on (\S+).*Ready\.", log.read_text(), re.S)):
                if process.poll() is not None:
                    raise UserError(f"The server did not start:\n{log.read_text().strip()}")
                time.sleep(0.01)
            yield Launched(found[1], process.pid)
        finally:
            process.terminate()
            process.wait()
