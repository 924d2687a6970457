"""Failures that are shown as a message, never as a traceback. They know nothing of HTTP."""

import errno
import os


class UserError(Exception):
    """A failure whose message says what was found, what was expected and what to do.

    `code` names the cause for programs. It may become a metric's label, so it is always a constant,
    and never comes from a user's input. The Python API exports this class as `ct2serve.Error`.
    """

    code = "invalid_input"

    @property
    def message(self) -> str:
        return str(self)


class EnvironmentFault(UserError):
    """The network, the disk, memory or a tool failed. That says nothing against the input."""


def is_environment_fault(error: BaseException | None) -> bool:
    """Whether the same input may succeed later, or on another machine.

    An error that the operating system reported counts, even when it was since reworded. A missing
    file does not, as it is the input that lacks it.
    """
    while error:
        from_system = isinstance(error, OSError) and error.errno not in (None, errno.ENOENT)
        from_system |= os.strerror(errno.ENOMEM) in str(error)  # torch only quotes the system
        if from_system or isinstance(error, EnvironmentFault | MemoryError | ImportError):
            return True
        error = error.__cause__ or error.__context__
    return False


class RequestError(UserError):
    """Why a request was not served. This base class is raised for a fault of the server itself.

    `retry_after`, in seconds, is set when the same request may succeed later.
    """

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after

    def __reduce__(self) -> tuple[type, tuple[str, str, float | None]]:
        """Let `copy` and `pickle` rebuild the error, as a pool of processes needs."""
        return type(self), (self.code, self.message, self.retry_after)


class BadRequest(RequestError):
    """The request is wrong, and would fail again."""


class TooLarge(RequestError):
    """The request is past a limit, and may succeed in smaller parts."""


class Unavailable(RequestError):
    """The request is valid, but cannot be served now."""


def quoted(typed: str) -> str:
    """Something that a user typed, shortened and escaped for an error's message."""
    return repr(typed if len(typed) <= 40 else typed[:40] + "…")


def install_hint(extra: str) -> str:
    """How to install an extra. The command names a folder, as ct2serve is installed from source."""
    return f"run `pip install '.[{extra}]'` in the ct2serve source folder"
