"""Calls a function in a new process, so that a crash of the engine does not end the caller."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar, cast

from ct2serve.bundle.errors import UserError
from ct2serve.core.engine.faults import explain

T = TypeVar("T")


class CallFailed(UserError):
    """The function raised an error, or its process crashed or hung. The message says which."""


def call(function: Callable[..., T], *arguments: object, timeout: float) -> T:
    """Call a module-level `function` in a new process. A crash at its exit is a failure too."""
    command = [sys.executable, "-P", "-m", __name__]
    request = pickle.dumps((function, arguments))
    try:
        process = subprocess.run(command, input=request, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise CallFailed(f"CTranslate2 gave no answer in {timeout:g} s.") from None
    if process.returncode or not process.stdout:
        last_words = process.stderr.decode(errors="replace").strip().splitlines()[-2:]
        raise CallFailed(" ".join([f"CTranslate2 {ending(process.returncode)}.", *last_words]))
    result, error = pickle.loads(process.stdout)
    if error:
        raise CallFailed(error)
    return cast(T, result)


def ending(status: int) -> str:
    """How a process ended, in words."""
    if status < 0:
        return f"crashed with signal {-status} ({signal.strsignal(-status)})"
    return f"crashed with status {status}"


def _answer() -> None:
    output = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keep what a library prints out of the reply
    function, arguments = pickle.load(sys.stdin.buffer)
    reply: tuple[object, str | None]
    try:
        reply = function(*arguments), None
    except Exception as error:
        reply = None, str(error) if isinstance(error, UserError) else explain(error)
    with os.fdopen(output, "wb") as file:
        pickle.dump(reply, file)


if __name__ == "__main__":
    _answer()
