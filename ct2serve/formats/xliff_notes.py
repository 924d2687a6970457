"""The notes of an XLIFF unit: warnings about its new targets go in, and stale ones go out."""

import functools
from collections.abc import Callable, Mapping, Sequence

from ct2serve.formats.edits import Edits
from ct2serve.formats.notes import is_stale
from ct2serve.formats.xml_tree import Element, escape, line_break_before
from ct2serve.text.unit import Code

_OURS_1 = 'from="ct2serve" annotates="target"'
_OURS_2 = 'category="ct2serve" appliesTo="target"'


def update_version_1(
    edits: Edits, unit: Element, parts: Mapping[int, str], kept: Sequence[str]
) -> None:
    """Notes follow the target. `parts` is as for `Edits.add_notes`, and `kept` has the words of
    the targets that stay."""
    remove(edits, _stale(unit, kept))
    last = max(unit.find("source", "seg-source", "target"), key=lambda element: element.end)
    _add_after(edits, last, parts, unit.prefix, _OURS_1)


def update_version_2(
    edits: Edits, unit: Element, parts: Mapping[int, str], kept: Sequence[str]
) -> None:
    """Notes stand in one `<notes>` before the segments, which must not be empty."""
    holder = next(iter(unit.find("notes")), None)
    stale = _stale(holder, kept) if holder else []
    if holder and len(holder.children) > len(stale):
        remove(edits, stale)
        _add_after(edits, holder.children[-1], parts, unit.prefix, _OURS_2)
    elif holder:
        _replace_holder(edits, unit, holder, parts)
    elif parts:
        _add_holder(edits, unit, parts)


def _add_after(
    edits: Edits, last: Element, parts: Mapping[int, str], prefix: str, attributes: str
) -> None:
    """Like every writer here, it holds no element, or all of the file's would stay in memory."""
    if parts:
        write = _notes_writer(prefix, attributes, line_break_before(edits, last))
        edits.add_notes(last.end, last.end, parts, write)


def _add_holder(edits: Edits, unit: Element, parts: Mapping[int, str]) -> None:
    following = unit.find("originalData", "segment", "ignorable")[0]
    gap, prefix = line_break_before(edits, following), unit.prefix

    def write(notes: list[str]) -> str:
        return _in_holder(notes, prefix, gap) + gap if notes else ""

    edits.add_notes(following.start, following.start, parts, write)


def _replace_holder(edits: Edits, unit: Element, holder: Element, parts: Mapping[int, str]) -> None:
    """For a `<notes>` of which no note stays. A person's XML comments in it move before it."""
    gap, start = line_break_before(edits, holder), _start_with_layout(edits, holder)
    comments = "".join(gap + each.written for each in holder.content() if isinstance(each, Code))
    without_notes, prefix = (
        comments if holder.children else edits.text[start : holder.end],
        unit.prefix,
    )

    def write(notes: list[str]) -> str:
        return comments + gap + _in_holder(notes, prefix, gap) if notes else without_notes

    edits.add_notes(start, holder.end, parts, write)


def _stale(parent: Element, kept: Sequence[str]) -> list[Element]:
    return [note for note in parent.find("note") if is_stale(note.inner, kept)]


def remove(edits: Edits, elements: list[Element]) -> None:
    """One that has a line to itself takes the line with it."""
    for element in elements:
        edits.replace(_start_with_layout(edits, element), element.end, "")


def _start_with_layout(edits: Edits, element: Element) -> int:
    gap = line_break_before(edits, element)
    return element.start - len(gap) * edits.text.endswith(gap, 0, element.start)


def _in_holder(notes: list[str], prefix: str, gap: str) -> str:
    deeper = gap and gap + ("\t" if gap.endswith("\t") else "  ")
    return f"<{prefix}notes>{_notes_writer(prefix, _OURS_2, deeper)(notes)}{gap}</{prefix}notes>"


@functools.lru_cache(maxsize=64)  # so that a file's units share it
def _notes_writer(prefix: str, attributes: str, gap: str) -> Callable[[list[str]], str]:
    opening, closing = f"{gap}<{prefix}note {attributes}>", f"</{prefix}note>"
    return lambda notes: "".join(opening + escape(note) + closing for note in notes)
