"""The state file, and writing a translation so that the two always agree.

A translation and its record cannot be replaced in one step. So the translation is first written as
a draft, then its record is added to a journal, and then the draft is renamed. A journal's entry
counts once its draft is gone. At the end of a run, the journal is folded into the state file.
"""

import contextlib
import fcntl
import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from pydantic import BaseModel, ConfigDict, ValidationError

from ct2serve.bundle.errors import UserError
from ct2serve.workflows.translate.output import hidden_beside
from ct2serve.workflows.update.records import CHECKSUM_DIGITS, Record

STATE_FILE = ".ct2serve-state"
FORMAT_VERSION = 1


class FileRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str  # its path from the state file's folder
    source_lang: str | None = None
    target_lang: str | None = None
    content: Record


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int
    files: dict[str, FileRecord]  # by the translation's path from the state file's folder


class _Entry(BaseModel):
    name: str
    replaces: str  # the checksum of the file that the draft is to replace
    record: FileRecord


def file_checksum(path: Path) -> str:
    """It is empty if there is no such file."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return content_checksum(file)
    return ""


def content_checksum(file: BinaryIO) -> str:
    return hashlib.file_digest(cast(io.BytesIO, file), "sha256").hexdigest()[:CHECKSUM_DIGITS]


def draft_of(path: Path) -> Path:
    return hidden_beside(path.resolve(), "update")


@contextlib.contextmanager
def open_draft(path: Path) -> Iterator[BinaryIO]:
    draft = draft_of(path)
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("x+b") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def journal_of(state: Path) -> Path:
    return state.with_name(f"{state.name}.journal")


class State:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._journal = journal_of(self.path)
        self._lock: int | None = None
        self.files: dict[str, FileRecord] = {}
        self._read()

    @staticmethod
    def exists(path: Path) -> bool:
        return path.exists() or journal_of(path).exists()

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.parent.resolve() / path.name, self.path.parent)).as_posix()

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def lock(self) -> None:
        """Take it for writing, and finish what a killed run has left."""
        if self._lock is not None:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._read()
            self._save()
        except BaseException as error:
            os.close(lock)
            if isinstance(error, BlockingIOError):
                raise UserError(
                    f"Another update is writing {self.path}. Wait for it, or give one run all "
                    "the languages."
                ) from None
            raise
        self._lock = lock

    def replace(self, output: Path, replaces: str, record: FileRecord) -> None:
        """Put the output's draft in its place, if that still holds the file that was read."""
        if file_checksum(output) != replaces:
            draft_of(output).unlink()
            raise UserError(f"{output} was changed while it was being updated. Run this again.")
        entry = _Entry(name=self.name_of(output), replaces=replaces, record=record)
        with self._journal.open("ab") as file:
            file.write(b"\n" + entry.model_dump_json(exclude_defaults=True).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft_of(output).replace(output.resolve())
        self.files[entry.name] = record

    def close(self) -> None:
        if self._lock is not None:
            try:
                self.files = self.files | self._journaled()  # an interrupt may have cut `replace`
                self._save()
            finally:
                os.close(self._lock)
                self._lock = None

    def _read(self) -> None:
        self._stored = self._read_file()
        self.files = self._stored | self._journaled()

    def _read_file(self) -> dict[str, FileRecord]:
        try:
            text = self.path.read_text("utf-8-sig")
            version = (data := json.loads(text))["format_version"]
            if version == FORMAT_VERSION:
                return _Stored.model_validate(data).files
        except FileNotFoundError:
            return {}
        except json.JSONDecodeError as error:
            if "\n<<<<<<<" in f"\n{text}":
                raise UserError(
                    f"{self.path} has a merge conflict. Resolve it as you resolved the "
                    "translations. A text whose record does not fit is kept as a person's."
                ) from None
            raise self._damaged(f"line {error.lineno} is not JSON") from None
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise self._damaged(f"{place!r} is not as expected") from None
        except (UnicodeError, KeyError, TypeError, RecursionError):
            raise self._damaged("it is no state file") from None
        raise UserError(
            f"{self.path} has format {version!r}, and this release reads format {FORMAT_VERSION}. "
            "Upgrade ct2serve."
        )

    def _damaged(self, reason: str) -> UserError:
        return UserError(
            f"{self.path} cannot be read: {reason}. Restore it, or remove it, after which every "
            "translation counts as a person's."
        )

    def _journaled(self) -> dict[str, FileRecord]:
        found = {}
        for line in self._journal.read_bytes().split(b"\n") if self._journal.exists() else ():
            with contextlib.suppress(ValidationError):  # a killed run may have left half a line
                entry = _Entry.model_validate_json(line)
                output = self.path_of(entry.name)
                if not draft_of(output).exists() and file_checksum(output) != entry.replaces:
                    found[entry.name] = entry.record
        return found

    def _save(self) -> None:
        """Files and keys are sorted, and each fact has a line, so that branches merge."""
        if self.files != self._stored:
            stored = _Stored(format_version=FORMAT_VERSION, files=dict(sorted(self.files.items())))
            with open_draft(self.path) as file:
                file.write(stored.model_dump_json(indent=1, exclude_defaults=True).encode() + b"\n")
            draft_of(self.path).replace(self.path)
            self._stored = dict(self.files)
        self._journal.unlink(missing_ok=True)
