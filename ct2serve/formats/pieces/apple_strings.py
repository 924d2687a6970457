"""Apple's `.strings` as pieces. A body is a whole entry, since `"key";` has no value to replace."""

import re
from dataclasses import replace

from ct2serve.formats.apple_strings import GAP, read_entries, read_text
from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.layout import Located, end_of_preamble, grouped, last_counting, visible
from ct2serve.formats.pieces.members import STRING
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.ranges import skip

_TAIL = re.compile(r"(?:(?:[ \t]++|//[^\r\n\u2028\u2029]*+|(?>/\*(?s:.*?)\*/))++(?=[\r\n]|\Z))?")
_INDENT = re.compile(r"[\r\n]([ \t]*+)\Z")


def cut(text: str) -> Piece:
    edits = Edits(text)
    placed = []
    for key, value, end in read_entries(edits):
        last = value or key
        piece = Piece(
            body=text[key.start() : end],
            key=read_text(edits, key),
            kind=STRING,
            text=visible(read_text(edits, last)),
        )
        placed.append(Located(key.start(), end, piece))
    first = skip(GAP, text, 0, len(text))
    if text.startswith("{", first):
        opened = first + 1
    else:
        opened = end_of_preamble(text, 0, first) if placed else len(text.rstrip())
    indent = _INDENT.search(text, 0, placed[0].start) if placed else None
    group = Group((), space=edits.newline + (indent[1] if indent else ""))
    return grouped(text, (0, len(text)), opened, last_counting(placed), group, _TAIL)


def renewed(old: Piece, new: Piece) -> Piece:
    """The new value, among the spaces and comments that stood around the old one."""
    before, after = (next(read_entries(Edits(each.body))).value for each in (old, new))
    if not (before and after):
        return new
    return replace(new, body=old.body[: before.start()] + after[0] + old.body[before.end() :])
