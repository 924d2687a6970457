"""A paragraph of any format as a list of items: text, groups and atoms.

Word's XML   <w:r>Press </w:r><w:r><w:b/>St</w:r><w:r><w:b/>art</w:r><w:r><w:drawing/></w:r>
items        "Press ", Group(["Start"]), Atom(the picture)
"""

import itertools
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from ct2serve.formats.office.nodes import Children, Node
from ct2serve.text.prose.runs import Treatment
from ct2serve.text.stopping import check, stoppable
from ct2serve.text.unit import Role, joined

_MOST_OPEN_RANGES = 8

Look = frozenset[tuple[str, str]]  # the formatting that a reader can see, as names and values


@dataclass(slots=True, eq=False)
class Atom:
    """Something in a paragraph that is kept as it is, though it may move with the words."""

    role: Role
    content: Children
    opens: Hashable = None  # names the range that it starts, such as a comment's
    closes: Hashable = None


@dataclass(slots=True, eq=False)
class Group:
    """Items that stay together, such as a bold phrase, a link or the paragraph itself."""

    items: list["Item"]
    wrap: Callable[[Children], Children] = list  # puts the group's own XML around its content
    write_text: Callable[[str], Children] | None = None  # by default, as in the group around it
    look: Look | None = None  # if it is a run. Neighbours with the same look are merged.
    is_link: bool = False
    treatment: Treatment = Treatment.PROSE


Item = str | Atom | Group


def inside(node: Node, items: list[Item], *path: Node, is_link: bool = False) -> Group:
    """The group for an element. `path` leads to the descendant that holds the items, if any."""

    def wrap(content: Children) -> Children:
        for parent, child in reversed(list(itertools.pairwise([node, *path]))):
            content = [child.holding(content) if c is child else c for c in parent.children]
        return [node.holding(content)]

    return Group(items, wrap, is_link=is_link)


def between(before: Children, items: list[Item], after: Children) -> Group:
    return Group(items, lambda content: [*before, *content, *after])


def text_of(*items: Item) -> str:
    worded = (item for item in stoppable(items) if not isinstance(item, Atom))
    return "".join(item if isinstance(item, str) else text_of(*item.items) for item in worded)


def split_text(text: str, kept: re.Pattern[str], role: Role = Role.BREAK) -> list[Item]:
    """Text with an atom for each match of the pattern, which must be one group."""
    pieces = stoppable(enumerate(kept.split(text)))
    return [Atom(role, [piece]) if at % 2 else piece for at, piece in pieces if piece]


def merged(items: Iterable[Item]) -> list[Item]:
    """Join runs with the same look that are next to each other, or have only marks between them.

    Neighbours that are all kept, or all hidden, become one group whatever their looks.
    """
    result: list[Item] = []
    last = -1  # the index of the last item that is no mark
    for item in stoppable(items):
        before = result[last] if last >= 0 else None
        if (
            isinstance(item, Group)
            and isinstance(before, Group)
            and item.look is not None
            and (item.look, item.treatment) == (before.look, before.treatment)
        ):
            before.items += [*result[last + 1 :], *item.items]
            del result[last + 1 :]
        else:
            result.append(item)
            if not (isinstance(item, Atom) and item.role is Role.MARK):
                last = len(result) - 1
    return _gathered(result)


def treatment_of(item: Item) -> Treatment | None:
    """That of all the words in it. None for what holds none, and so may go with its neighbours."""
    check()
    if isinstance(item, str):
        return Treatment.PROSE if item.strip() else None
    if isinstance(item, Atom):
        is_gap = item.role in (Role.MARK, Role.LINE_BREAK) and not (item.opens or item.closes)
        return None if is_gap else Treatment.PROSE
    if item.treatment is not Treatment.PROSE:
        return item.treatment
    inner = set(filter(None, map(treatment_of, item.items)))
    return Treatment.PROSE if len(inner) > 1 else next(iter(inner), None)


def _gathered(items: list[Item]) -> list[Item]:
    result: list[Item] = []
    stretch: Group | None = None
    end = 0  # the index after `stretch`
    for item in items:
        treatment = treatment_of(item)
        if treatment in (None, Treatment.PROSE) or not isinstance(item, Group):
            result.append(item)
            # A visible space or line break is no part of a hidden text.
            is_mark = isinstance(item, Atom) and item.role is Role.MARK
            if treatment or (stretch and stretch.treatment is Treatment.APART and not is_mark):
                stretch = None
            continue
        if stretch is None or stretch.treatment is not treatment:
            stretch = Group([], write_text=item.write_text, treatment=treatment or Treatment.PROSE)
            result.append(stretch)
            end = len(result)
        item.treatment = Treatment.PROSE  # it is ordinary text within its stretch
        stretch.items += [*result[end:], item]
        del result[end:]
    return result


def with_ranges(items: list[Item], tidy: Callable[[Group], Group]) -> list[Item]:
    """Make a group of what lies between the two marks of a range, so that they follow its words.

    Ranges may cross, which groups cannot. The marks of such a range stay atoms.
    """
    result: list[Item] = []
    opened: list[tuple[Atom, int]] = []
    for item in stoppable(items):
        if isinstance(item, Atom) and item.closes:
            starts = [at for at, (start, _) in enumerate(opened) if start.opens == item.closes]
            if starts:
                start, first = opened[starts[-1]]
                del opened[starts[-1] :]
                if text_of(*(inner := result[first + 1 :])).strip():
                    result[first:] = [tidy(between(start.content, inner, item.content))]
                    continue
        elif isinstance(item, Atom) and item.opens and len(opened) < _MOST_OPEN_RANGES:
            opened.append((item, len(result)))
        result.append(item)
    return result


def render(group: Group, write_text: Callable[[str], Children] = lambda text: [text]) -> Children:
    write_text = group.write_text or write_text
    content: Children = []
    pieces: list[Node | str | Group] = []
    for item in stoppable(group.items):
        pieces += item.content if isinstance(item, Atom) else [item]
    for piece in stoppable(joined(pieces)):
        if isinstance(piece, Group):
            content += render(piece, write_text)
        else:
            content += write_text(piece) if isinstance(piece, str) else [piece]
    return group.wrap(content)
