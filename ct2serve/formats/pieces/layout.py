"""What the files of entries share: which of the text between entries belongs to which piece."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ct2serve.formats.pieces.members import with_unique_keys
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.ranges import Range, skip

_NO_TAIL = re.compile("")
_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"
_ABOVE_A_BLANK_LINE = re.compile(rf"\S(?=[ \t]*+{_LINE_END}[ \t]*+{_LINE_END})")


class Located(NamedTuple):
    """A piece that has no lead or tail yet, and where it is written."""

    start: int
    end: int
    piece: Piece


def grouped(
    text: str,
    whole: Range,
    opened: int,
    entries: Iterable[Located],
    group: Group,
    tail: re.Pattern[str] = _NO_TAIL,
) -> Piece:
    """The piece for a range of the text, with the entries in its group. Its head ends at `opened`.

    `tail` matches what follows an entry on its line and belongs to it.
    """
    pieces = []
    done = opened = opened and skip(tail, text, opened, whole[1])
    for start, end, piece in entries:
        lead, done = text[done:start], skip(tail, text, end, whole[1])
        pieces.append(replace(piece, lead=lead, tail=text[end:done]))
    members = tuple(pieces) if group.is_list else with_unique_keys(pieces)
    head, foot = text[whole[0] : opened], text[done : whole[1]]
    return Piece(head=head, group=group._replace(pieces=members), foot=foot)


def last_counting(entries: list[Located]) -> list[Located]:
    """Where a program reads the last of several entries with one key, the others are optional."""
    numbered = with_unique_keys(each.piece for each in reversed(entries))
    return [
        each if piece is each.piece else each._replace(piece=replace(piece, is_optional=True))
        for each, piece in zip(entries, reversed(numbered), strict=True)
    ]


def end_of_preamble(text: str, start: int, first: int) -> int:
    """Comments above a blank line, such as a licence, belong to the file, not to an entry."""
    return max(
        (end.end() for end in _ABOVE_A_BLANK_LINE.finditer(text, start, first)), default=start
    )


def visible(text: str) -> str:
    """A piece's text. A translation that is one space must not count as missing."""
    return repr(text) if text.isspace() else text
