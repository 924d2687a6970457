"""Starting a server to measure, in a separate process, on the loopback address."""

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
from ct2serve.core.engine.isolated import ending

_START_SECONDS, _STOP_SECONDS = 900, 60


@dataclass(frozen=True)
class RunningServer:
    """A server that is ready for requests."""

    url: str
    pid: int


@dataclass(frozen=True)
class LaunchedServer(RunningServer):
    """A ct2serve that `launch` started."""

    process: subprocess.Popen[bytes]
    log: Path

    def stop(self) -> None:
        """Send SIGTERM. Raises if the server had crashed, or does not exit cleanly."""
        if status := _stop(self.process):
            last_words = self.log.read_text().strip().splitlines()[-2:]
            raise UserError(" ".join([f"The server {ending(status)}.", *last_words]))


@contextmanager
def launch(
    folder: Path, server: Mapping[str, Any] = {}, **settings: Any
) -> Iterator[LaunchedServer]:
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
            deadline = time.monotonic() + _START_SECONDS
            while not (found := re.search(r"Listening on (\S+).*Ready\.", log.read_text(), re.S)):
                status = process.poll()
                if status is not None or time.monotonic() > deadline:
                    what = ending(status) if status and status < 0 else "did not start"
                    raise UserError(f"The server {what}:\n{log.read_text().strip()}")
                time.sleep(0.01)
            yield LaunchedServer(found[1], process.pid, process, log)
        finally:
            _stop(process)


def _stop(process: subprocess.Popen[bytes]) -> int:
    process.terminate()
    try:
        return process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
