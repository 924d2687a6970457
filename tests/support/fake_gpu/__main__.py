"""Runs a ct2serve command on the fake GPU. The FAKE_GPU_ variables of `FakeGpu` apply."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.fake_gpu import build

with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "ct2serve.cli", *sys.argv[1:]]
    sys.exit(subprocess.run(command, env=os.environ | build(Path(folder))).returncode)
