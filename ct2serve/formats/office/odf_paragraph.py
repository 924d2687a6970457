"""A paragraph of an OpenDocument file as items."""

import re
from collections.abc import Iterator, Mapping

from ct2serve.formats.office.items import (
    Atom,
    Group,
    Item,
    Look,
    inside,
    merged,
    text_of,
    with_ranges,
)
from ct2serve.formats.office.nodes import Children, Node
from ct2serve.formats.office.odf_styles import OdfStyles, Place
from ct2serve.formats.office.runs import is_index, with_own_look
from ct2serve.text.prose.runs import Treatment
from ct2serve.text.unit import Role

# Elements whose text is part of the sentence. Any other element with text is a field.
CONTAINERS = ("text:span", "text:a", "text:meta", "text:ruby", "text:ruby-base")
_ROLES = {
    "text:tab": Role.BREAK,
    "text:number": Role.BREAK,
    "text:line-break": Role.LINE_BREAK,
    "text:note": Role.NOTE,
    "text:note-ref": Role.NOTE,
    "text:page-number": Role.WORD,
}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_SPACES = re.compile(r"((?<= ) +)")


def _is_raised_or_lowered(look: Look) -> bool:
    return not dict(look).get("style:text-position", "0").startswith("0")


def read_paragraph(
    paragraph: Node, styles: OdfStyles, treatments: Mapping[Place, Treatment]
) -> Group:
    return _tidied(Group(_ParagraphReader(styles, treatments).content(paragraph)))


class _ParagraphReader:
    """Reads one paragraph. White space after white space does not count, even across spans."""

    def __init__(self, styles: OdfStyles, treatments: Mapping[Place, Treatment]) -> None:
        self._styles, self._treatments = styles, treatments
        self._after_space = True

    def content(self, parent: Node) -> list[Item]:
        items: list[Item] = []
        for at, child in enumerate(parent.children):
            own = [*self._items(child)]
            treatment = self._treatments.get((parent, at), Treatment.PROSE)
            if treatment is not Treatment.PROSE and own:
                own = [Group(own, write_text=lambda text: [text], treatment=treatment)]
            items += own
        return with_ranges(items, _tidied)

    def _items(self, node: Node | str) -> Iterator[Item]:
        if isinstance(node, str):
            text = _WHITE_SPACE.sub(" ", node)
            if text := text.removeprefix(" " if self._after_space else ""):
                self._after_space = text.endswith(" ")
                yield text
        elif node.name == "text:s":
            self._after_space = False
            yield " " if node.get("text:c") in ("", "1") else Atom(Role.BREAK, [node])
        elif node.name == "text:ruby" and (base := node.find("text:ruby-base")):
            yield _tidied(inside(node, self.content(base), base))
        elif node.name == "text:span":
            yield from self._span(node)
        elif node.name in CONTAINERS:
            yield _tidied(inside(node, self.content(node), is_link=node.name == "text:a"))
        elif node.name != "text:soft-page-break":  # it would be wrong for the translation
            atom = _atom(node)
            self._after_space &= atom.role is Role.MARK
            yield atom

    def _span(self, span: Node) -> Iterator[Item]:
        items, look = self.content(span), self._styles.look(span)
        only = items[0] if len(items) == 1 else None
        if not look:
            yield from items
        elif isinstance(only, Atom) and not (only.opens or only.closes):
            yield Atom(only.role, [span])
        elif _is_raised_or_lowered(look) and is_index(text_of(*items)):
            yield Atom(Role.NOTE, [span])
        elif items and all(isinstance(item, str) for item in items):  # it is like a run of Word
            yield Group(items, list, lambda text: [span.holding([text])], look)
        else:
            yield _tidied(inside(span, items))


def _tidied(group: Group) -> Group:
    """Merge spans that look the same. If all text is in spans, the commonest becomes bare text."""
    group.write_text = lambda text: [text]
    if any(isinstance(item, str) and item.strip() for item in group.items):
        group.items = merged(group.items)
        return group
    return with_own_look(group)


def _atom(node: Node) -> Atom:
    name = node.name
    label = node.get("text:name") or node.get("office:name") or node.get("text:change-id")
    if label and name.endswith("-end"):
        return Atom(Role.MARK, [node], closes=(name.removesuffix("-end"), label))
    if label and (name.endswith("-start") or name == "office:annotation"):
        return Atom(Role.MARK, [node], opens=(name.removesuffix("-start"), label))
    if name.startswith("draw:"):
        floats = node.get("text:anchor-type") not in ("", "as-char")
        return Atom(Role.MARK if floats else Role.PICTURE, [node])
    is_field = name.startswith("presentation:") or (name.startswith("text:") and node.children)
    return Atom(_ROLES.get(name, Role.WORD if is_field else Role.MARK), [node])


def spell_spaces(parent: Node, after_space: bool = True) -> bool:
    """Write each space that a reader would skip as `text:s`. True if the content ends in one."""
    content: Children = []
    for child in parent.children:
        if isinstance(child, Node):
            if child.name in CONTAINERS:
                after_space = spell_spaces(child, after_space)
            else:
                after_space &= _atom(child).role is Role.MARK and child.name != "text:s"
            content.append(child)
            continue
        for at, piece in enumerate(_SPACES.split(" " * after_space + child)):
            if at % 2:
                content += [parent.new("text:s") for _ in piece]
            else:
                content.append(piece[after_space and at == 0 :])
        after_space = child.endswith(" ")
    parent.children = content
    return after_space
