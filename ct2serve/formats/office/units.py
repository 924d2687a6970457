"""A paragraph's items as units for the text pipeline, and their translations as items again.

    items    "Press ", Group(["Start"]), " or ", Atom(a picture), " now.", Atom(a bookmark)
    unit     Press <g id="1">Start</g> or <x id="2"/> now.

A unit leaves out what stands at its edges with no words in it, since that stays where it is.
"""

import html
import itertools
import re
from collections.abc import Callable, Hashable, Iterator

import regex

from ct2serve.formats.office.items import Atom, Group, Item, Kind, render, text_of
from ct2serve.formats.office.nodes import Content
from ct2serve.text.scripts import LETTER, UNSPACED
from ct2serve.text.unit import Format

# The tags of a unit: g is a group, x is an atom, and br and tab are breaks. Links with no words
# between them, as in a menu, have the tag a, so that they are translated apart.
TEXT_OPTIONS = {"non_splitting_tags": frozenset({"g", "x"}), "splitting_tags": frozenset({"tab"})}

_TAG = re.compile(r'<(?:g|a|x|br|tab) id="(\d{1,9})"/?>|(</[ga]>)')
_WORD_GOES_ON = regex.compile(rf"[\w--{UNSPACED}]", regex.V1)
# A single letter of an alphabet is a label, such as the grade A, which a model reads as an article.
_HAS_A_WORD = regex.compile(r"\p{Lo}|\p{L}\P{L}*+\p{L}")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Translate = Callable[[str, Format], str]


def translate_paragraph(paragraph: Group, translate: Translate) -> Content | None:
    """The paragraph's new content, or None if the translation is the same as its text."""
    if not LETTER.search(text_of(paragraph)):
        return None
    if not _translate_group(paragraph, translate):
        return None
    _order_ranges(paragraph)
    return render(paragraph)


def _translate_group(group: Group, translate: Translate) -> bool:
    """Translate the items in place, one unit between each two breaks. True if any changed."""
    changed = False
    result: list[Item] = []
    for _, run in itertools.groupby(group.items, lambda i: _is_atom(i, Kind.BREAK)):
        items = list(run)
        needed = [at for at, item in enumerate(items) if _is_needed(item)]
        first, last = (needed[0], needed[-1] + 1) if needed else (0, 0)
        core = items[first:last]
        if len(core) == 1 and isinstance(core[0], Group):
            changed |= _translate_group(core[0], translate)
        elif (new := _translate_unit(core, translate)) is not None:
            items[first:last], changed = new, True
        result += items
    group.items = result
    return changed


def _is_atom(item: Item, kind: Kind) -> bool:
    return isinstance(item, Atom) and item.kind is kind


def _is_needed(item: Item) -> bool:
    if isinstance(item, Group):
        return any(map(_is_needed, item.items))
    return bool(item.strip()) if isinstance(item, str) else item.kind is Kind.WORD


def _translate_unit(items: list[Item], translate: Translate) -> list[Item] | None:
    unit = Group(items)
    if not _HAS_A_WORD.search(words := text_of(unit)):
        return None
    tagged: list[tuple[Atom | Group, Group]] = []
    is_plain = all(isinstance(item, str) for item in items)
    text = words if is_plain else _markup(unit, tagged)
    source = text.strip()
    translation = _NOT_IN_XML.sub("", translate(source, "text" if is_plain else "xml"))
    if translation == source or not _TAG.sub("", translation).strip():
        return None
    before, _, after = text.partition(source)
    if is_plain:
        return [before + translation + after]
    _fill(unit, tagged, translation)
    return [before, *unit.items, after]


def _markup(group: Group, tagged: list[tuple[Atom | Group, Group]]) -> str:
    """The items as XML. `tagged` gets the item for each id, with the group that it is in."""
    parts = []
    worded = [item for item in group.items if LETTER.search(text_of(item))]
    only_links = all(isinstance(item, Group) and item.is_link for item in worded)
    for item, following in itertools.pairwise([*group.items, ""]):
        if isinstance(item, str):
            parts.append(html.escape(item, quote=False))
            continue
        tagged.append((item, group))
        number = len(tagged)
        if isinstance(item, Group):
            name = "a" if only_links and item.is_link else "g"
            parts.append(f'<{name} id="{number}">{_markup(item, tagged)}</{name}>')
        elif item.kind is Kind.MARK or (
            item.kind is Kind.NOTE and not _WORD_GOES_ON.match(text_of(following))
        ):
            # The model never sees an empty pair of tags, which follows the word that it touches.
            parts.append(f'<g id="{number}"></g>')
        else:
            name = {Kind.LINE: "br", Kind.BREAK: "tab"}.get(item.kind, "x")
            parts.append(f'<{name} id="{number}"/>')
    return "".join(parts)


def _fill(unit: Group, tagged: list[tuple[Atom | Group, Group]], translation: str) -> None:
    """Give each group its translated items. Whatever the tags are like, nothing is lost.

    Every word is kept. A tag that is unknown or repeated is ignored. An item stays in the group
    that it was in, and goes to the end of it if its tag is missing or stands elsewhere.
    """
    links = [(i, parent, text_of(i)) for i, parent in tagged if isinstance(i, Group) and i.is_link]
    for item, _ in tagged:
        if isinstance(item, Group):
            item.items = []
    unit.items = []
    unplaced = dict(enumerate(tagged, 1))
    path, done = [unit], 0
    for tag in _TAG.finditer(translation):
        path[-1].items.append(html.unescape(translation[done : tag.start()]))
        done = tag.end()
        if tag[2]:
            del path[max(1, len(path) - 1) :]
            continue
        inner = path[-1]
        if (number := int(tag[1])) in unplaced and unplaced[number][1] is inner:
            inner.items.append(item := unplaced.pop(number)[0])
            inner = item if isinstance(item, Group) else inner
        if not tag[0].endswith("/>"):
            path.append(inner)
    path[-1].items.append(html.unescape(translation[done:]))
    for item, parent in unplaced.values():
        parent.items.append(item)
    for link, parent, old_text in links:
        if old_text.strip() and not text_of(link).strip():
            _refill_link(link, parent, old_text)


def _refill_link(link: Group, parent: Group, old_text: str) -> None:
    """A link with no words cannot be clicked, so it takes the word before it, or its old text."""
    at = parent.items.index(link)
    before = parent.items[at - 1] if at else None
    if isinstance(before, str) and (word := regex.search(r"(?r)\S+\s*\Z", before)):
        parent.items[at - 1] = before[: word.start()]
        link.items.append(word[0])
    else:
        link.items.append(old_text)


def _order_ranges(paragraph: Group) -> None:
    """Exchange the marks of a range whose end has come to stand before its start."""
    ends: dict[Hashable, Atom] = {}
    for atom in _atoms(paragraph):
        if atom.closes:
            ends[atom.closes] = atom
        elif end := ends.get(atom.opens):
            atom.content, end.content = end.content, atom.content


def _atoms(group: Group) -> Iterator[Atom]:
    for item in group.items:
        if isinstance(item, Group):
            yield from _atoms(item)
        elif isinstance(item, Atom):
            yield item
