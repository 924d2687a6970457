"""A block of translated units as one line of a partial file, from which a later run resumes.

The line is a JSON list. A unit is its translation alone, or an object that also has its warnings
and segments. A file's notes and a report need those, or they would lack the earlier run's part.
"""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import Any

from ct2serve.core.file_progress import UnitRecord
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment


def block_as_line(units: Sequence[UnitRecord], in_full: bool) -> bytes:
    entries = [unit._asdict() if in_full else unit.translation for unit in units]
    return json.dumps(entries, ensure_ascii=False, default=dataclasses.asdict).encode() + b"\n"


def block_from_line(line: bytes) -> list[UnitRecord]:
    return [*map(_unit, json.loads(line))]


def _unit(entry: str | dict[str, Any]) -> UnitRecord:
    if isinstance(entry, str):
        return UnitRecord(entry)
    segments = tuple(map(_segment, entry["segments"]))
    return UnitRecord(entry["translation"], _notices(entry["warnings"]), segments)


def _segment(fields: dict[str, Any]) -> Segment:
    warnings = _notices(fields.pop("warnings"))
    return Segment(**fields, warnings=warnings)


def _notices(entries: Iterable[dict[str, Any]]) -> tuple[Notice, ...]:
    return tuple(Notice(**fields) for fields in entries)
