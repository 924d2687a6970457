"""Ranges of a string: finding them, and writing something else in their place."""

import bisect
import re
from collections.abc import Iterable, Sequence

import regex

Range = tuple[int, int]
Edit = tuple[int, int, str]  # a range, and what to write in its place


def edited(text: Sequence[str], edits: Iterable[Edit]) -> str:
    """A string or a passage's cells after edits, which must come in order and not overlap."""
    pieces: list[Sequence[str]] = []
    done = 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = end
    pieces.append(text[done:])
    return "".join(each if isinstance(each, str) else "".join(each) for each in pieces)


def index_of(ranges: Sequence[Range], start: int, end: int) -> int | None:
    """Which of these sorted ranges holds all of the range from `start` to `end`, if one does."""
    index = bisect.bisect_right(ranges, start, key=lambda each: each[0]) - 1
    return index if index >= 0 and end <= ranges[index][1] else None


def overlaps(ranges: Sequence[Range], start: int, end: int) -> bool:
    """Whether any of these sorted ranges has a part of the range from `start` to `end`."""
    index = bisect.bisect_right(ranges, start, key=lambda each: each[1])
    return index < len(ranges) and ranges[index][0] < end


def skip(pattern: re.Pattern[str] | regex.Pattern[str], text: str, start: int, end: int) -> int:
    """The offset after what the pattern matches at `start`, which may be nothing."""
    found = pattern.match(text, start, end)
    return found.end() if found else start
