"""The space, commas and comments around pieces that come and go, in the translation's own style."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ct2serve.text.pieces import Group, Piece

_UP_TO_A_BLANK_LINE = re.compile(r"(?s).*\n[ \t\r]*+\n\s*+|\s*+")
_INDENTED_LINE = re.compile(r"(?<=\n)([ \t]*+)(?![\r\n])")
# What a formatter may change in a page's markup: space, bullets, numbers and underlines.
_STYLE = re.compile(r"[\s*+=#-]++|(?<!\d)\d++[.)]")


class Placed(NamedTuple):
    """A piece of the updated translation."""

    piece: Piece
    was_at: int | None  # its place in the existing translation, unless it is new
    fresh: Piece | None  # what a fresh translation has for it, unless a person added it


def with_body(old: Piece, fresh: Piece) -> Piece:
    """The fresh piece's content in the old piece's place."""
    if old.group or fresh.group:
        shifted = _shifted(fresh, _indent(fresh.lead), _indent(old.lead))
        return replace(shifted, lead=old.lead, separator=old.separator, tail=old.tail)
    around = {name: getattr(old, name) for name in ("lead", "head", "foot", "separator", "tail")}
    return replace(indented(fresh, old.indent), **around)


def indented(leaf: Piece, indent: str | None) -> Piece:
    if leaf.indent is None or indent is None or leaf.indent == indent:
        return leaf
    with_words, empty = re.escape(leaf.indent), re.escape(leaf.indent.rstrip())
    prefix = re.compile(rf"(?<=\n)(?:({with_words})(?=[^\r\n])|{empty}(?=[\r\n]))")
    body = prefix.sub(lambda found: indent.rstrip() if found[1] is None else indent, leaf.body)
    return replace(leaf, body=body, indent=indent)


def same_markup(one: str, other: str) -> bool:
    return _STYLE.sub("", one) == _STYLE.sub("", other)


def regrouped(old: Piece, fresh: Piece, placed: Sequence[Placed]) -> Piece:
    """The group `old` with these pieces. `fresh` is that group in a fresh translation."""
    assert old.group and fresh.group
    if [each.was_at for each in placed] == list(range(len(old.children))):
        pieces = [each.piece for each in placed]
    elif old.group.is_page:
        pieces = _page_pieces(placed, len(old.children))
    else:
        return _with_entries(old, fresh, placed)
    return replace(old, group=old.group._replace(pieces=tuple(pieces)))


def _page_pieces(placed: Sequence[Placed], count: int) -> list[Piece]:
    """A piece with a new neighbour gets the line ends that keep the two apart in the source."""

    def apart(own: str, of_source: str) -> str:
        needs_more = own.count("\n") < of_source.count("\n") and same_markup(own, of_source)
        return of_source if needs_more else own

    pieces = [each.piece for each in placed]
    for at in range(1, len(placed)):
        before, after = placed[at - 1 : at + 1]
        if before.was_at is not None and before.was_at + 1 == after.was_at:
            continue
        if neighbour := before.fresh or (after.fresh if before.was_at == count - 1 else None):
            foot = apart(pieces[at - 1].foot, neighbour.foot)
            pieces[at - 1] = replace(pieces[at - 1], foot=foot)
        if after.fresh:
            pieces[at] = replace(pieces[at], lead=apart(pieces[at].lead, after.fresh.lead))
    return pieces


def _with_entries(old: Piece, fresh: Piece, placed: Sequence[Placed]) -> Piece:
    assert old.group and fresh.group
    group, indents = old.group, (_indent(fresh.group.space), _indent(old.group.space))
    scales = bool(group.separator)  # between brackets, indentation has no meaning
    # What stands above the first piece, such as a licence, stays at the top.
    top = _parts(old.children[0].lead)[0] if old.children else group.space * bool(old.head)
    staying = {each.was_at for each in placed}
    pieces: list[Piece] = []
    done = 0  # how many of the old pieces have been passed
    for piece, was_at, twin in placed:
        if was_at is None:
            piece = _shifted(piece, *indents, scales)
            is_first = twin is fresh.children[0]
            lead = group.space + _parts(piece.lead)[1] if is_first else _new_lead(piece, group)
        else:
            lead = piece.lead if was_at else group.space + _parts(piece.lead)[1]
            gone = [at for at in range(done, was_at) if at not in staying]
            lead = _sections(old, gone) + _with_comment_moved(lead, twin, pieces, old, gone)
            done = max(done, was_at)
        pieces.append(replace(piece, lead=lead, separator=piece.separator or group.separator))
    if pieces:
        pieces[0] = replace(pieces[0], lead=top + pieces[0].lead.lstrip())
        last = old.children[-1].separator if old.children else ""
        pieces[-1] = replace(pieces[-1], separator=last)
    gone = [at for at in range(done, len(old.children)) if at not in staying]
    foot = ("" if pieces else top.rstrip()) + _sections(old, gone) + old.foot
    if not old.children and old.foot.strip() in ("", fresh.foot.strip()):
        if old.key and not old.foot.strip():
            old = replace(old, head=fresh.head)
        foot = _moved_lines(fresh.foot, *indents, scales)
    return replace(old, group=group._replace(pieces=tuple(pieces)), foot=foot)


def _parts(lead: str) -> tuple[str, str]:
    """What a blank line sets apart from the piece, and the piece's own comment."""
    found = _UP_TO_A_BLANK_LINE.match(lead)
    assert found
    return found[0], lead[found.end() :]


def _new_lead(piece: Piece, group: Group) -> str:
    is_on_own_line = "\n" in group.space and "\n" in piece.lead
    return piece.lead if is_on_own_line else group.space + piece.lead.lstrip()


def _sections(old: Piece, gone: Sequence[int]) -> str:
    """The comments above these pieces that are about more than the piece."""
    return "".join(_parts(old.children[at].lead)[0].rstrip() for at in gone if at)


def _with_comment_moved(
    lead: str, twin: Piece | None, before: Sequence[Piece], old: Piece, gone: Sequence[int]
) -> str:
    """A comment that heads a section follows the source, when the section's first piece changes."""
    assert old.group
    (space, own), wanted = _parts(lead), _parts(twin.lead)[1].strip() if twin else ""
    if not twin or own.strip() == wanted:
        return lead
    if own and before and _parts(before[-1].lead)[1].strip() == own.strip():
        return old.group.space + _parts(twin.lead)[1]
    for at in gone if wanted and not own else ():
        if (comment := _parts(old.children[at].lead)[1]).strip() == wanted:
            return space + comment
    return lead


def _indent(space: str) -> str:
    last_line = space.rpartition("\n")[2]
    return last_line if "\n" in space and last_line.isspace() else ""


def _shifted(piece: Piece, old: str, new: str, scales: bool = False) -> Piece:
    """A piece that stood at the indentation `old`, at the indentation `new`."""
    if old == new:
        return piece

    def moved(text: str) -> str:
        return _moved_lines(text, old, new, scales)

    if group := piece.group:
        children = tuple(_shifted(each, old, new, scales) for each in group.pieces)
        group = group._replace(pieces=children)
    body = piece.body if piece.indent is None else moved(piece.body)
    around = {name: moved(getattr(piece, name)) for name in ("lead", "head", "foot")}
    return replace(piece, body=body, group=group, **around)  # type: ignore[arg-type]


def _moved_lines(text: str, old: str, new: str, scales: bool) -> str:
    def moved(found: re.Match[str]) -> str:
        if scales and old and new:
            return new[0] * (len(found[1]) * len(new) // len(old))
        return new + found[1][len(old) :] if found[1].startswith(old) else found[1]

    return _INDENTED_LINE.sub(moved, text)
