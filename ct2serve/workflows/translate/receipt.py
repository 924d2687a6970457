"""The proof that a shard is finished, so that the same command does not translate it again.

It is a hidden file beside the output, `.NAME.done`. Its first line has the fingerprint of the run
and the state of the output. Each further line is a warning, which a later run gives again, or else
the totals, as an object.
"""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ct2serve.core.file_progress import FileWarning, Totals
from ct2serve.formats.selection import Skipped
from ct2serve.workflows.translate.output import hidden_beside, written_whole


class Receipt:
    def __init__(self, output: Path, fingerprint: str) -> None:
        self._output, self._fingerprint = output, fingerprint
        self._path = hidden_beside(output, "done")

    def holds(self) -> bool:
        """Whether a run like this one wrote the output, and nothing has changed it since."""
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            return file.readline() == self._first_line()
        return False

    def entries(self) -> Iterator[FileWarning | Totals]:
        with self._path.open("rb") as file:
            file.readline()
            for entry in map(json.loads, file):
                if isinstance(entry, list):
                    yield FileWarning(*entry)
                else:
                    yield Totals(entry["characters"], Skipped(*entry["skipped"]))

    @contextlib.contextmanager
    def writing(self) -> Iterator[Callable[[FileWarning | Totals], object]]:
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


def _as_line(entry: FileWarning | Totals) -> bytes:
    return json.dumps(entry._asdict() if isinstance(entry, Totals) else entry).encode() + b"\n"
