"""The blocks of an output that are done, from which a later run goes on.

`NAME.partial` has a line for each block. `NAME.resume` has the fingerprint of the run that wrote
them, their number and their size in bytes. A person may have a file of either name. It is then left
alone, and the two are hidden, as `.NAME.partial` and `.NAME.resume`.
"""

import contextlib
import itertools
import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_LONGEST_RECORD = 2**20  # bytes


class _Record(NamedTuple):
    fingerprint: str | None
    blocks: int
    size: int


class ResumeFiles(NamedTuple):
    partial: Path
    record: Path

    @classmethod
    def named(cls, output: Path, prefix: str) -> "ResumeFiles":
        name = prefix + output.name
        return cls(output.with_name(f"{name}.partial"), output.with_name(f"{name}.resume"))

    @classmethod
    def left_beside(cls, output: Path) -> "ResumeFiles | None":
        """Those of an interrupted run, with any fingerprint."""
        if (hidden := cls.named(output, ".")).exist():
            return hidden
        return visible if (visible := cls.named(output, ""))._are_ours() else None

    def exist(self) -> bool:
        return any(map(os.path.lexists, self))

    def read_record(self) -> _Record | None:
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if self.record.is_file() and self.record.stat().st_size < _LONGEST_RECORD:
                match json.loads(self.record.read_bytes()):
                    case [str() | None as fingerprint, int(blocks), int(size)] if size > 0:
                        return _Record(fingerprint, blocks, size)
        return None

    def hold(self, record: _Record) -> bool:
        """Whether the partial file has blocks that end where the record says."""
        with contextlib.suppress(OSError, OverflowError):
            if self.partial.is_file():
                with self.partial.open("rb") as file:
                    start = file.read(1)
                    return start + os.pread(file.fileno(), 2, record.size - 2) == b"[]\n"
        return False

    def _are_ours(self) -> bool:
        record = self.read_record()
        return bool(record and self.hold(record) and not any(map(Path.is_symlink, self)))


class SavedBlocks:
    """Only a run with an equal `fingerprint` resumes another. With None, no run does."""

    def __init__(self, output: Path, fingerprint: str | None) -> None:
        self._output, self._fingerprint = output, fingerprint
        self.files = ResumeFiles.left_beside(output)
        self.count = self._size = 0
        self._file: BinaryIO | None = None
        record = self.files and self.files.read_record()
        if self.files and record and record.fingerprint == fingerprint and self.files.hold(record):
            self.count, self._size = (record.blocks, record.size) if fingerprint else (0, 0)

    def earlier(self) -> Generator[bytes, None, None]:
        if self.files and (count := self.count):
            with self.files.partial.open("rb") as file:
                yield from itertools.islice(file, count)

    def append(self, block: bytes) -> None:
        """`block` is a JSON list on one line."""
        self._file = self._file or self._open()
        self._file.write(block)
        self._file.flush()
        os.fsync(self._file.fileno())
        self._size += len(block)
        # If the run stops here, the record lacks this block, and the next run does it again.
        self._write_record(_Record(self._fingerprint, self.count + 1, self._size))
        self.count += 1

    def close(self) -> None:
        """Leave only what some run can resume from."""
        if self._file:
            if not self.count:
                self.delete()
            with contextlib.suppress(OSError):  # the disk may be full
                self._file.close()

    def delete(self) -> None:
        for path in reversed(self.files or ()):
            path.unlink(missing_ok=True)
        self.files = None

    def _open(self) -> BinaryIO:
        """Drop half a block, or all that a run with another fingerprint left.

        This is put off until the first write, so that a mistyped option destroys no earlier work.
        """
        if self.files and self.count:
            os.truncate(self.files.partial, self._size)
            return self.files.partial.open("ab")
        self.delete()
        files = ResumeFiles.named(self._output, "")
        files = ResumeFiles.named(self._output, ".") if files.exist() else files
        file = files.partial.open("xb")
        self.files = files
        return file

    def _write_record(self, record: _Record) -> None:
        """The old record is overwritten without being emptied first, or a kill between the two
        steps would lose every block. A record is never shorter than the one before it."""
        assert self.files
        with self.files.record.open("r+b" if self.count else "xb") as file:
            file.write(json.dumps(record).encode())
