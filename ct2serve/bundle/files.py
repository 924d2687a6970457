"""Reading a model's files, with errors that say what is wrong with them."""

import hashlib
import json
from collections.abc import Set
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import PLAIN_TEXT, FileKind, kind_of, promised_by


class WrongFile(UserError):
    """A file is of another kind than the one that belongs in its place."""


def require_file(path: Path, what: str, kinds: Set[FileKind] | None = None) -> None:
    """Refuse a file that is absent, or that is known to be none of `kinds`.

    They default to those that its name stands for. A Git LFS pointer is refused under any name.
    """
    if path.is_symlink() and not path.exists():
        raise UserError(
            f"The {what} {path} is a link to {path.readlink()}, which does not exist. If the "
            "folder was copied, copy it again with the files that its links lead to (`cp -rL`)."
        )
    if not path.is_file():
        raise UserError(f"The {what} {path} does not exist.")
    allowed, found = promised_by(path.name) if kinds is None else kinds, kind_of(path)
    if found is FileKind.LFS_POINTER or (found and allowed is not None and found not in allowed):
        raise WrongFile(f"{path} is {found.description}, not the {what}. {found.step}")


def read_text(path: Path, what: str, kinds: Set[FileKind] | None = None) -> str:
    """The text of a UTF-8 file, with no byte-order mark and with LF line ends."""
    require_file(path, what, kinds)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        require_file(path, what, {*PLAIN_TEXT, FileKind.WEB_PAGE})  # it may be no text at all
        raise UserError(
            f"The {what} {path} is not UTF-8 (byte {error.start}). Save it as UTF-8."
        ) from None


def read_json(path: Path, what: str) -> dict[str, Any]:
    """A file that holds one JSON object."""
    try:
        data = json.loads(read_text(path, what))
    except (ValueError, RecursionError) as error:
        raise UserError(f"The {what} {path} is not valid JSON ({error}).") from None
    if not isinstance(data, dict):
        raise UserError(f"The {what} {path} holds no JSON object.")
    return data


def read_optional_json(path: Path) -> dict[str, Any]:
    """A model's JSON file of settings, or an empty dict if the file does not exist."""
    return read_json(path, "model file") if path.exists() else {}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
