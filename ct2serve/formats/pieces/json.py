"""JSON as a tree of pieces. An object is a keyed group, and an array is a list."""

import re
from dataclasses import replace

from ct2serve.formats import json_syntax
from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.layout import visible
from ct2serve.formats.pieces.members import ARRAY, OBJECT, OTHER, STRING, Comments, with_unique_keys
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.ranges import skip

_COMMENTS = Comments(
    gap=re.compile(rf"(?:\s++|{json_syntax.COMMENT})*+"),
    tail=re.compile(rf"(?:[ \t]++|{json_syntax.COMMENT})*+(?=[\r\n])"),
)
_SPACE = re.compile(r"\s*+")
_COLON = re.compile(r"[\s:]*+")
_ARB_NOTE = re.compile(r"@[^@\s]\S*+")  # only the template needs a message's description
_FIRST_INDENT = re.compile(r'[\r\n]([ \t]++)["\[{]')


def cut(text: str) -> Piece:
    return Cutter(text).whole() if text.strip() else Piece(group=Group(()), foot=text, kind=OBJECT)


class Cutter:
    def __init__(self, text: str) -> None:
        self.text, self._edits = text, Edits(text)
        self.plain = json_syntax.validated(self._edits)
        self._step = found[1] if (found := _FIRST_INDENT.search(text)) else ""

    def whole(self) -> Piece:
        start = _COMMENTS.past_gap(self.text, 0)
        root, end = self.value((), start, self._edits.newline if self._step else "")
        return replace(root, lead=self.text[:start], foot=root.foot + self.text[end:])

    def value(self, path: tuple[str, ...], start: int, space: str) -> tuple[Piece, int]:
        """The value that begins here, and its end. `space` is that of the group that holds it."""
        if self.plain[start] in "[{":
            return self._group(path, start, space)
        value, end = json_syntax.value_at(self.plain, start)
        body = self.text[start:end]
        if value is None or isinstance(value, str):  # null is how some tools write "not translated"
            return Piece(body=body, text=visible(value or ""), kind=STRING), end
        return Piece(body=body, text=body, kind=OTHER), end

    def _group(self, path: tuple[str, ...], start: int, outer: str) -> tuple[Piece, int]:
        is_list = self.plain[start] == "["
        at = head_end = _COMMENTS.past_tail(self.text, start + 1)
        pieces: list[Piece] = []
        space = outer + self._step if outer.strip(" ") else outer
        while self.plain[first := skip(_SPACE, self.plain, at, len(self.plain))] not in "]}":
            if len(pieces) < 2:  # the second shows the spacing best, if there is one
                space = json_syntax.space_before(self._edits, first)
                space = space or " " * bool(outer and not pieces)
            piece, end = self._member(path, first, space, is_list)
            piece = replace(piece, lead=self.text[at:first])
            piece, at = _COMMENTS.with_comma(piece, self.text, end)
            pieces.append(piece)
        members = tuple(pieces) if is_list else with_unique_keys(pieces)
        piece = Piece(
            head=self.text[start:head_end],
            group=Group(members, is_list, space, ","),
            foot=self.text[at : first + 1],
            kind=ARRAY if is_list else OBJECT,
        )
        return piece, first + 1

    def _member(
        self, path: tuple[str, ...], first: int, space: str, is_item: bool
    ) -> tuple[Piece, int]:
        key, start = "", first
        if not is_item:
            key, key_end = json_syntax.value_at(self.plain, first)
            start = skip(_COLON, self.plain, key_end, len(self.plain))
        piece, end = self.value((*path, key), start, space)
        head = self.text[first:start] + piece.head
        is_optional = not path and bool(_ARB_NOTE.fullmatch(key))
        return replace(piece, head=head, key=key, is_optional=is_optional), end
