"""Reads a translation memory in a process of its own.

Parsing a million entries holds the GIL for many seconds, so on a thread it would slow every request
of a server. A process also gives back all the RAM that the parsing took.
"""

import asyncio
import contextlib
import pickle
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.text.memory import Memory


async def read(files: Sequence[Path]) -> Memory:
    """If this is cancelled, the process is ended."""
    process = _start(files)
    try:
        reply = await asyncio.to_thread(_reply_of, process)
    finally:
        process.kill()
    if reply is None:
        raise UserError(
            f"The process that read the memory {', '.join(map(str, files))} ended with status "
            f"{process.returncode}. If it was killed for want of RAM, give this machine more."
        )
    if isinstance(reply, str):
        raise UserError(reply)
    return reply


def _start(files: Sequence[Path]) -> subprocess.Popen[bytes]:
    """uvloop's own subprocesses fork, and a fork waits for the engine's batches. The new session
    keeps a terminal's signals, which are meant for the server, away from the process."""
    command = [sys.executable, "-P", "-m", __name__, *map(str, files)]
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True
    )


def _reply_of(process: subprocess.Popen[bytes]) -> Memory | str | None:
    """Unpickling straight from the pipe lets go of the GIL at every read."""
    assert process.stdout
    reply: Memory | str | None = None
    with process, contextlib.suppress(EOFError, pickle.UnpicklingError):
        reply = pickle.load(process.stdout)
    return reply


def _answer() -> None:
    from ct2serve.formats.memories import read_memory

    reply: Memory | str
    try:
        reply = read_memory([*map(Path, sys.argv[1:])])
    except (UserError, OSError) as error:
        reply = str(error)
    with (
        contextlib.suppress(BrokenPipeError),
        open(sys.stdout.fileno(), "wb", closefd=False) as out,
    ):
        pickle.dump(reply, out, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _answer()
