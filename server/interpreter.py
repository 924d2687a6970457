"""Settings of Python itself that suit each process of a server."""

import gc
import sys


def tune() -> None:
    # While a thread prepares a long text, the event loop waits this long at each read and write.
    sys.setswitchinterval(0.0005)
    # At the usual 700, the collector keeps walking the objects of requests that are under way.
    gc.set_threshold(20_000)
