"""Reading a model's files, with errors that say what is wrong with them."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError

_LFS_POINTER = b"version https://git-lfs."


def require_file(path: Path, what: str) -> None:
    """Refuse a file that is absent, or that is only Git LFS's placeholder for the real one."""
    if not path.is_file():
        raise UserError(f"The {what} {path} does not exist.")
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise UserError(
                f"{path} is a Git LFS pointer, not the {what} itself. "
                "Run `git lfs pull`, or download the real file."
            )


def read_text(path: Path, what: str) -> str:
    """The text of a UTF-8 file, with no byte-order mark and with LF line ends."""
    require_file(path, what)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(
            f"The {what} {path} is not UTF-8 (byte {error.start}). Save it as UTF-8."
        ) from None


def read_json(path: Path, what: str) -> dict[str, Any]:
    """A file that holds one JSON object."""
    try:
        data = json.loads(read_text(path, what))
    except json.JSONDecodeError as error:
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
