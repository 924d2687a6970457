"""A paragraph's items as units for the text pipeline, and their translations as items again.

    items    "Press ", Group(["Start"]), " or ", Atom(a picture), " now.", Atom(a bookmark)
    unit     "Press ", Pair("Start", index=1), " or ", Code(Role.PICTURE, index=2), " now."

A unit holds no XML, only the index of each group and atom, so it is small, and paragraphs with
the same words give the same unit. Spaces, marks and pictures at its edges are left out, since they
do not move.

Code and other text that is kept is one `Code` in its sentence, or a kept unit if it stands alone.
Hidden words are a mark in the visible sentence, and a unit of their own.
"""

import itertools
from collections.abc import Callable, Hashable, Iterator

from ct2serve.formats.office.items import Atom, Group, Item, render, text_of
from ct2serve.formats.office.nodes import Children
from ct2serve.formats.xml_tree import NOT_IN_XML
from ct2serve.text.prose.runs import Treatment
from ct2serve.text.scripts import LETTER
from ct2serve.text.stopping import stoppable
from ct2serve.text.unit import Code, Content, Pair, Role, Unit, content_of, size_of_codes, words

UnitTranslator = Callable[[Unit, list[int]], Content]  # takes a unit and the size of its text


def translate_paragraph(paragraph: Group, translate: UnitTranslator) -> Children | None:
    """The paragraph's new content, or None if the translation is the same as its text."""
    if not LETTER.search(text_of(paragraph)) or not _translate_group(paragraph, translate):
        return None
    _order_ranges(paragraph)
    return render(paragraph)


def _translate_group(group: Group, translate: UnitTranslator) -> bool:
    """Translate the items in place, cut into units at each break. True if any changed."""
    if group.treatment is Treatment.KEPT:
        _report_as_kept([group], translate)
        return False
    changed = False
    result: list[Item] = []
    for _, run in itertools.groupby(stoppable(group.items), _is_break):
        items = list(run)
        needed = [at for at, item in enumerate(stoppable(items)) if _is_needed(item)]
        first, last = (needed[0], needed[-1] + 1) if needed else (0, 0)
        core = items[first:last]
        hidden = [*_hidden(items[:first] + items[last:])]
        if len(core) == 1 and isinstance(core[0], Group):
            changed |= _translate_group(core[0], translate)
        else:
            hidden += _hidden(core)
            core = _with_spaces_outside(core)
            new = _translate_items(core, translate)
            items[first:last], changed = new or core, changed or new is not None
        for each in hidden:
            changed |= _translate_group(each, translate)
        result += items
    group.items = result
    return changed


def _is_break(item: Item) -> bool:
    return isinstance(item, Atom) and item.role is Role.BREAK


def _is_needed(item: Item) -> bool:
    if isinstance(item, Group):
        return item.treatment is not Treatment.APART and any(map(_is_needed, item.items))
    return bool(item.strip()) if isinstance(item, str) else item.role is Role.WORD


def _hidden(items: list[Item]) -> Iterator[Group]:
    for item in stoppable(items):
        if isinstance(item, Group):
            yield from [item] if item.treatment is Treatment.APART else _hidden(item.items)


def _with_spaces_outside(items: list[Item]) -> list[Item]:
    """Move the spaces at the edges of kept text into the sentence, whose words they separate."""
    result: list[Item] = []
    for item in stoppable(items):
        if isinstance(item, Group) and item.treatment is Treatment.KEPT:
            result += filter(None, (_cut_space(item, 0), item, _cut_space(item, -1)))
            continue
        if isinstance(item, Group) and item.treatment is Treatment.PROSE:
            item.items = _with_spaces_outside(item.items)
        result.append(item)
    return result


def _cut_space(group: Group, edge: int) -> str:
    item = group.items[edge] if group.items else None
    if not isinstance(item, str):
        return _cut_space(item, edge) if isinstance(item, Group) else ""
    group.items[edge] = rest = item.rstrip() if edge else item.lstrip()
    return item[len(rest) :] if edge else item[: len(item) - len(rest)]


def _report_as_kept(items: list[Item], translate: UnitTranslator) -> None:
    if text := "".join(_as_shown(items)).strip():
        translate(Unit(text, is_kept=True), [len(text)])


def _as_shown(items: list[Item]) -> Iterator[str]:
    for item in stoppable(items):
        if isinstance(item, str):
            yield item
        elif isinstance(item, Group):
            yield from () if item.treatment is Treatment.APART else _as_shown(item.items)
        elif item.role in (Role.BREAK, Role.LINE_BREAK):
            yield "\n" if item.role is Role.LINE_BREAK else " "


def _translate_items(items: list[Item], translate: UnitTranslator) -> list[Item] | None:
    if not LETTER.search(text_of(*items)):
        return None
    items, before, after = list(items), "", ""
    if isinstance(first := items[0], str):
        before, items[0] = first[: len(first) - len(first.lstrip())], first.lstrip()
    if isinstance(last := items[-1], str):
        items[-1], after = last.rstrip(), last[len(last.rstrip()) :]
    indexed: list[Atom | Group] = []
    source = _content(items, indexed)
    if not LETTER.search(text := words(source)):
        if any(isinstance(each, Group) and each.treatment is Treatment.KEPT for each in indexed):
            _report_as_kept(items, translate)
        return None
    translation = translate(Unit(source), [len(text) + size_of_codes(source)])
    if translation == source or not words(translation).strip():
        return None
    return [before, *_items(translation, indexed), after]


def _content(items: list[Item], indexed: list[Atom | Group]) -> Content:
    """Each atom and group is appended to `indexed`. Its place there, from 1, is its index."""
    content: list[str | Code | Pair] = []
    for item in stoppable(items):
        if isinstance(item, str):
            content.append(item)
            continue
        indexed.append(item)
        index = len(indexed)
        if isinstance(item, Atom):
            content.append(Code(item.role, index=index))
        elif item.treatment is not Treatment.PROSE:
            role = Role.WORD if item.treatment is Treatment.KEPT else Role.MARK
            content.append(Code(role, index=index))
        else:
            content.append(Pair(_content(item.items, indexed), index=index, is_link=item.is_link))
    return content_of(content)


def _items(content: Content, indexed: list[Atom | Group]) -> Iterator[Item]:
    for each in [content] if isinstance(content, str) else stoppable(content):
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
    for item in stoppable(group.items):
        if isinstance(item, Group):
            yield from _atoms(item)
        elif isinstance(item, Atom):
            yield item
