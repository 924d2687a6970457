"""The results of two models, one after the other, as one result for the first model's source."""

import bisect
import dataclasses
from collections.abc import Sequence

from ct2serve.text.unit import Result, Segment, Unit

_ORIGINS = ("kept", "memory", "model")  # a segment has the last of those that had a part in it


def chained(unit: Unit, first: Result, second: Result) -> Result:
    """The second result, with segments whose sources and ranges are those of the original.

    The two models may cut the text between them differently. A sentence that the second one
    split is one segment, and so are two sentences that it read as one.
    """
    if not first.segments:
        return second
    between = first.text
    starts = _find(between, first.segments, [each.text for each in first.segments])
    found = _find(between, second.segments, [each.source for each in second.segments])
    following: list[list[tuple[int, Segment]]] = [[] for _ in first.segments]
    for at, segment in zip(found, second.segments, strict=True):
        following[max(bisect.bisect_right(starts, at) - 1, 0)].append((at, segment))
    segments: list[Segment] = []
    reached = 0  # how far the second model's segments so far go
    for start, segment, later in zip(starts, first.segments, following, strict=True):
        if later:
            segments.append(_continued(segment, [each for _, each in later]))
            reached = max(at + len(each.source) for at, each in later)
        elif segments and start < reached and segment.start >= segments[-1].end:
            segments[-1] = _extended(segments[-1], segment, unit)
        else:
            segments.append(dataclasses.replace(segment, quality=None))
    return second._replace(segments=tuple(segments))


class Chain:
    """As `chained`, for a second result that comes in pieces."""

    def __init__(self, unit: Unit, first: Result) -> None:
        self._unit, self._between, self._segments = unit, first.text, first.segments
        self._starts = _find(first.text, first.segments, [each.text for each in first.segments])
        self._start = self._taken = 0  # how far the text between and its segments have been used
        self._held: list[Result] = []

    def add(self, second: Result, end: int, is_last: bool) -> Result | None:
        """`second` translates the text between the two models up to `end`.

        If that is inside one of the first model's segments, it is held for the next piece.
        """
        self._held.append(second)
        taken = len(self._starts) if is_last else bisect.bisect_left(self._starts, end)
        segments = self._segments[self._taken : taken]
        reach = self._starts[taken - 1] + len(segments[-1].text.rstrip()) if segments else 0
        if reach > end and not is_last:
            return None
        first = Result(self._between[self._start : end], segments)
        second, self._held = joined(self._held), []
        self._start, self._taken = end, taken
        return chained(self._unit, first, second)


def joined(parts: list[Result]) -> Result:
    """The results of a text's windows, as one."""
    if len(parts) == 1:
        return parts[0]
    segments = tuple(segment for part in parts for segment in part.segments)
    return Result("".join(part.text for part in parts), segments)


def _find(text: str, segments: Sequence[Segment], wanted: list[str]) -> list[int]:
    """Where each of `wanted`, one for each segment, stands in the text."""
    offsets, at = [], 0
    for index, segment in enumerate(segments):
        line = wanted[index].partition("\n")[0]  # a later line may have got a quote mark
        offsets.append(at := max(text.find(line, at), at))
        # The segment of an attribute lies inside that of its sentence.
        if index + 1 < len(segments) and segments[index + 1].start >= segment.end:
            at += len(line)
    return offsets


def _continued(first: Segment, later: list[Segment]) -> Segment:
    """Its score is the lowest that either model gave."""
    parts = [first, *later]
    return dataclasses.replace(
        first,
        text=" ".join(each.text for each in later),
        warnings=tuple(dict.fromkeys(notice for each in parts for notice in each.warnings)),
        score=min((each.score for each in parts if each.score is not None), default=None),
        quality=None,  # each model's was for its own step alone
        origin=max((each.origin for each in parts), key=_ORIGINS.index),
    )


def _extended(segment: Segment, other: Segment, unit: Unit) -> Segment:
    gap = unit.content[segment.end : other.start] if isinstance(unit.content, str) else " "
    source, warnings = segment.source + gap + other.source, segment.warnings + other.warnings
    return dataclasses.replace(segment, end=other.end, source=source, warnings=warnings)
