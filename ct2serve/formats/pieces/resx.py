""".NET's `.resx` as pieces. All but strings are optional, since .NET falls back on the source's."""

import functools
from dataclasses import replace

from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces import elements
from ct2serve.formats.pieces.elements import container, element_of, leaf, said, said_whole
from ct2serve.formats.pieces.elements import mended as mended
from ct2serve.formats.pieces.layout import visible
from ct2serve.formats.pieces.members import OTHER, STRING
from ct2serve.formats.resx import is_string, read_root
from ct2serve.formats.xml_tree import Element
from ct2serve.text.pieces import Group, Piece


def cut(text: str) -> Piece:
    edits = Edits(text)
    if not text.strip():
        return Piece(group=Group(()), foot=text)
    root = read_root(edits)
    first = next((each.start for each in root.find("data")), len(text))
    return container(edits, root, functools.partial(_entry, edits, first), (0, len(text)))


def _entry(edits: Edits, first: int, element: Element) -> Piece | None:
    """What precedes the first `data` is the file's header."""
    if element.start < first:
        return None
    name = element.get("alias") or element.get("name")
    if element.tag == "data" and is_string(element):
        values = element.find("value") if element.children else [element]
        text = visible(said(values[0])) if values else ""
        return replace(leaf(edits, element, name, text), kind=STRING)
    key = name if element.tag == "data" else f"{element.name}/{name}"
    return replace(leaf(edits, element, key, said_whole(element)), kind=OTHER, is_optional=True)


def renewed(old: Piece, new: Piece) -> Piece:
    """The new value in the old element, which may hold a translator's comment."""
    before, after = element_of(old).find("value"), element_of(new).find("value")
    if not (before and after and old.kind == new.kind == STRING):
        return new
    body = old.body[: before[0].start] + after[0].written + old.body[before[0].end :]
    return replace(new, body=body, indent=None)


def prepared(text: str, skeleton_text: str) -> str:
    return elements.with_end_tags(text, skeleton_text, "root")
