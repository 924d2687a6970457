"""Paragraphs that are made of runs, as in Word, PowerPoint and Excel.

A run is a piece of text with all its formatting. Programs cut runs at every edit and spelling
mistake, so neighbours that look the same are merged. The commonest look is the paragraph's own,
and only the others become groups.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ct2serve.formats.office.editor import LAYOUT
from ct2serve.formats.office.items import Atom, Group, Item, Kind, merged, split_text, text_of
from ct2serve.formats.office.nodes import Content, Node, usual_name

# Elements and attributes that make no difference that a reader would see.
_UNSEEN = frozenset({
    "w:lang", "w:noProof", "w:kern", "w:hint", "w:webHidden",
    "lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "kern",
})  # fmt: skip
# Letter spacing below one point, with which converted PDF files cut every word into pieces.
_FINE_SPACING = {"w:spacing": re.compile(r"-?1?\d"), "spc": re.compile(r"-?\d\d?")}
_ORDINAL = ("st", "nd", "rd", "th")
_LONGEST_INDEX = 3


class Look(NamedTuple):
    """The formatting of a run, as far as it shows."""

    properties: frozenset[tuple[str, str]]


def run_text(run: Node, text_name: str, text: str) -> list[Item]:
    """The items for some text of this run."""
    properties = run_properties(run)
    look = Look(frozenset(_seen(properties, "")) if properties else frozenset())

    write_text = functools.partial(_write_text, run, text_name)
    if properties and is_index(text) and _is_raised_or_lowered(properties):
        return [Atom(Kind.NOTE, write_text(text))]
    is_link = bool(properties and properties.find("a:hlinkClick"))
    return [Group(split_text(text, LAYOUT), list, write_text, look, is_link)] if text else []


def paragraph_of(node: Node, items: list[Item]) -> Group:
    """The group for a paragraph. If all its text is in links, new words get a plain run."""
    prefix = node.name.partition(":")[0]
    plain = functools.partial(_write_text, node.new(f"{prefix}:r"), f"{prefix}:t")
    return with_own_look(Group(items, write_text=plain))


def _write_text(run: Node, text_name: str, text: str) -> Content:
    holder = run.new(text_name, text)
    if text_name != "a:t":  # DrawingML always keeps spaces, and does not allow the attribute
        holder.set("xml:space", "preserve")
    return [alone(run, holder)]


def is_index(text: str) -> bool:
    """Whether raised or lowered text is a mark or an index, as in m² or H₂O, and no word."""
    return 0 < len(text.strip()) == len(text) <= _LONGEST_INDEX and text not in _ORDINAL


def run_properties(run: Node) -> Node | None:
    return next((child for child in run.elements() if child.name.endswith(":rPr")), None)


def alone(run: Node, child: Node) -> Node:
    """A run with the same formatting that holds only this child."""
    properties = run_properties(run)
    return run.holding([properties, child] if properties else [child])


def with_own_look(group: Group) -> Group:
    """Make the commonest look among the group's runs its own, so that it needs no tags."""
    items = merged(group.items)
    runs = [i for i in items if isinstance(i, Group) and isinstance(i.style, Look)]
    sizes: Counter[Look] = Counter()
    writers: dict[Look, Callable[[str], Content] | None] = {}
    for run in runs:
        if isinstance(run.style, Look) and not run.is_link:
            sizes[run.style] += len(text_of(run).strip())
            writers.setdefault(run.style, run.write_text)
    if not sizes:
        group.items = items
        return group
    # Emphasis has more properties than plain text, and should be the tagged one of the two.
    fewest = min(len(look.properties) for look in sizes)
    own = max(sizes, key=lambda look: sizes[look] * (3 if len(look.properties) == fewest else 1))
    group.items, group.write_text = [], writers[own]
    for item in items:
        group.items += item.items if isinstance(item, Group) and item.style == own else [item]
    return group


def _seen(node: Node, path: str) -> Iterator[tuple[str, str]]:
    for key, value in node.attributes.items():
        if _shows(name := usual_name(key), value):
            yield f"{path}@{name}", value
    for child in node.elements():
        if _shows(child.name, child.get("w:val")):
            inner = list(_seen(child, f"{path}/{child.name}"))
            yield from inner if child.attributes or inner else [(f"{path}/{child.name}", "")]


def _shows(name: str, value: str) -> bool:
    fine = _FINE_SPACING.get(name)
    return (
        name not in _UNSEEN
        and not name.startswith("xmlns")
        and not (fine and fine.fullmatch(value))
    )


def _is_raised_or_lowered(properties: Node) -> bool:
    if position := properties.find("w:vertAlign") or properties.find("x:vertAlign"):
        return (position.get("w:val") or position.get("val")) != "baseline"
    return properties.get("baseline") not in ("", "0", "0%")
