"""Where the pieces of a page are written, and the page that they make."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ct2serve.text.pieces import Group, Piece


class Part(NamedTuple):
    """A piece whose body is the range from `start` to `end`. Its foot ends at `stop`."""

    start: int
    end: int
    stop: int
    kind: str
    text: str
    is_prose: bool
    indent: str | None = None


def path(names: Iterable[str]) -> str:
    return "/".join(filter(None, names))


def page_of(text: str, parts: Sequence[Part]) -> Piece:
    """What stands between a foot and the next body is a lead. The last foot takes what is left."""
    pieces, done = [], 0
    for index, part in enumerate(parts, 1):
        stop = part.stop if index < len(parts) else len(text)
        pieces.append(
            Piece(
                lead=text[done : part.start],
                body=text[part.start : part.end],
                foot=text[part.end : stop],
                kind=part.kind,
                text=part.text
                if part.text.strip()
                else ascii(part.text),  # `&nbsp;` is not missing
                indent=part.indent,
                is_prose=part.is_prose,
            )
        )
        done = stop
    return Piece(group=Group(tuple(pieces), is_list=True, is_page=True), foot=text[done:])
