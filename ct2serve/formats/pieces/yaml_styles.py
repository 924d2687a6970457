"""A fresh piece of YAML in the style that its place in the translation allows.

A tool may have written the translation with dashes where its source has brackets, or the reverse.
A leaf of one line between brackets is known by having no `indent`.
"""

import re
from dataclasses import replace

from ct2serve.formats.pieces.members import STRING
from ct2serve.formats.pieces.yaml_nodes import documents
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.readers.yaml_strings import Scalar, spelled

_BLOCK_HEADER = re.compile(r"(?:[&!]\S*+ ++)*+[|>][-+\d]*+([^\r\n]*+)")


def renewed(old: Piece, new: Piece) -> Piece:
    """The new leaf, with a body that can take the place of the old one's."""
    own, fresh = _BLOCK_HEADER.match(old.body), _BLOCK_HEADER.match(new.body)
    comment = own[1].rstrip() if own else ""
    body = new.body
    if old.indent is None and new.indent is not None:
        body = _on_one_line(new, in_flow=True)
    elif fresh and old.tail:  # the comment would become a part of the block
        body = _on_one_line(new, in_flow=False)
    elif fresh and comment:
        body = body[: fresh.start(1)] + comment + body[fresh.end() :]
    elif body:
        body += comment
    needs_space = bool(body) and old.head.endswith((":", "-"))
    return replace(new, body=" " * needs_space + body)


def restyled(piece: Piece, group: Group) -> Piece:
    """A new piece, as one of this group."""
    has_dash = group.is_list and piece.head.startswith("-")
    if not group.separator:
        dash = "- " * (group.is_list and not has_dash)
        return replace(piece, head=dash + piece.head, separator="")
    head = piece.head[1:].lstrip() if has_dash else piece.head
    if piece.group:
        return _in_brackets(replace(piece, head=head), piece.group)
    if piece.indent is None:
        return piece
    body = _on_one_line(piece, in_flow=True)
    return replace(piece, head=_spaced(head), body=body, tail="", indent=None)


def _in_brackets(piece: Piece, group: Group) -> Piece:
    """The source's comments inside it are left out."""
    if group.separator:
        return piece
    inner, last = group._replace(space=" ", separator=","), len(group.pieces) - 1
    pieces = tuple(
        replace(restyled(each, inner), lead=" " * bool(at), separator="," * (at < last))
        for at, each in enumerate(group.pieces)
    )
    opening, closing = ("[", "]") if group.is_list else ("{", "}")
    head = _spaced(piece.head) + opening
    return replace(piece, head=head, group=inner._replace(pieces=pieces), foot=closing)


def _spaced(head: str) -> str:
    return head and head.rstrip() + " "


def _on_one_line(leaf: Piece, in_flow: bool) -> str:
    if not leaf.text or leaf.kind != STRING:
        return leaf.body or "~"
    (document,) = documents(f"{leaf.indent}- {leaf.body}\n")
    event = document.children[0].children[0].event
    scalar = Scalar((), False, event.value, event.style, in_flow, 0, 0)
    return f"&{event.anchor} " * bool(event.anchor) + spelled(scalar, event.value)
