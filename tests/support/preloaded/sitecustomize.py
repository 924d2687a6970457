"""Hands a script that needs torch over to the fork server, and ends with the script's status."""

import hashlib
import json
import os
import socket
import sys
from pathlib import Path

# These scripts keep torch from being imported.
WITHOUT_TORCH = ("encoder_tokenizer", "encoder_trial", "marian_", "transformers_tokenizer", "trial")


def is_first_run(script):
    name = hashlib.sha256(f"{script} {os.environ['PYTHONPATH']}".encode()).hexdigest()
    try:
        Path(os.environ["PRELOADED_FIRST_RUNS"], name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def hand_over(module, *arguments):
    request = {"module": module, "arguments": arguments, "path": sys.path}
    request |= {"folder": str(Path.cwd()), "environment": dict(os.environ)}
    status = 1
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(os.environ["PRELOADED_SOCKET"])
            socket.send_fds(connection, [b"."], [0, 1, 2])
            connection.sendall(json.dumps(request).encode() + b"\n")
            status = int(connection.recv(16))
    except (OSError, ValueError) as error:
        print(f"The fork server of the tests failed: {error!r}", file=sys.stderr)
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


match sys.orig_argv[1:]:
    case _ if sys.executable != os.environ.get("PRELOADED_PYTHON"):
        pass  # a ct2serve that is installed elsewhere must find its own libraries
    case ["-P", "-m", "ct2serve.converters.scripts" as module, script]:
        if not script.startswith(WITHOUT_TORCH) and not is_first_run(script):
            hand_over(module, script)
    case ["-P", "-m", module, *arguments] if module.startswith("support.tiny_"):
        hand_over(module, *arguments)
