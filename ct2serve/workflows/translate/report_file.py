"""The file of a report: whether it may be written, and writing it so that it appears whole."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError
from ct2serve.workflows.translate.output import written_whole
from ct2serve.workflows.translate.report import Report, write_json
from ct2serve.workflows.translate.report_page import write_page
from ct2serve.workflows.translate.worklist import Worklist

_WRITERS = {".html": write_page, ".json": write_json}


def check_report_path(path: Path, worklist: Worklist, other_inputs: Iterable[Path]) -> None:
    """Raise if a report cannot be written there, or would take the place of another file."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"The report {path} must end in {' or '.join(_WRITERS)}.")
    inputs = [*(item.source for item in worklist.items), *other_inputs]
    for kind, others in ("an input", inputs), ("an output", [i.output for i in worklist.items]):
        if any(_would_replace(path, other) for other in others):
            raise UserError(f"The report {path} would replace {kind}. Name another place.")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise UserError(f"The report {path} is there already, and is no file that can be written.")
    folder = _resolved(path).parent
    made = (each.output for each in worklist.items if each.makes_folders)
    if any(_resolved(Path(str(each))).is_relative_to(folder) for each in made):
        folder = next(each for each in (folder, *folder.parents) if each.exists())  # yet to be made
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"The report cannot be written in {folder}: {error.strerror}.") from None


def write_report(report: Report, path: Path) -> None:
    write, path = _WRITERS[path.suffix.lower()], _resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as file:
        # A file's name may have bytes that are not UTF-8.
        text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="", write_through=True)
        write(report, text)
        text.detach()


def _would_replace(report: Path, other: Path | BinaryIO) -> bool:
    """`other` need not exist yet. If it is a stream, a shell may have opened it on that file."""
    if isinstance(other, Path) and _resolved(other).is_relative_to(_resolved(report)):
        return True
    with contextlib.suppress(OSError):
        status = other.stat() if isinstance(other, Path) else os.fstat(other.fileno())
        return os.path.samestat(status, report.stat())
    return False


def _resolved(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a link that points to itself."""
    return Path(os.path.realpath(path))
