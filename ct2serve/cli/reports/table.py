"""Labelled lines on standard output."""

from collections.abc import Sequence


def print_rows(rows: Sequence[tuple[str, str]]) -> None:
    width = max(len(label) for label, _ in rows) + 2
    for label, text in rows:
        print(printable(f"{label:<{width}}{text}"), flush=True)


def printable(line: str) -> str:
    """Escape control characters, so that text from someone else's model cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
