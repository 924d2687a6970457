"""What the trees of JSON and YAML share: the kinds of values, their keys, and their commas."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ct2serve.text.pieces import Piece
from ct2serve.text.ranges import skip

STRING, OBJECT, ARRAY = "string", "object", "array"
OTHER = "other"  # a number, a boolean, an alias and the like


class Comments(NamedTuple):
    """How a format writes comments. Both patterns may match nothing."""

    gap: re.Pattern[str]  # all the space and comments between two tokens
    tail: re.Pattern[str]  # those that are the rest of a line

    def past_gap(self, text: str, at: int) -> int:
        return skip(self.gap, text, at, len(text))

    def past_tail(self, text: str, at: int) -> int:
        return skip(self.tail, text, at, len(text))

    def with_comma(self, piece: Piece, text: str, end: int) -> tuple[Piece, int]:
        """The piece that ends here with the comma and comment after it, and where those end."""
        foot, separator = piece.foot, ""
        if text.startswith(",", comma := self.past_gap(text, end)):
            gap, end = text[end:comma], comma + 1
            # A comment before the comma must not go when the comma does.
            foot, separator = (foot + gap, ",") if gap.strip() else (foot, gap + ",")
        tail = text[end : self.past_tail(text, end)]
        return replace(piece, foot=foot, separator=separator, tail=tail), end + len(tail)


def with_unique_keys(members: Iterable[Piece]) -> tuple[Piece, ...]:
    """A key that is written again is numbered, as `name#2`."""
    found: dict[str, Piece] = {}
    repeats = Counter[str]()
    for member in members:
        key = member.key
        while key in found:
            repeats[member.key] += 1
            key = f"{member.key}#{repeats[member.key] + 1}"
        found[key] = member if key == member.key else replace(member, key=key)
    return tuple(found.values())
