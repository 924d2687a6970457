"""Android's resources as pieces. Plurals are groups by quantity, and a string array is a list."""

import functools
from dataclasses import replace

from ct2serve.bundle.errors import quoted
from ct2serve.formats.android import is_reference, is_translatable, read_content
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces import elements
from ct2serve.formats.pieces.elements import container, element_of, leaf, said, said_whole
from ct2serve.formats.pieces.elements import mended as mended
from ct2serve.formats.pieces.layout import visible
from ct2serve.formats.pieces.members import OTHER, STRING
from ct2serve.formats.xml_tree import Element, escape, fragment, read_tree, with_attributes
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.unit import spelled

_GROUPS = ("plurals", "string-array")
_OF_THE_SOURCE = ("formatted", "translatable", "translate", "type")  # attributes that follow it


def cut(text: str) -> Piece:
    edits = Edits(text)
    if not text.strip():
        return Piece(group=Group(()), foot=text)
    root = read_tree(edits, "XML")
    if root.tag != "resources":
        problem = f"begins the element {quoted(root.tag)}. Expected Android's resources."
        raise malformed("XML", edits.line(root.start), problem)
    resource = functools.partial(_resource, edits, is_translatable(root))
    return container(edits, root, resource, (0, len(text)))


def _resource(edits: Edits, may_translate: bool, element: Element) -> Piece | None:
    if "name" not in element.attributes:
        return None
    kind = element.get("type") if element.tag == "item" else element.tag
    if kind in _GROUPS:
        item = functools.partial(_item, edits)
        piece = replace(container(edits, element, item, is_list=kind != "plurals"), kind=kind)
        has_words = not all(map(is_reference, element.children)) or not element.children
    elif kind == "string":
        piece, has_words = _string(edits, element), not is_reference(element)
    else:
        piece, has_words = replace(leaf(edits, element, "", said_whole(element)), kind=OTHER), False
    is_needed = has_words and may_translate and is_translatable(element)
    return replace(piece, key=_key(element, kind), is_optional=not is_needed)


def _key(element: Element, kind: str) -> str:
    """Such as `save`, `plurals/files` or `no_card (tablet)`. All arrays share one set of names."""
    prefix = "" if kind == "string" else f"{kind.rpartition('-')[2]}/"
    product = element.get("product")
    return prefix + element.get("name") + f" ({product})" * (product not in ("", "default"))


def _item(edits: Edits, element: Element) -> Piece | None:
    if element.tag != "item":
        return None
    return replace(_string(edits, element), key=element.get("quantity"))


def _string(edits: Edits, element: Element) -> Piece:
    text = spelled(read_content(edits, element), escape)
    text = said(fragment(text)) if "<" in text else text
    if text.startswith(("@", "?")) and not is_reference(element):
        text = "\\" + text
    return Piece(body=element.written, kind=STRING, text=visible(text))


def renewed(old: Piece, new: Piece) -> Piece:
    """The new element, with the attributes that people gave the old one, such as `tools:ignore`."""
    before, after = element_of(old), element_of(new)
    added = [name for name in before.attributes if name not in (*after.attributes, *_OF_THE_SOURCE)]
    opening = with_attributes(after.start_tag, {name: before.get(name) for name in added})
    return replace(new, body=opening + new.body[after.inner_start :])


def prepared(text: str, skeleton_text: str) -> str:
    return elements.with_end_tags(text, skeleton_text, "resources", *_GROUPS)
