"""YAML as a tree of pieces. A mapping is a keyed group, and a sequence is a list.

    title: &name Shop  # short        A value's anchor and tag are in its body.
    └head─┘└─ body ─┘└─ tail ┘

A leaf's `indent` is that of its key or dash, from which YAML counts the indentation of a block.
"""

import re
from dataclasses import replace

from ct2serve.formats import json_syntax
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.layout import end_of_preamble, visible
from ct2serve.formats.pieces.members import ARRAY, OBJECT, STRING, Comments, with_unique_keys
from ct2serve.formats.pieces.yaml_nodes import Node, documents, meaning
from ct2serve.formats.pieces.yaml_styles import renewed, restyled
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.ranges import skip
from ct2serve.text.readers.yaml_strings import InvalidYaml

__all__ = ["cut", "renewed", "restyled"]

_BREAKS = "\r\n\x85\u2028\u2029"
_COMMENTS = Comments(
    gap=re.compile(rf"(?:[ \t\ufeff{_BREAKS}]++|#[^{_BREAKS}]*+)*+"),
    tail=re.compile(rf"[ \t]*+(?:#[^{_BREAKS}]*+)?(?![^{_BREAKS}])"),
)
_REST_OF_LINE = re.compile(rf"[^{_BREAKS}]*+")
_PROPERTY = re.compile(r"[&!]\S*+")
_COMMENT_LINE = re.compile(r"(?:[ \t]*+[\r\n])++( *+)#[^\r\n]*+")
_KEEPS_LINE_ENDS = re.compile(r"[|>]\d?\+")
_LAST_LINE_END = re.compile(r"(?:\r\n?|\n)\Z")
_DOCUMENTS = "documents"


def cut(text: str) -> Piece:
    try:
        found = documents(text)
    except InvalidYaml as error:
        raise malformed("YAML", error.line, error.problem) from None
    return _Cutter(text).whole(found)


class _Cutter:
    """Each method takes the offset from which its piece is written, and returns where it ends."""

    def __init__(self, text: str) -> None:
        self._text, self._edits = text, Edits(text)

    def whole(self, found: list[Node]) -> Piece:
        """A file of several documents is a list of them."""
        pieces, at = [], 0
        for document in found:
            piece, at = self._document(document, at)
            pieces.append(piece)
        newline, rest = self._edits.newline, self._text[at:]
        if len(pieces) > 1:
            return Piece(group=Group(tuple(pieces), True, newline), foot=rest, kind=_DOCUMENTS)
        if pieces and (pieces[0].group or pieces[0].body):
            return replace(pieces[0], foot=pieces[0].foot + pieces[0].tail + rest, tail="")
        if not self._text.strip():
            return Piece(group=Group((), False, newline), foot=self._text, kind=OBJECT)
        # A file of comments says null, and what takes the place of that goes below them.
        start = len(pieces[0].lead) if pieces else len(self._text)
        return Piece(lead=self._text[:start], foot=self._text[start:], kind=STRING)

    def _document(self, document: Node, at: int) -> tuple[Piece, int]:
        (value,) = document.children
        if document.event.explicit:
            start = document.event.end_mark.index
            first = start - len("---")
        else:
            first = start = self._past_ends(at, value.start)
        piece, end = self._value(value, start, "")
        piece = replace(piece, lead=self._text[at:first], head=self._text[first:start] + piece.head)
        return self._with_tail(piece, end)

    def _past_ends(self, at: int, limit: int) -> int:
        """Past the `...` that may stand before a document."""
        while (dots := _COMMENTS.past_gap(self._text, at)) < limit:
            at = dots + len("...")
        return at

    def _value(self, node: Node, at: int, indent: str) -> tuple[Piece, int]:
        """The value that follows a colon or a dash. Its head is only what stands after that."""
        if node.children and not node.is_flow:
            return self._block(node, at, indent)
        if node.children and (cut := self._flow(node, at, indent)):
            return cut
        start, end = (node.start, self._end(node)) if node.end > node.start else (at, at)
        text = meaning(node)
        if node.is_block_scalar:
            text += self._missing_line_end(node)
        head, body = self._text[at:start], self._text[start:end]
        return Piece(head=head, body=body, text=visible(text), kind=node.kind, indent=indent), end

    def _end(self, node: Node) -> int:
        """A block's last line end belongs to what follows. So do blank lines that it drops."""
        if not node.is_block_scalar:
            return node.end
        written = self._text[node.start : node.end]
        if _KEEPS_LINE_ENDS.match(self._block_header(node)):
            return node.start + len(_LAST_LINE_END.sub("", written))
        last = node.start + len(written.rstrip(" " + _BREAKS))
        return skip(_REST_OF_LINE, self._text, last, node.end)

    def _missing_line_end(self, node: Node) -> str:
        """A block that ends the file without a line end gains one when a key is added after it."""
        value = node.event.value
        is_stripped = "-" in self._block_header(node).partition("#")[0]
        return "\n" * bool(value and not value.endswith("\n") and not is_stripped)

    def _block_header(self, node: Node) -> str:
        start = _COMMENTS.past_gap(self._text, self._past_properties(node.start, node.end))
        return self._text[start : start + len("|2+")]

    def _past_properties(self, at: int, limit: int) -> int:
        """Past the anchor and tag that begin before `limit`."""
        while found := _PROPERTY.match(self._text, _COMMENTS.past_gap(self._text, at), limit):
            at = found.end()
        return at

    def _block(self, node: Node, at: int, outer: str) -> tuple[Piece, int]:
        # The parser is at the first token of the collection, or just past a dash with no indent.
        token = node.event.end_mark.index
        head_end = self._past_properties(at, token)
        first = _COMMENTS.past_gap(self._text, head_end)
        if head_end:  # a comment on the first line of the file is about the first key
            head_end = _COMMENTS.past_tail(self._text, head_end)
        head_end = end_of_preamble(self._text, head_end, first)
        if head_end >= (line_start := self._edits.line_start(first)):
            head_end = first
        indent, pieces, end = " " * (first - line_start), [], head_end
        for key, value in _entries(node):
            first = _COMMENTS.past_gap(self._text, end)
            if key:
                piece, piece_end = self._member(key, value, first, indent)
            else:
                piece, piece_end = self._value(value, first + 1, indent)
                piece = replace(piece, head="-" + piece.head)
            piece, end = self._with_tail(replace(piece, lead=self._text[end:first]), piece_end)
            pieces.append(piece)
        foot_end = self._past_own_comments(end, indent) if indent > outer else end
        group = _group(node, pieces, self._edits.newline + indent, "")
        head, foot = self._text[at:head_end], self._text[end:foot_end]
        return Piece(head=head, group=group, foot=foot, kind=_kind(node)), foot_end

    def _past_own_comments(self, at: int, indent: str) -> int:
        """Comments after a group's last piece are its own, if they are indented as far."""
        while (line := _COMMENT_LINE.match(self._text, at)) and line[1].startswith(indent):
            at = line.end()
        return at

    def _flow(self, node: Node, at: int, indent: str) -> tuple[Piece, int] | None:
        """None for a pair with no braces of its own, as in `[a: b]`, which is one leaf."""
        opened = node.event.end_mark.index
        if opened == node.start or self._text[opened - 1] not in "[{":
            return None
        pieces: list[Piece] = []
        end = head_end = _COMMENTS.past_tail(self._text, opened)
        space = " "
        for key, value in _entries(node):
            first = _COMMENTS.past_gap(self._text, end)
            if len(pieces) < 2:
                space = json_syntax.space_before(self._edits, first) or " "
            piece, piece_end = (
                self._member(key, value, first, indent)
                if key
                else self._value(value, first, indent)
            )
            own_indent = piece.indent if "\n" in piece.body else None
            piece = replace(piece, lead=self._text[end:first], indent=own_indent)
            piece, end = _COMMENTS.with_comma(piece, self._text, piece_end)
            pieces.append(piece)
        head, foot = self._text[at:head_end], self._text[end : node.end]
        group = _group(node, pieces, space, ",")
        return Piece(head=head, group=group, foot=foot, kind=_kind(node)), node.end

    def _member(self, key: Node, value: Node, first: int, indent: str) -> tuple[Piece, int]:
        _, start = self._value(key, first + (key.start > first), indent)  # past any `?`
        colon = _COMMENTS.past_gap(self._text, start)
        # `? key` and `{key}` have no colon, and their empty value is marked at the next token.
        if self._text.startswith(":", colon) and value.start > colon:
            start = colon + 1
        piece, end = self._value(value, start, indent)
        name = key.event.value if key.is_scalar else meaning(key)
        return replace(piece, head=self._text[first:start] + piece.head, key=name), end

    def _with_tail(self, piece: Piece, end: int) -> tuple[Piece, int]:
        tail = self._text[end : _COMMENTS.past_tail(self._text, end)]
        return replace(piece, tail=tail), end + len(tail)


def _entries(node: Node) -> list[tuple[Node | None, Node]]:
    if node.is_list:
        return [(None, item) for item in node.children]
    return list(zip(node.children[::2], node.children[1::2], strict=True))


def _group(node: Node, pieces: list[Piece], space: str, separator: str) -> Group:
    members = tuple(pieces) if node.is_list else with_unique_keys(pieces)
    return Group(members, node.is_list, space, separator)


def _kind(node: Node) -> str:
    return ARRAY if node.is_list else OBJECT
