"""Starting a child process of the server, and what each does first."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Sequence

_PR_SET_PDEATHSIG = 1


def spawn(
    module: str, descriptors: Sequence[int], stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Start a new interpreter, with the descriptors as its arguments.

    A fork could not use this process's threads or CUDA state. Call this on the event loop, since
    the child ends with the thread that started it.
    """
    command = [sys.executable, "-P", "-m", module, *map(str, descriptors)]
    return subprocess.Popen(command, stdin=stdin, pass_fds=descriptors)


def follow_parent() -> list[int]:
    """Leave it to the parent when this process ends. Returns the descriptors that it passed."""
    # A terminal sends these to all of the server's processes, and the main one acts on them.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # A child ends when its channel closes. One that is too busy to notice is killed by the kernel.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return [int(descriptor) for descriptor in sys.argv[1:]]
