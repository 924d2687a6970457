"""Importing torch and transformers takes far longer than converting a tiny model does.

So one process imports them, and the converter's scripts and the training of the tiny models run in
forks of it. ct2serve starts its scripts as it always does, and `sitecustomize.py` hands them over.
A fork would hide a fault in a script's own imports, so the first run of each script with each
toolchain is not handed over.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
# These are read when the libraries are imported. Only a process with one thread can fork safely.
_SETTINGS = {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


@contextlib.contextmanager
def running(first_runs):
    """Yields the variables that make scripts use it. First runs are noted in the given folder."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        command = [sys.executable, "-P", HERE / "fork_server.py", str(listener.fileno())]
        options = {"env": os.environ | _SETTINGS, "pass_fds": [listener.fileno()]}
        # It ends when its input is closed, even if the tests are killed.
        with subprocess.Popen(command, stdin=subprocess.PIPE, **options):
            listener.close()  # so that a script fails, and does not wait, if the server has ended
            path = filter(None, [str(HERE), os.environ.get("PYTHONPATH")])
            yield {
                "PYTHONPATH": os.pathsep.join(path),
                "PRELOADED_PYTHON": sys.executable,
                "PRELOADED_SOCKET": address,
                "PRELOADED_FIRST_RUNS": str(first_runs),
            }
