"""The output of `ct2serve translate`: a stream, or a file that appears only when it is whole."""

import contextlib
import fcntl
import itertools
import json
import os
import shutil
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError


class Draft:
    """`NAME.partial` holds the blocks so far, and `NAME.resume` says how many, and of what job."""

    def __init__(self, path: Path, job: str | None) -> None:
        """`job` tells this run's input and options from any other's. With None, it starts anew."""
        self._path, self._job = path, job
        self.folder = path.parent
        self._partial = path.with_name(path.name + ".partial")
        self._record = path.with_name(path.name + ".resume")
        self._file = self._partial.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise UserError(f"Another `ct2serve translate` is writing {path}.") from None
        self.done, size = self._recorded()
        self._keep: int | None = size

    def _begin(self) -> None:
        """Drop what another job left. This waits for the first write, so that a mistyped option
        does not destroy an earlier run's work."""
        if self._keep is not None:
            if not self.done:
                self._record.unlink(missing_ok=True)
            self._file.truncate(self._keep)
            self._keep = None

    def _recorded(self) -> tuple[int, int]:
        with contextlib.suppress(FileNotFoundError, ValueError):
            job, done, size = json.loads(self._record.read_bytes())
            if self._job and job == self._job and size <= self._partial.stat().st_size:
                return done, size
        return 0, 0

    def append(self, block: bytes) -> None:
        self._begin()
        self._file.write(block)
        self._sync()
        self.done += 1
        # If the machine stops between the two writes, the record only lacks the last block.
        self._record.write_text(json.dumps([self._job, self.done, self._partial.stat().st_size]))

    def earlier_lines(self) -> Generator[bytes, None, None]:
        """What an interrupted run of this job appended, if each block was one line."""
        count = self.done
        with self._partial.open("rb") as file:
            yield from itertools.islice(file, count)

    def replace_with(self, content: BinaryIO) -> None:
        """Drop the blocks so far. From here on, the job cannot be resumed."""
        self._begin()
        self._record.unlink(missing_ok=True)
        self._file.truncate(0)
        self._job = None
        content.seek(0)
        shutil.copyfileobj(content, self._file)

    def finish(self) -> None:
        self._begin()
        self._sync()
        if self._path.exists():
            shutil.copymode(self._path, self._partial)
        self._partial.replace(self._path)
        self._record.unlink(missing_ok=True)
        self._file.close()

    def abandon(self) -> None:
        if self._job and self.done:
            print(f"ct2serve: the same command resumes from {self._partial}", file=sys.stderr)
        elif self._keep is None or not self._record.exists():
            self._record.unlink(missing_ok=True)
            self._partial.unlink(missing_ok=True)
        self._file.close()

    def _sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())


@contextlib.contextmanager
def open_output(path: Path | None, job: str | None) -> Iterator[BinaryIO | Draft]:
    if path is None:
        yield sys.stdout.buffer
    elif path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm"):
        with path.open("ab") as file:
            yield file
    elif path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
    elif not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist.")
    else:
        draft = Draft(path.resolve(), job)
        try:
            yield draft
        except BaseException:
            draft.abandon()
            raise
        draft.finish()
