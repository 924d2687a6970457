"""Runs one worker. The arguments are the descriptors of its channel and of the listening socket."""

import ctypes
import signal
import socket
import sys

_PR_SET_PDEATHSIG = 1

# A terminal sends these to all of the server's processes, and the main one acts on them.
for number in (signal.SIGINT, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
# A worker ends when its channel closes. One that is too busy to notice is killed by the kernel when
# the main process ends.
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

from ct2serve.server.workers.worker import run  # noqa: E402 (the import takes a second)

run(*(socket.socket(fileno=int(descriptor)) for descriptor in sys.argv[1:]))
