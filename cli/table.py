"""Labelled lines on standard output."""

from collections.abc import Sequence


def print_rows(rows: Sequence[tuple[str, str]]) -> None:
    width = max(len(label) for label, _ in rows) + 2
    for label, text in rows:
        # A stamp comes from someone else, and must not write to the terminal's controls.
        line = f"{label:<{width}}{text}"
        print("".join(c if c.isprintable() else repr(c)[1:-1] for c in line))
