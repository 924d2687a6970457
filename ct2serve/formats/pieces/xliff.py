"""XLIFF 1.2 and 2 as pieces. Files and groups are groups, and a unit is a leaf, keyed by its id."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_language, same_language
from ct2serve.formats.pieces import elements
from ct2serve.formats.pieces.elements import container, element_of, leaf, said, said_whole
from ct2serve.formats.pieces.layout import visible
from ct2serve.formats.pieces.xliff_units import carried_body, segments
from ct2serve.formats.pieces.xliff_units import renewed as renewed
from ct2serve.formats.xliff import KEEPS_SPACE, has_version_2, is_unfilled, read_root
from ct2serve.formats.xml_tree import Element, fragment, set_attributes
from ct2serve.text.pieces import Group, Piece, written

# A state that begins so says that a translation may not fit its source, unless it is a machine's.
_DOUBTED = ("new", "initial", "needs-")
_STATE = ("state", "subState", "state-qualifier")
_EMPTY = "<target/>"  # the text of a target that somebody has approved as empty

_Path = tuple[str, ...]


def cut(text: str) -> Piece:
    edits = Edits(text)
    if not text.strip():
        return Piece(group=Group(()), foot=text)
    root = read_root(edits)
    child = functools.partial(_piece, edits, _keeps_space(root, False))
    return container(edits, root, child, (0, len(text)))


def _piece(edits: Edits, keep_space: bool, element: Element) -> Piece | None:
    keep_space = _keeps_space(element, keep_space)
    if element.name in ("trans-unit", "unit"):
        return _unit(edits, element, keep_space)
    if element.name == "bin-unit":
        return leaf(edits, element, f"binary {element.get('id')}", said_whole(element))
    if element.name not in ("file", "group"):
        return None
    holder = next(iter(element.find("body")), element)
    child = functools.partial(_piece, edits, keep_space)
    group = container(edits, holder, child, (element.start, element.end))
    name = next(filter(None, map(element.get, ("original", "id", "resname"))), "")
    key = name if element.name == "file" else f"group {name}".rstrip()
    return replace(group, key=key, kind=element.name)


def _keeps_space(element: Element, inherited: bool) -> bool:
    return KEEPS_SPACE.get(element.get("xml:space"), inherited)


def _unit(edits: Edits, unit: Element, keep_space: bool) -> Piece:
    texts: list[str] = []
    states: list[str] = []
    for segment, source, target in segments(unit):
        if source is None:
            problem = f"begins a {segment.name} with no source. Add one."
            raise malformed("XLIFF", edits.line(segment.start), problem)
        if target is None or is_unfilled(segment, source, target, names_language=True):
            continue
        texts.append(said(target, _keeps_space(target, keep_space)) or _EMPTY)
        if segment.name != "ignorable":
            holder = target if segment is unit else segment
            states.append(":".join(filter(None, map(holder.get, _STATE))))
    marks = [*dict.fromkeys(filter(None, states)), *["approved"] * (unit.get("approved") == "yes")]
    piece = leaf(edits, unit, unit.get("id"), visible("\n".join(texts)) if states else "")
    is_doubted = any(each.startswith(_DOUBTED) and "mt-suggestion" not in each for each in marks)
    return replace(piece, mark=" ".join(marks), is_doubted=is_doubted and "approved" not in marks)


def carry(old: Piece, new: Piece) -> Piece:
    # Only its text shows whether an element around the old unit preserves space.
    keep_space = _alone(old.body, keep_space=False).text != old.text
    unit = _alone(carried_body(old, new), keep_space)
    return replace(
        unit, lead=new.lead, key=new.key, indent=None if unit.indent is None else new.indent
    )


def _alone(body: str, keep_space: bool) -> Piece:
    unit = fragment(body).children[0]
    return _unit(Edits(body), unit, _keeps_space(unit, keep_space))


def source_of(piece: Piece) -> str:
    """How a tool has split the source into segments makes no difference."""
    unit = element_of(piece)
    holders = unit.find("segment", "ignorable") or [unit]
    return "".join(said(source, False) for each in holders for source in each.find("source"))


def fits(old_root: Piece, skeleton_root: Piece) -> str | None:
    """Why the translation cannot take the source's units, if it cannot."""
    theirs, ours = (read_root(Edits(written(root))) for root in (old_root, skeleton_root))
    if has_version_2(theirs) != has_version_2(ours):
        return "It is in another version of XLIFF than its source. Convert one of them."
    for language, target in itertools.product(_languages(theirs), _languages(ours)[:1]):
        if is_language(language) and is_language(target) and not same_language(language, target):
            return (
                f"It gives the target language {quoted(language)}, and not {quoted(target)}. "
                "Correct that, or name another output."
            )
    return _moved(dict(_units(old_root)), dict(_units(skeleton_root)))


def _moved(old: dict[_Path, Piece], new: dict[_Path, Piece]) -> str | None:
    """A unit in another file or group would lose its translation."""
    added = {(path[-1], source_of(unit)): path for path, unit in new.items() if path not in old}
    for path, unit in old.items():
        if unit.text and path not in new and (now := added.get((path[-1], source_of(unit)))):
            before, after = (quoted(" > ".join(each[:-1])) for each in (path, now))
            return (
                f"Its unit {quoted(path[-1])} is in {before}, but the source has it in {after}. "
                "Move the unit, or rename its file or group, so that it keeps its translation."
            )
    return None


def _units(piece: Piece, path: _Path = ()) -> Iterator[tuple[_Path, Piece]]:
    for child in piece.children:
        if child.group:
            yield from _units(child, (*path, child.key))
        else:
            yield (*path, child.key), child


def _languages(root: Element) -> list[str]:
    if has_version_2(root):
        return [root.get("trgLang")]
    return [file.get("target-language") for file in root.find("file")]


def prepared(text: str, skeleton_text: str) -> str:
    return elements.with_end_tags(text, skeleton_text, "xliff", "file", "body", "group")


def mended(text: str, skeleton_text: str) -> str:
    """The result. In version 2, a file with targets must name their language."""
    edits = Edits(elements.mended(text, skeleton_text))
    if has_version_2(root := read_root(edits)) and not root.get("trgLang"):
        set_attributes(edits, root, {"trgLang": read_root(Edits(skeleton_text)).get("trgLang")})
    return edits.render([])
