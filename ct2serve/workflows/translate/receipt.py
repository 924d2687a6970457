"""The proof that a file is finished, so that the same command does not translate it again.

It is a hidden file beside the output. Its first line has the fingerprint of the run and the state
of the output. Each further line is something that a later run tells again: a warning, as a list,
or else the totals or an entry of the report, as an object.
"""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from ct2serve.core.file_progress import FileSegment, FileWarning, Totals
from ct2serve.formats.selection import Skipped
from ct2serve.workflows.translate.output import hidden_beside, written_whole


class Listed(NamedTuple):
    listed: FileSegment | FileWarning  # in the report


Entry = FileWarning | Totals | Listed


class Receipt:
    def __init__(self, output: Path, fingerprint: str, is_kept: bool = True) -> None:
        """One that `is_kept` is `.NAME.done`. Another lasts until a run gets to its end, and has a
        name that no person's file has, since it is then deleted."""
        self._output, self._fingerprint, self._is_kept = output, fingerprint, is_kept
        name = output.name if is_kept else hashlib.sha256(os.fsencode(output.name)).hexdigest()[:16]
        self._path = hidden_beside(output.with_name(name), "done")

    def end_of_run(self) -> None:
        if not self._is_kept:
            with contextlib.suppress(OSError):  # a file that failed has none, and maybe no folder
                self._path.unlink()

    def holds(self) -> bool:
        """Whether a run like this one wrote the output, and nothing has changed it since."""
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            return file.readline() == self._first_line()
        return False

    def entries(self) -> Iterator[Entry]:
        with self._path.open("rb") as file:
            file.readline()
            for entry in map(json.loads, file):
                if isinstance(entry, list):
                    yield FileWarning(*entry)
                elif "listed" in entry:
                    yield _listed_reader().validate_python(entry)
                else:
                    yield Totals(entry["characters"], Skipped(*entry["skipped"]))

    @contextlib.contextmanager
    def writing(self) -> Iterator[Callable[[Entry], object]]:
        """Gives a function that takes the entries. The output must be whole when this is left."""
        with tempfile.TemporaryFile(dir=self._path.parent) as entries:
            yield lambda entry: entries.write(_as_line(entry))
            entries.seek(0)
            with written_whole(self._path) as file:
                file.write(self._first_line())
                shutil.copyfileobj(entries, file)

    def _first_line(self) -> bytes:
        status = self._output.stat()
        return json.dumps([self._fingerprint, status.st_size, status.st_mtime_ns]).encode() + b"\n"


@functools.cache
def _listed_reader() -> TypeAdapter[Listed]:
    return TypeAdapter(Listed)


def _as_line(entry: Entry) -> bytes:
    fields = entry if isinstance(entry, FileWarning) else entry._asdict()
    return json.dumps(fields, default=dataclasses.asdict).encode() + b"\n"
