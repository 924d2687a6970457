"""The error for a full disk, which the store raises and a protocol may tell from a quota."""

from ct2serve.bundle.errors import Unavailable


class DiskFull(Unavailable):
    """The disk of `state_dir` has no room. Reaching `max_state_bytes` has the same code."""
