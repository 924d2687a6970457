"""A file as a tree of pieces, in which one piece can be replaced, added or removed.

An update cuts a source and its translation in this way, and writes only the pieces that differ.
The strings of a tree, joined in order, are its file:

    "save": "Save",  // a verb        lead   the line end and indentation, and comments above it
    └ head ┘└body┘│└── tail ──┘       foot   what closes the head, such as `</string>` or `}`
              separator

A page is a list of pieces without heads. A piece's `lead` is then all the markup that opens it,
such as `- ` or `<ul><li>`, and its `foot` is all that closes it.

An update's state holds each `key` and `kind`, and checksums of `text` and `mark`. They are
therefore stored data: a later release must find the same ones in the same file.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Range


@dataclass(frozen=True, slots=True, kw_only=True)
class Piece:
    """A value or a paragraph, or a group of pieces such as an object, a list or the whole file."""

    lead: str = ""
    head: str = ""
    body: str = ""  # as it is written. A group has none.
    group: "Group | None" = None
    foot: str = ""
    separator: str = ""  # the comma after it, if it has one, with any space before that
    tail: str = ""  # a comment on the rest of its line, with the space before that

    key: str = ""  # its name in its group. The pieces of a list have none.
    # In a list, only pieces of one kind can be each other's translation. In a page this is the path
    # of its elements, such as "ul/li".
    kind: str = ""
    # What the body says, however it is quoted, escaped or wrapped. Line ends are "\n".
    text: str = ""
    mark: str = ""  # what the file says of a translation's status, such as "fuzzy" or "final"
    is_doubted: bool = False  # the mark says that the translation may not fit its source
    # What begins each further line of the body, if that depends on where the piece stands.
    indent: str | None = None
    is_prose: bool = True  # false for a page's code, comments and the like
    is_optional: bool = False  # a translation that lacks it falls back on the source's

    @property
    def children(self) -> tuple["Piece", ...]:
        return self.group.pieces if self.group else ()


class Group(NamedTuple):
    pieces: tuple[Piece, ...]
    is_list: bool = False  # its pieces are known by their order, and not by keys
    space: str = ""  # what leads a further piece, such as a line end and indentation
    separator: str = ""  # what must stand between two pieces
    is_page: bool = False


def written(piece: Piece) -> str:
    inner = "".join(map(written, piece.children)) or piece.body
    return f"{piece.lead}{piece.head}{inner}{piece.foot}{piece.separator}{piece.tail}"


def leaves(piece: Piece) -> Iterator[Piece]:
    if piece.group:
        for child in piece.children:
            yield from leaves(child)
    else:
        yield piece


def bodies(root: Piece) -> list[Range]:
    """Where the body of each of the `leaves` is written."""
    found: list[Range] = []

    def end_of(piece: Piece, start: int) -> int:
        at = start + len(piece.lead) + len(piece.head)
        for child in piece.children:
            at = end_of(child, at)
        if not piece.group:
            found.append((at, at := at + len(piece.body)))
        return at + len(piece.foot) + len(piece.separator) + len(piece.tail)

    end_of(root, 0)
    return found


def lines_of(page: Piece) -> list[int]:
    """The line on which the body of each of the `leaves` begins."""
    ends = [found.end() for found in LINE_END.finditer(written(page))]
    return [bisect.bisect_right(ends, start) + 1 for start, _ in bodies(page)]
