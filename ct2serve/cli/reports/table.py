"""Labelled lines on standard output."""

from collections.abc import Sequence

from ct2serve.cli.terminal import printable


def print_rows(rows: Sequence[tuple[str, str]]) -> None:
    width = max(len(label) for label, _ in rows) + 2
    for label, text in rows:
        print(printable(f"{label:<{width}}{text}"), flush=True)
