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
