"""A workflow's progress, on the terminal."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

from ct2serve.converters.progress import say, step
from ct2serve.workflows.listener import Listener

T = TypeVar("T")


class TerminalListener(Listener):
    """All but headings go to standard error, so that standard output holds only results."""

    def note(self, message: str) -> None:
        say(message)

    def error(self, message: str) -> None:
        say(f"ct2serve: {message}")

    def heading(self, title: str) -> None:
        print(title)

    def waiting_for(self, title: str) -> AbstractContextManager[None]:
        return step(title)

    def counting(self, items: Iterable[T], title: str, total: int) -> Iterable[T]:
        from tqdm import tqdm  # here, since most commands start faster without it

        return tqdm(items, title, total, leave=False, disable=None)
