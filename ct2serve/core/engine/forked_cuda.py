"""CUDA does not survive a fork. Once a process has used it, that process's children cannot."""

import ctypes
import os

from ct2serve.bundle.errors import UserError

_NOT_INITIALIZED = 3  # what the driver answers in such a child

_used = False  # by our models, in this process or in one that it was forked from
_forked = _forked_after_use = False


def claim() -> None:
    """Call this before CUDA is used. It raises where CUDA would fail or hang."""
    global _used
    if _forked_after_use or (_forked and _driver_refuses()):
        raise UserError(
            "CUDA was used before this process was forked, and it does not survive a fork. Start "
            "processes with the method 'spawn': call `multiprocessing.set_start_method('spawn')`, "
            "or for `datasets` that of `multiprocess`. Or use device='cpu'."
        )
    _used = True


def _driver_refuses() -> bool:
    """This shows the parent's use of CUDA through another library, such as torch."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == _NOT_INITIALIZED)
    except OSError:
        return False


def _note_fork() -> None:
    global _forked, _forked_after_use
    _forked, _forked_after_use = True, _used


os.register_at_fork(after_in_child=_note_fork)
