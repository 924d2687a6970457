"""Where a translation is written: a stream, or a file that appears only when it is whole."""

import contextlib
import fcntl
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.footprint import real_path
from ct2serve.workflows.translate.saved_blocks import ResumeFiles, SavedBlocks


class ResumableOutput:
    """An output file in the making, which a later run can finish if this one is interrupted.

    Every run writes the translated file from its start, to `draft`, which takes the output's place
    at the end. The lock on the draft keeps a second run away from the output and its `blocks`.
    """

    def __init__(self, path: Path, fingerprint: str | None) -> None:
        self._path, self._draft_path = path, hidden_beside(path, "draft")
        self.draft = self._take_draft()
        self.blocks = SavedBlocks(path, fingerprint)

    def finish(self) -> None:
        _sync(self.draft)
        if self._path.exists():
            shutil.copymode(self._path, self._draft_path)
        self._draft_path.replace(self._path)
        self.blocks.delete()
        self.blocks.close()
        self.draft.close()

    def abandon(self) -> None:
        self.blocks.close()
        self._draft_path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # the disk may be full
            self.draft.close()

    def _take_draft(self) -> BinaryIO:
        """A killed run leaves its draft, but not its lock."""
        flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(os.fdopen(os.open(self._draft_path, flags, 0o666), "r+b"))
            with contextlib.suppress(BlockingIOError, FileNotFoundError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The run that held the lock may just have made this very file its output.
                if os.path.samestat(os.fstat(file.fileno()), self._draft_path.stat()):
                    file.truncate()
                    stack.pop_all()
                    return file
            raise UserError(f"Another `ct2serve translate` is writing {self._path}.")


def files_beside(output: Path) -> list[Path]:
    """Those that a `ResumableOutput` replaces or deletes, if they are there."""
    saved = ResumeFiles.left_beside(output) or ResumeFiles.named(output, ".")
    return [hidden_beside(output, "draft"), *saved]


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
        resumable = ResumableOutput(real_path(output), fingerprint)
        try:
            yield resumable
            resumable.finish()
        except BaseException:
            resumable.abandon()
            if resumable.blocks.count and resumable.blocks.files:
                on_work_kept(resumable.blocks.files.partial)
            raise
