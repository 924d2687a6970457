"""Moving a person's targets and notes from one XLIFF unit into the unit that replaces it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ct2serve.formats import notes, xliff_notes
from ct2serve.formats.edits import Edits
from ct2serve.formats.pieces.elements import element_of, said_whole
from ct2serve.formats.xml_tree import Element, line_break_before, set_attributes, with_attributes
from ct2serve.text.pieces import Piece

_REVIEW_1 = {"state": "needs-review-translation"}
_REVIEW_2 = {"state": "initial", "subState": "ct2serve:needs-review"}
_BY_A_MACHINE = re.compile(r"""\sstate-qualifier\s*=\s*(["'])mt-suggestion\1""")


class Segment(NamedTuple):
    element: Element  # a `<segment>` or `<ignorable>`, or in version 1 the unit itself
    source: Element | None
    target: Element | None


def segments(unit: Element) -> Iterator[Segment]:
    for each in unit.find("segment", "ignorable") if unit.name == "unit" else [unit]:
        sources = each.find("source", "seg-source")
        yield Segment(each, sources[-1] if sources else None, _first(each, "target"))


def _first(parent: Element, name: str) -> Element | None:
    return next(iter(parent.find(name)), None)


def carried_body(old: Piece, new: Piece) -> str:
    """The new unit with the old one's targets and notes, in a state that asks for review."""
    before, edits = element_of(old), Edits(renewed(old, new).body)
    after = element_of(Piece(body=edits.text))
    ours = list(segments(after))
    for (segment, source, target), written in zip(ours, _targets(before, ours), strict=True):
        if segment is after:
            written = _for_review(written)
            if segment.get("approved") == "yes":
                set_attributes(edits, segment, {"approved": "no"})
        elif segment.name == "segment":
            set_attributes(edits, segment, _REVIEW_2)
        if target and written:
            edits.replace(target.start, target.end, written)
        elif target:
            xliff_notes.remove(edits, [target])
        elif source and written:
            edits.replace(source.end, source.end, line_break_before(edits, source) + written)
    _add_original_data(edits, before, after)
    return edits.render([])


def _targets(before: Element, ours: list[Segment]) -> list[str]:
    """A target for each new segment. If the unit is split otherwise now, the first takes all."""
    theirs = list(segments(before))
    if [each.element.name for each in theirs] == [each.element.name for each in ours]:
        return [each.target.written if each.target else "" for each in theirs]
    parts = []
    for number, (segment, source, target) in enumerate(theirs, 1):
        if shown := target or (source if segment.name == "ignorable" else None):
            order = shown.get("order")
            parts.append((int(order) if order.isdecimal() else number, shown.inner))
    first = next((each for each in ours if each.element.name != "ignorable"), None)
    tag, whole = (
        before.tag.removesuffix(before.name) + "target",
        "".join(p for _, p in sorted(parts)),
    )
    return [f"<{tag}>{whole * (each is first)}</{tag}>" for each in ours]


def _for_review(written: str) -> str:
    if not written:
        return ""
    target = element_of(Piece(body=written))
    opening = with_attributes(_BY_A_MACHINE.sub("", target.start_tag), _REVIEW_1)
    return opening + written[target.inner_start :]


def _add_original_data(edits: Edits, before: Element, after: Element) -> None:
    """The codes of a carried target may refer to data that the new source no longer has."""
    theirs, ours = _first(before, "originalData"), _first(after, "originalData")
    if theirs and ours and ours.children:
        known, last = {data.get("id") for data in ours.children}, ours.children[-1]
        missing = [data for data in theirs.children if data.get("id") not in known]
        _insert(edits, last.end, last, missing)
    elif theirs and not ours:
        _insert_before_segments(edits, after, theirs.written)


def renewed(old: Piece, new: Piece) -> Piece:
    """The new unit, with the notes and suggestions that people added to the old one."""
    before, after, edits = element_of(old), element_of(new), Edits(new.body)
    ours = _notes(after)
    # A note of the source, such as its location, replaces the old note with the same attributes.
    known = {
        *map(said_whole, ours),
        *(n.start_tag for n in ours if n.name == "note" and n.attributes),
    }
    kept = [
        note
        for note in _notes(before)
        if not ({said_whole(note), note.start_tag} & known or notes.is_ours(note.inner))
    ]
    if not kept or not after.children:
        return new
    if after.name != "unit" or ours:
        last = (ours or after.find("source", "seg-source", "target"))[-1]
        _insert(edits, last.end, last, kept)
    else:
        tag = after.tag.removesuffix(after.name) + "notes"
        inner = "".join(note.written for note in kept)
        _insert_before_segments(edits, after, f"<{tag}>{inner}</{tag}>", "originalData")
    return replace(new, body=edits.render([]), indent=None if old.indent is None else new.indent)


def _notes(unit: Element) -> list[Element]:
    return (_first(unit, "notes") or unit).find("note", "alt-trans")


def _insert(edits: Edits, offset: int, sibling: Element, added: list[Element]) -> None:
    gap = line_break_before(edits, sibling)
    edits.replace(offset, offset, "".join(gap + each.written for each in added))


def _insert_before_segments(edits: Edits, unit: Element, written: str, *others: str) -> None:
    for first in unit.find(*others, "segment", "ignorable")[:1]:
        edits.replace(first.start, first.start, written + line_break_before(edits, first))
