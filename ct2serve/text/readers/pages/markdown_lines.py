"""The blocks of a Markdown page that hold no others, with their lines and those lines' prefixes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it.token import Token

from ct2serve.text.ranges import skip

_SPACE = re.compile(r"[ \t]*+")
_MARKERS = {
    "quote": re.compile(r"[ \t]*+>"),
    "list": re.compile(r"[ \t]*+(?:[-+*]|\d++[.)])"),
    "footnote": re.compile(r"[ \t]*+\[\^[^\]]++\]:"),
    "definition": re.compile(r"[ \t]*+:(?=[ \t]++\S)"),
}
_CONTAINERS = {"blockquote": "quote", "list_item": "list", "footnote_reference": "footnote"}
_LEAVES = {
    "paragraph_open": "paragraph", "heading_open": "heading", "fence": "code", "code_block": "code",
    "math_block": "math", "math_block_label": "math", "html_block": "html", "definition": "link",
    "hr": "rule", "tag_line": "tags", "syntax_line": "line", "tr_open": "table/row",
}  # fmt: skip
_ONLY_MARKERS = re.compile(r"(?:[ \t>]|[-+*](?!\S)|\d++[.)](?!\S)|\[\^[^\]]++\]:)*+")


class Container(NamedTuple):
    name: str  # none if its content is merely indented, as it may be inside a component
    row: int


class Leaf(NamedTuple):
    name: str
    first: int  # row
    last: int
    containers: tuple[Container, ...]
    token: Token


def leaves(tokens: Sequence[Token], lines: Sequence[str]) -> list[Leaf]:
    """Lines that the parser skips, such as a box's options, go with the block above them."""
    found = list(_leaves(tokens, lines))
    limits = [*(leaf.first for leaf in found[1:]), len(lines)]
    for index, (leaf, limit) in enumerate(zip(found, limits, strict=False)):
        last = max(leaf.first, min(leaf.last, limit - 1))
        while last > leaf.first and not lines[last][column(lines, last, leaf.containers) :].strip():
            last -= 1
        skipped = (row for row in range(last + 1, limit) if not _ONLY_MARKERS.fullmatch(lines[row]))
        found[index] = leaf._replace(last=max(skipped, default=last))
    return found


def _leaves(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[Leaf]:
    containers: tuple[Container, ...] = ()
    for index, token in enumerate(tokens):
        element = token.type.rpartition("_")[0]
        if token.nesting < 0:
            containers = containers[: -1 if element in (*_CONTAINERS, "body") else None]
        if not token.map:
            continue
        row, end = token.map
        if element in _CONTAINERS:
            containers += (Container(_CONTAINERS[element], row),)
        elif element == "body":
            above = tokens[index - 1]
            is_box = above.type == "syntax_line" and above.map == [row, row + 1]
            marker = _MARKERS["definition"].match(lines[row], column(lines, row, containers))
            containers += (Container("box" if is_box else "definition" if marker else "", row),)
        elif token.type == "tr_open" and tokens[index - 1].type == "thead_open":
            yield Leaf("table/head", row, row, containers, token)
            yield Leaf("table/rule", row + 1, row + 1, containers, token)
        elif token.type == "heading_open":
            yield Leaf(token.tag, row, end - 1, containers, tokens[index + 1])
        elif token.type in _LEAVES:
            yield Leaf(_LEAVES[token.type], row, end - 1, containers, token)


def column(lines: Sequence[str], row: int, containers: Sequence[Container]) -> int:
    """Where the markers of its containers end in a line. White space may follow."""
    at, line = 0, lines[row]
    for name, first in containers:
        if name == "quote" or (first == row and name in _MARKERS):
            at = skip(_MARKERS[name], line, at, len(line))
    return at


def prefix(lines: Sequence[str], row: int, containers: Sequence[Container]) -> str:
    """What stands before the content of a line."""
    return lines[row][: skip(_SPACE, lines[row], column(lines, row, containers), len(lines[row]))]


def continued(prefix: str) -> str:
    """What a further line has in the place of a first line's prefix."""
    return re.sub(r"[^>\t]", " ", re.sub(r"\[\^[^\]]++\]:[ \t]*+", "    ", prefix))
