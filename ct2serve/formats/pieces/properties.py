"""Java's `.properties` as pieces. A body begins with its separator, since a key may have none."""

from dataclasses import replace

from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.layout import Located, end_of_preamble, grouped, last_counting, visible
from ct2serve.formats.pieces.members import STRING
from ct2serve.formats.properties import LINE, is_entry, read_text
from ct2serve.text.pieces import Group, Piece


def cut(text: str) -> Piece:
    edits = Edits(text)
    placed = []
    for line in filter(is_entry, LINE.finditer(text)):
        key, value = (read_text(edits, *line.span(part)) for part in ("key", "value"))
        body = text[line.end("key") : line.end("value")]
        piece = Piece(head=line["key"], body=body, key=key, kind=STRING, text=visible(value))
        placed.append(Located(line.start("key"), line.end("value"), piece))
    opened = end_of_preamble(text, 0, placed[0].start) if placed else len(text.rstrip())
    return grouped(
        text, (0, len(text)), opened, last_counting(placed), Group((), space=edits.newline)
    )


def renewed(old: Piece, new: Piece) -> Piece:
    """The new value after the old separator, so that a column of values stays aligned."""
    separator = _parts(old)[0]
    return replace(new, body=separator + _parts(new)[1]) if separator.strip() else new


def _parts(piece: Piece) -> tuple[str, str]:
    """The separator and the value of a body."""
    line = next(LINE.finditer("_" + piece.body))
    return piece.body[: line.start("value") - 1], line["value"]
