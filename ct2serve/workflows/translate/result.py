"""A run's result, as `translate --json` prints it and the Python API returns it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ct2serve.bundle.errors import UserError
from ct2serve.core.file_progress import FileWarning
from ct2serve.workflows.translate.item import ItemOutcome
from ct2serve.workflows.translate.report import STANDARD_INPUT
from ct2serve.workflows.translate.summary import Summary
from ct2serve.workflows.update.updater import Change

Status = Literal["written", "copied", "unchanged", "outdated", "orphaned", "failed"]


@dataclass(frozen=True)
class FileResult:
    """What became of one file in one language."""

    source: Path | None  # None if it is gone
    output: Path
    language: str | None  # as it was named; None if that was left to the model
    status: Status
    error: UserError | None = None
    changes: tuple[Change, ...] = ()  # of an update or a check; each has a kind and a location
    warnings: tuple[FileWarning, ...] = ()  # each has a code, a message and a location


@dataclass(frozen=True)
class RunResult:
    ok: bool  # as an exit status of 0
    summary: str
    files: tuple[FileResult, ...] = ()


def result_of(outcomes: Sequence[ItemOutcome], summary: Summary, is_check: bool) -> RunResult:
    text = " ".join(summary.sentences)
    files = tuple(_file_result(outcome, is_check) for outcome in outcomes)
    return RunResult(summary.is_success, text[:1].upper() + text[1:], files)


def _file_result(outcome: ItemOutcome, is_check: bool) -> FileResult:
    item = outcome.item
    source = item.source if isinstance(item.source, Path) else Path(STANDARD_INPUT)
    assert isinstance(item.output, Path)
    return FileResult(
        None if item.kind == "orphan" else source,
        item.output,
        item.target,
        _status(outcome, is_check),
        outcome.error,
        outcome.changes,
        outcome.warnings,
    )


def _status(outcome: ItemOutcome, is_check: bool) -> Status:
    if outcome.error:
        return "failed"
    if outcome.item.kind == "orphan":
        return "orphaned"
    if outcome.is_written:
        return "copied" if outcome.item.kind == "copy" else "written"
    return "outdated" if is_check and outcome.changes else "unchanged"


def as_json(result: RunResult, error: UserError | None = None) -> str:
    """`error` is what ended the whole run. It is ASCII, so any file's name can be printed."""
    whole = {"ok": result.ok, "summary": result.summary, "error": _error_entry(error)}
    return json.dumps({**whole, "files": [*map(_file_entry, result.files)]}, indent=2)


def _file_entry(file: FileResult) -> dict[str, Any]:
    return {
        "source": file.source and str(file.source),
        "output": str(file.output),
        "language": file.language,
        "status": file.status,
        "error": _error_entry(file.error),
        "changes": [change._asdict() for change in file.changes],
        "warnings": [warning._asdict() for warning in file.warnings],
    }


def _error_entry(error: UserError | None) -> dict[str, str] | None:
    return {"code": error.code, "message": error.message} if error else None
