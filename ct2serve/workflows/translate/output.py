"""Where a translation is written: a stream, or a file that appears only when it is whole."""

import contextlib
import fcntl
import itertools
import json
import os
import secrets
import shutil
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError


class ResumableOutput:
    """An output file in the making, which a later run can finish if this one is interrupted.

    `NAME.partial` holds the blocks that are done. `NAME.resume` holds the fingerprint of the run
    that wrote them, their number and their size in bytes. Every run writes the translated file from
    its start, to `draft`, which takes the output's place at the end.
    """

    def __init__(self, path: Path, fingerprint: str | None) -> None:
        """Only a run with an equal `fingerprint` resumes this one. With None, no run does."""
        self._path, self._fingerprint = path, fingerprint
        self.partial = path.with_name(path.name + ".partial")
        self._record = path.with_name(path.name + ".resume")
        self._file = self.partial.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise UserError(f"Another `ct2serve translate` is writing {path}.") from None
        self.blocks_done, self._earlier_size = self._read_record()
        self._has_written = False
        self._draft_path = hidden_beside(path, "draft")
        self._draft_path.unlink(missing_ok=True)  # a killed run leaves one
        self.draft = self._draft_path.open("x+b")

    @property
    def can_resume(self) -> bool:
        return bool(self._fingerprint and self.blocks_done)

    def earlier_blocks(self) -> Generator[bytes, None, None]:
        """The blocks that the interrupted run appended, provided that each was one line."""
        count = self.blocks_done
        with self.partial.open("rb") as file:
            yield from itertools.islice(file, count)

    def append(self, block: bytes) -> None:
        self._drop_leftovers()
        self._file.write(block)
        _sync(self._file)
        self.blocks_done += 1
        # If the run stops here, the record lacks this block, and the next run does it again.
        self._write_record()

    def finish(self) -> None:
        _sync(self.draft)
        self.draft.close()
        if self._path.exists():
            shutil.copymode(self._path, self._draft_path)
        self._draft_path.replace(self._path)
        self._record.unlink(missing_ok=True)
        self.partial.unlink()
        self._file.close()

    def abandon(self) -> None:
        """Delete the draft, and the other files unless some run can be resumed from them."""
        self._draft_path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the disk may be full
            self.draft.close()
        holds_another_run = not self._has_written and self._record.exists()
        if not self.can_resume and not holds_another_run:
            self._record.unlink(missing_ok=True)
            self.partial.unlink(missing_ok=True)
        self._file.close()

    def _drop_leftovers(self) -> None:
        """Drop half a block, or all that a run with another fingerprint left.

        This is put off until the first write, so that a mistyped option destroys no earlier work.
        """
        if not self._has_written:
            if not self.blocks_done:
                self._record.unlink(missing_ok=True)
            self._file.truncate(self._earlier_size)
            self._has_written = True

    def _read_record(self) -> tuple[int, int]:
        """The number and the size of the blocks from which this run can go on."""
        with contextlib.suppress(FileNotFoundError, ValueError):
            fingerprint, count, size = json.loads(self._record.read_bytes())
            is_same_run = self._fingerprint and fingerprint == self._fingerprint
            if is_same_run and size <= self.partial.stat().st_size:
                return count, size
        return 0, 0

    def _write_record(self) -> None:
        """The old record is overwritten without being emptied first, or a kill between the two
        steps would lose every block. A record is never shorter than the one before it."""
        record = [self._fingerprint, self.blocks_done, self.partial.stat().st_size]
        self._record.touch()
        with self._record.open("r+b") as file:
            file.write(json.dumps(record).encode())


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def is_regular(output: Path) -> bool:
    """Whether it is, or would be, a file that another can replace. /dev/stdout never is."""
    if output.is_relative_to("/dev") and not output.is_relative_to("/dev/shm"):
        return False
    return output.is_file() or not output.exists()


def hidden_beside(output: Path, ending: str) -> Path:
    """Readers of datasets pass over a hidden file, and so does a later `translate`."""
    return output.with_name(f".{output.name}.{ending}")


@contextlib.contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if nothing is raised, and keeps its permissions."""
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("x+b") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            _sync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def copy_file(source: Path, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as content, written_whole(output) as copy:
        shutil.copyfileobj(content, copy)


@contextlib.contextmanager
def open_output(
    output: Path | BinaryIO,
    fingerprint: str | None,
    on_work_kept: Callable[[Path], None] = lambda partial: None,
) -> Iterator[BinaryIO | ResumableOutput]:
    """A regular file is resumable. Streams, devices and named pipes are written as they are.

    `on_work_kept` is given the partial file, if an error ends a run that can be resumed.
    """
    if not isinstance(output, Path):
        yield output
    elif not is_regular(output):
        with output.open("ab") as file:
            yield file
    elif not output.parent.is_dir():
        raise UserError(f"The folder {output.parent} does not exist.")
    else:
        resumable = ResumableOutput(output.resolve(), fingerprint)
        try:
            yield resumable
            resumable.finish()
        except BaseException:
            resumable.abandon()
            if resumable.can_resume:
                on_work_kept(resumable.partial)
            raise
