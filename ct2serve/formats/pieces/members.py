"""What the trees of JSON and YAML share: the kinds of values, and the keys of members."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ct2serve.text.pieces import Piece

STRING, OBJECT, ARRAY = "string", "object", "array"
OTHER = "other"  # a number, a boolean, an alias and the like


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
