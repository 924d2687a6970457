"""What a conversion tells its user, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_TICK_ON_TERMINAL = 0.5
_TICK_IN_LOG = 15.0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def chose(what: str, value: object, why: str) -> None:
    """Report a choice, with its evidence or the flag that changes it."""
    say(f"  {what + ':':<19}{value}  ({why})")


@contextmanager
def step(title: str) -> Iterator[None]:
    """Show progress during a long step: a running clock on a terminal, or else a periodic line."""
    terminal = sys.stderr.isatty()
    started = time.monotonic()
    done = threading.Event()

    def show() -> None:
        line = f"{title}... {time.monotonic() - started:.0f} s"
        print(f"\r{line}" if terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    def tick() -> None:
        while not done.wait(_TICK_ON_TERMINAL if terminal else _TICK_IN_LOG):
            show()

    print(f"{title}...", end="" if terminal else "\n", file=sys.stderr, flush=True)
    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()
        if terminal:
            say("")
