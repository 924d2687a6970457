"""A paragraph's items as units for the text pipeline, and their translations as items again.

    items    "Press ", Group(["Start"]), " or ", Atom(a picture), " now.", Atom(a bookmark)
    unit     "Press ", Pair("Start", index=1), " or ", Code(Role.PICTURE, index=2), " now."

A unit holds no XML, only the index of each group and atom, so it is small, and paragraphs with
the same words give the same unit. Spaces, marks and pictures at its edges are left out, since they
do not move.
"""

import itertools
from collections.abc import Callable, Hashable, Iterator

import regex

from ct2serve.formats.office.items import Atom, Group, Item, render, text_of
from ct2serve.formats.office.nodes import Children
from ct2serve.formats.xml_tree import NOT_IN_XML
from ct2serve.text.scripts import LETTER
from ct2serve.text.unit import Code, Content, Pair, Role, Unit, content_of, size_of_codes, words

# A single letter of an alphabet is a label, such as the grade A, which a model reads as an article.
_HAS_A_WORD = regex.compile(r"\p{Lo}|\p{L}\P{L}*+\p{L}")

UnitTranslator = Callable[[Unit, int], Content]  # takes a unit and its size in characters


def translate_paragraph(paragraph: Group, translate: UnitTranslator) -> Children | None:
    """The paragraph's new content, or None if the translation is the same as its text."""
    if not LETTER.search(text_of(paragraph)) or not _translate_group(paragraph, translate):
        return None
    _order_ranges(paragraph)
    return render(paragraph)


def _translate_group(group: Group, translate: UnitTranslator) -> bool:
    """Translate the items in place, cut into units at each break. True if any changed."""
    changed = False
    result: list[Item] = []
    for _, run in itertools.groupby(group.items, _is_break):
        items = list(run)
        needed = [at for at, item in enumerate(items) if _is_needed(item)]
        first, last = (needed[0], needed[-1] + 1) if needed else (0, 0)
        core = items[first:last]
        if len(core) == 1 and isinstance(core[0], Group):
            changed |= _translate_group(core[0], translate)
        elif (new := _translate_items(core, translate)) is not None:
            items[first:last], changed = new, True
        result += items
    group.items = result
    return changed


def _is_break(item: Item) -> bool:
    return isinstance(item, Atom) and item.role is Role.BREAK


def _is_needed(item: Item) -> bool:
    if isinstance(item, Group):
        return any(map(_is_needed, item.items))
    return bool(item.strip()) if isinstance(item, str) else item.role is Role.WORD


def _translate_items(items: list[Item], translate: UnitTranslator) -> list[Item] | None:
    if not _HAS_A_WORD.search(text := text_of(*items)):
        return None
    items, before, after = list(items), "", ""
    if isinstance(first := items[0], str):
        before, items[0] = first[: -len(first.lstrip())], first.lstrip()
    if isinstance(last := items[-1], str):
        items[-1], after = last.rstrip(), last[len(last.rstrip()) :]
    indexed: list[Atom | Group] = []
    source = _content(items, indexed)
    size = len(text) - len(before + after) + size_of_codes(source)
    translation = translate(Unit(source), size)
    if translation == source or not words(translation).strip():
        return None
    return [before, *_items(translation, indexed), after]


def _content(items: list[Item], indexed: list[Atom | Group]) -> Content:
    """Each atom and group is appended to `indexed`. Its place there, from 1, is its index."""
    content: list[str | Code | Pair] = []
    for item in items:
        if isinstance(item, str):
            content.append(item)
            continue
        indexed.append(item)
        index = len(indexed)
        if isinstance(item, Atom):
            content.append(Code(item.role, index=index))
        else:
            content.append(Pair(_content(item.items, indexed), index=index, is_link=item.is_link))
    return content_of(content)


def _items(content: Content, indexed: list[Atom | Group]) -> Iterator[Item]:
    for each in [content] if isinstance(content, str) else content:
        if isinstance(each, str):
            yield NOT_IN_XML.sub("", each)
            continue
        item = indexed[each.index - 1]
        if isinstance(item, Group) and isinstance(each, Pair):
            item.items = list(_items(each.content, indexed))
        yield item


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
