"""The file of a report: whether it may be written, and writing it so that it appears whole."""

import io
import os
import tempfile
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.footprint import real_path
from ct2serve.workflows.translate.output import written_whole
from ct2serve.workflows.translate.report import Report, write_json
from ct2serve.workflows.translate.report_page import write_page
from ct2serve.workflows.translate.worklist import Worklist

_WRITERS = {".html": write_page, ".json": write_json}


def check_report_path(path: Path, worklist: Worklist) -> None:
    """Raise if a report cannot be written there."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"The report {path} must end in {' or '.join(_WRITERS)}.")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise UserError(f"The report {path} is there already, and is no file that can be written.")
    folder = real_path(path).parent
    made = (each.output for each in worklist.items if each.makes_folders)
    if any(real_path(Path(str(each))).is_relative_to(folder) for each in made):
        folder = next(each for each in (folder, *folder.parents) if each.exists())  # yet to be made
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"The report cannot be written in {folder}: {error.strerror}.") from None


def write_report(report: Report, path: Path) -> None:
    write, path = _WRITERS[path.suffix.lower()], real_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as file:
        # A file's name may have bytes that are not UTF-8.
        text = io.TextIOWrapper(file, "utf-8", errors="replace", newline="", write_through=True)
        write(report, text)
        text.detach()
