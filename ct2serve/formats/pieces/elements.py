"""What the pieces of Android's resources, `.resx` and XLIFF share. A leaf is a whole element."""

import html
import re
import statistics
from collections.abc import Callable, Iterator

from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.layout import Located, end_of_preamble, grouped
from ct2serve.formats.xml_tree import (
    Element,
    escape,
    fragment,
    line_break_before,
    read_tree,
    set_attributes,
)
from ct2serve.text.characters import LINE_END
from ct2serve.text.pieces import Group, Piece
from ct2serve.text.ranges import Range
from ct2serve.text.unit import Code

_TAIL = re.compile(r"(?:(?:[ \t]++|(?><!--(?s:.*?)-->))++(?=[\r\n]))?")
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_LAYOUT = re.compile(r"[ \t\n]+")
_STEP = "    "


def container(
    edits: Edits,
    holder: Element,
    piece_of: Callable[[Element], Piece | None],
    whole: Range | None = None,
    is_list: bool = False,
) -> Piece:
    """A group of the holder's children. `whole` is its range, if that is wider than the holder."""
    placed: list[Located] = []
    opened = holder.inner_start
    for child in holder.children:
        if piece := piece_of(child):
            placed.append(Located(child.start, child.end, piece))
        elif not placed:
            opened = child.end
    if placed:
        # A blank line inside a comment ends nothing.
        lead = _COMMENT.sub(lambda each: "-" * len(each[0]), edits.text[opened : placed[0].start])
        opened += end_of_preamble(lead, 0, len(lead))
    else:
        opened += len(edits.text[opened : holder.inner_end].rstrip())
    gaps = [line_break_before(edits, child) for child in holder.children]
    deeper = (line_break_before(edits, holder) or edits.newline) + _STEP
    group = Group((), is_list, statistics.mode(gaps) if gaps else deeper)
    return grouped(edits.text, whole or (holder.start, holder.end), opened, placed, group, _TAIL)


def leaf(edits: Edits, element: Element, key: str, text: str) -> Piece:
    """Its lines may be indented anew only if none of them begins inside a text."""
    gap = line_break_before(edits, element)
    is_movable = gap and not any(map(LINE_END.search, _texts(element)))
    indent = gap.lstrip("\r\n") if is_movable else None
    return Piece(body=element.written, key=key, kind=element.name, text=text, indent=indent)


def _texts(element: Element) -> Iterator[str]:
    has_words = any(isinstance(part, str) and part.strip() for part in element.content())
    if has_words or not element.children or element.name in ("source", "target"):
        yield element.inner
    else:
        for child in element.children:
            yield from _texts(child)


def element_of(piece: Piece) -> Element:
    return fragment(piece.body).children[0]


def said(element: Element, keep_space: bool = True) -> str:
    """Its content as XML, in one spelling whatever its quotation marks, escapes and comments."""
    text = "".join(map(_spelled, element.content()))
    if keep_space:
        return text

    def unwrapped(space: re.Match[str]) -> str:
        if "\n" not in space[0] or space[0].endswith("\n"):
            return space[0]
        return "" if space.start() == 0 or space.end() == len(text) else " "

    return _LAYOUT.sub(unwrapped, text)


def said_whole(element: Element) -> str:
    """As `said`, with the element's own tags and without the space between its children."""
    return " ".join(_spelled(element).split()).replace("> ", ">").replace(" <", "<")


def _spelled(part: str | Code | Element) -> str:
    if isinstance(part, str):
        return escape(part)
    if isinstance(part, Code):
        return part.written if part.written.startswith("&") else ""
    names = sorted(name for name in part.attributes if not name.startswith("xmlns"))
    values = "".join(f' {name}="{html.escape(part.get(name))}"' for name in names)
    return f"<{part.tag}{values}>{said(part)}</{part.tag}>"


def with_end_tags(text: str, skeleton_text: str, *names: str) -> str:
    """The file, in which a group such as `<resources/>` has an end tag, so that it can take pieces.

    One that is empty in the source too stays as it is.
    """
    edits = Edits(text)
    if empty := [e for e in _named(read_tree(edits, "XML"), names) if e.inner_start == e.end]:
        models = _named(fragment(skeleton_text), names)
        filled = {_identity(each) for each in models if each.children}
        for each in (each for each in empty if _identity(each) in filled):
            gap = line_break_before(edits, each) or edits.newline
            edits.replace(each.start, each.end, f"{each.written[:-2].rstrip()}>{gap}</{each.tag}>")
        return edits.render([])
    return text


def _named(element: Element, names: tuple[str, ...]) -> Iterator[Element]:
    if element.name in names:
        yield element
    for child in element.children:
        yield from _named(child, names)


def _identity(element: Element) -> tuple[str, ...]:
    return element.name, element.get("name"), element.get("id")


def mended(text: str, skeleton_text: str) -> str:
    """The result, declaring UTF-8 and each namespace that came in with a piece of the source."""
    edits = Edits(text)
    root = read_tree(edits, "XML")
    if missing := set(_undeclared(root, ())) - {"xmlns:xml", "xmlns:xmlns"}:
        known = dict(_declarations(fragment(skeleton_text)))
        set_attributes(edits, root, {name: known[name] for name in sorted(missing & set(known))})
    return edits.render([])


def _undeclared(element: Element, around: tuple[Element, ...]) -> Iterator[str]:
    around = (*around, element)
    for name in (element.tag, *element.attributes):
        prefix, colon, _ = name.partition(":")
        if colon and not any(f"xmlns:{prefix}" in each.attributes for each in around):
            yield f"xmlns:{prefix}"
    for child in element.children:
        yield from _undeclared(child, around)


def _declarations(element: Element) -> Iterator[tuple[str, str]]:
    for child in element.children:
        yield from _declarations(child)
    yield from ((name, element.get(name)) for name in element.attributes if "xmlns:" in name)
