"""Warnings, and the one cap on how many of them a reply lists."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

MOST_OF_A_KIND = 50  # warnings with one code, for one text or one uploaded file


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning. `code` becomes a metric's label, so it never comes from a request."""

    code: str
    message: str
    line: int | None = None  # where it applies, counted from 1, in a text of several lines
    count: int | None = None  # if it sums up the warnings past the cap, how many those are


class Cap:
    """Lets the first warnings with each code through, and counts the others."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def admits(self, code: str) -> bool:
        self._counts[code] += 1
        return self._counts[code] <= MOST_OF_A_KIND

    def summaries(self, subject: str) -> Iterator[Notice]:
        """A notice for each code that was past the cap. `subject` is "text" or "file"."""
        for code, count in self._counts.items():
            if (more := count - MOST_OF_A_KIND) > 0:
                message = f"The {subject} has {more:,} more warnings of this kind."
                yield Notice(code, message, count=more)


def capped(notices: tuple[Notice, ...]) -> tuple[Notice, ...]:
    """A text's warnings in their order, as a reply lists them."""
    if len(notices) <= MOST_OF_A_KIND:
        return notices
    cap = Cap()
    listed = [notice for notice in notices if cap.admits(notice.code)]
    return (*listed, *cap.summaries("text"))
