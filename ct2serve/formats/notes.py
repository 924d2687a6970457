"""Warnings as notes in a file, for the formats whose entries have a place for them.

A note ends with a checksum of the translation that it is about. A later run can therefore tell a
note that still holds from one whose translation has been corrected or replaced:

    Warning by ct2serve (too_short): Words may be missing. [5c1f09aa]
"""

import re
import zlib
from collections.abc import Iterable

from ct2serve.text.notices import Notice

_NOTE = re.compile(r"Warning by ct2serve \(.*\[([0-9a-f]{8})\]", re.S)
# A file's layout may change white space, and its escapes may double a percent sign.
_NOT_COUNTED = re.compile(r"[\s\x00-\x1f%]")
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def note_for(notice: Notice, translation: str, part: str) -> str:
    """One line. `part` says which of an entry's translations is meant, if it has several."""
    subject = f"{notice.code}, {part}" if part else notice.code
    message = _BREAKS_A_LINE.sub(" ", notice.message)
    return f"Warning by ct2serve ({subject}): {message} [{_checksum(translation)}]"


def is_ours(note: str) -> bool:
    return _NOTE.fullmatch(note.strip()) is not None


def is_stale(note: str, kept: Iterable[str]) -> bool:
    """Whether ct2serve wrote the note, and about none of the translations that its entry keeps."""
    found = _NOTE.fullmatch(note.strip())
    return found is not None and found[1] not in map(_checksum, kept)


def _checksum(translation: str) -> str:
    return f"{zlib.crc32(_NOT_COUNTED.sub('', translation).encode(errors='replace')):08x}"
