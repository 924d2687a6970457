"""Warnings."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning. `code` becomes a metric's label, so it is always a literal of ours."""

    code: str
    message: str
    # Where it applies in the text that was sent, counted from 1. Notices that differ only in
    # their line are equal, so a warning that a text earns many times is given once.
    line: int | None = field(default=None, compare=False)
