"""What an update remembers of a piece. docs/reference/updates.md describes the stored form."""

import hashlib
import json
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from ct2serve.text.pieces import Piece, leaves

CHECKSUM_DIGITS = 12
_START_LENGTH = 100  # characters


class Record(BaseModel):
    """A group has `keys` or `items`. An item of a list also has what is needed to find it again."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str = ""
    source_start: str = ""
    source: str = ""  # a checksum. There is none if a person added the piece.
    translation_start: str = ""
    translation: str = ""  # a checksum. There is none if a person removed the piece.
    by: Literal["", "model", "person", "copy"] = ""  # a copy is of something that is no prose
    needs_review: str = ""  # the checksum of the source that the person translated, or UNKNOWN
    is_rewritten: bool = False  # a person has put other pieces in the place of this one
    lead: str = ""  # in a page, the source's markup
    foot: str = ""
    keys: dict[str, "Record"] | None = None
    items: tuple["Record", ...] | None = None

    @field_validator("keys")
    @classmethod
    def _sorted(cls, keys: dict[str, "Record"] | None) -> dict[str, "Record"] | None:
        """Two branches that each add a key at the end then rarely change the same lines."""
        return keys and dict(sorted(keys.items()))

    @property
    def is_group(self) -> bool:
        return self.keys is not None or self.items is not None

    def changed(self, **fields: object) -> "Record":
        return self.model_copy(update=fields)


UNKNOWN = "unknown"  # in place of the checksum of a source that was never seen


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:CHECKSUM_DIGITS]


def checksum(piece: Piece, has_marks: bool = True) -> str:
    """Of what the piece says. Its layout and the order of its keys do not count."""
    if not piece.group:
        return digest(piece.text, piece.mark if has_marks else "")
    children = [(child.key, checksum(child, has_marks)) for child in piece.children]
    return digest(children if piece.group.is_list else sorted(children))


def start_of(piece: Piece) -> str:
    words = " ".join(leaf.text[: 2 * _START_LENGTH] for leaf in leaves(piece)).split()
    return " ".join(words)[:_START_LENGTH]


def has_persons_work(piece: Piece, record: Record | None) -> bool:
    """Whether anything in this part of a translation is not as an update wrote it."""
    if record is None:
        return True
    if record.keys is not None and piece.group and not piece.group.is_list:
        return any(has_persons_work(each, record.keys.get(each.key)) for each in piece.children)
    if record.items is not None and len(record.items) == len(piece.children):
        return any(map(has_persons_work, piece.children, record.items))
    return record.by == "person" or record.translation != checksum(piece)
