"""The segments and warnings of a run, gathered for a report that lists the worst first."""

import enum
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

from ct2serve.bundle.errors import UserError
from ct2serve.core.file_progress import FileSegment, FileWarning
from ct2serve.text.sentence.checks import MEANING
from ct2serve.text.unit import Segment

STANDARD_INPUT = "-"  # its name as a file

_TABLES = """
    CREATE TABLE segments (verdict, quality, score, entry);
    CREATE TABLE warnings (entry);
"""
_WORST_FIRST = """
    SELECT entry FROM segments WHERE verdict = ?
    ORDER BY quality IS NULL, quality, score IS NULL, score, rowid
"""

Entry = dict[str, Any]  # a segment or a warning, as the JSON report has it


class Verdict(enum.IntEnum):
    """The groups of a report's segments, in their order."""

    MEANING_CHANGED = enum.auto()
    OTHER_WARNING = enum.auto()
    JUDGED = enum.auto()
    NOT_JUDGED = enum.auto()

    @classmethod
    def of(cls, segment: Segment) -> "Verdict":
        if any(notice.code == MEANING for notice in segment.warnings):
            return cls.MEANING_CHANGED
        if segment.warnings:
            return cls.OTHER_WARNING
        return cls.NOT_JUDGED if segment.quality is None else cls.JUDGED


class Report:
    """The entries wait in a temporary database on disk, so memory does not grow with them."""

    def __init__(self, has_checker: bool, has_several_targets: bool = False) -> None:
        self.has_checker, self.has_several_targets = has_checker, has_several_targets
        self.files: dict[str, str | None] = {}  # each with why it was not translated, if it was not
        self.counts: Counter[Verdict] = Counter()
        self.warning_count = 0  # of those that belong to no segment
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)

    def add(self, file: str, found: FileSegment | FileWarning, target: str | None = None) -> None:
        if isinstance(found, FileWarning):
            language = {"target_lang": target} if self.has_several_targets else {}
            entry = {"file": file, **found._asdict(), **language}
            self._run("INSERT INTO warnings VALUES (?)", json.dumps(entry))
            self.warning_count += 1
            return
        segment, verdict = found.segment, Verdict.of(found.segment)
        row = verdict, segment.quality, segment.score, json.dumps(_segment_entry(file, found))
        self._run("INSERT INTO segments VALUES (?, ?, ?, ?)", *row)
        self.counts[verdict] += 1

    def add_failure(self, file: str, reason: str, target: str | None) -> None:
        if self.has_several_targets:
            reason = " ".join(filter(None, [self.files.get(file), f"Into {target}: {reason}"]))
        self.files[file] = reason

    def segments(self, verdict: Verdict) -> Iterator[Entry]:
        """By rising quality, then by rising score, and then in the order of the files."""
        return (json.loads(entry) for (entry,) in self._run(_WORST_FIRST, verdict))

    def warnings(self) -> Iterator[Entry]:
        rows = self._run("SELECT entry FROM warnings ORDER BY rowid")
        return (json.loads(entry) for (entry,) in rows)

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise UserError(
                f"The report's temporary file could not be written: {error}. "
                "Set TMPDIR to a folder with more room."
            ) from None


def _segment_entry(file: str, found: FileSegment) -> Entry:
    segment = found.segment
    return {
        "file": file,
        "location": found.location,
        "source": segment.source,
        "text": segment.text,
        "warnings": [{"code": each.code, "message": each.message} for each in segment.warnings],
        "score": segment.score,
        "quality": segment.quality,
        "origin": segment.origin,
        "source_lang": found.source_lang,
        "target_lang": found.target_lang,
    }


def write_json(report: Report, output: TextIO) -> None:
    """One object, with each entry of its lists on a line of its own."""
    lists = {
        "files": ({"file": file, "error": error} for file, error in report.files.items()),
        "warnings": report.warnings(),
        "segments": (entry for verdict in Verdict for entry in report.segments(verdict)),
    }
    output.write(f'{{\n"checker": {json.dumps(report.has_checker)}')
    for name, entries in lists.items():
        output.write(f',\n"{name}": [')
        for number, entry in enumerate(entries):
            output.write((",\n" if number else "\n") + json.dumps(entry, ensure_ascii=False))
        output.write("\n]")
    output.write("\n}\n")
