"""How a workflow tells its caller what it is doing."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

T = TypeVar("T")


class Listener:
    """Ignores everything. Override what you want to show."""

    def note(self, message: str) -> None:
        """Something that is about to be done, has been done, or is worth a warning."""

    def error(self, message: str) -> None:
        """A part of the work has failed, and the rest goes on."""

    def heading(self, title: str) -> None:
        """Introduces findings that a converter's check is about to write to standard output."""

    def waiting_for(self, title: str) -> AbstractContextManager[None]:
        """Entered around long work that cannot say how far it has got."""
        return nullcontext()

    def counting(self, items: Iterable[T], title: str, total: int) -> Iterable[T]:
        """Wraps the results of long work, which arrive one by one. It must pass all of them on."""
        return items
