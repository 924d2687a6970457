"""`ct2serve translate` in the test's own process, which spares each run a second of imports."""

import contextlib
import io
import json
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from ct2serve.cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def translate(*flags):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    no_handlers = mock.patch("ct2serve.cli.main.signal")  # they would outlive the command
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), no_handlers:
        status = main(["translate", *map(str, flags)])
    return Ran(status, out.buffer.getvalue().decode(), err.getvalue())


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tree(folder="."):
    """The text of each file under the folder, by its name."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}
