"""A block of translated units as one line of a partial file, from which a later run resumes.

The line is a JSON list. A unit is its translation alone, or an object that also has its warnings,
segments and quality, so that the later run can tell of the whole file.
"""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import Any

from ct2serve.core.file_progress import UnitOutcome
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment


def block_as_line(units: Sequence[UnitOutcome]) -> bytes:
    entries = [
        each.translation if each == UnitOutcome(each.translation) else each._asdict()
        for each in units
    ]
    return json.dumps(entries, ensure_ascii=False, default=dataclasses.asdict).encode() + b"\n"


def block_from_line(line: bytes) -> list[UnitOutcome]:
    return [*map(_unit, json.loads(line))]


def _unit(entry: str | dict[str, Any]) -> UnitOutcome:
    if isinstance(entry, str):
        return UnitOutcome(entry)
    segments = tuple(map(_segment, entry["segments"]))
    return UnitOutcome(
        entry["translation"], _notices(entry["warnings"]), segments, entry.get("quality")
    )


def _segment(fields: dict[str, Any]) -> Segment:
    warnings = _notices(fields.pop("warnings"))
    return Segment(**fields, warnings=warnings)


def _notices(entries: Iterable[dict[str, Any]]) -> tuple[Notice, ...]:
    return tuple(Notice(**fields) for fields in entries)
