"""The tags of one sentence as a tree, ready to be placed on its translation."""

import enum
import itertools
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ct2serve.text.characters import STAND_IN
from ct2serve.text.scripts import UNSPACED

CONTENT = re.compile(rf"[^\W_]|{STAND_IN.pattern}")  # what makes text more than space and signs
_SHORT_PHRASE = 20  # characters
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
INSIDE_WORD = regex.compile(rf"(?<={_LETTER})(?={_LETTER})", regex.V1)
_WORD_BEFORE = regex.compile(rf"(?r)(?:{_LETTER}+|\d+|\S)\p{{P}}*", regex.V1)
_WORD_AFTER = regex.compile(rf"\p{{P}}*(?:{_LETTER}+|\d+|\S)", regex.V1)


class Tag(NamedTuple):
    offset: int  # in the sentence without its tags
    written: str
    partner: int | None  # its index among the sentence's tags, if it is in this sentence
    is_space: bool = False  # it was written in place of the space before it, as <br> is
    reach: int = 0  # -1 or 1 if its element also holds a whole earlier or later sentence
    is_drop_cap: bool = False  # its markup says so, whatever it holds


class NodeKind(enum.Enum):
    ELEMENT = enum.auto()  # a pair of tags around text
    SENTENCE = enum.auto()  # the root, whose children are regions that keep their order
    REGION = enum.auto()  # text up to a tag whose partner is in another sentence
    WORD = enum.auto()  # whole words that have tags between their letters
    ANCHOR = enum.auto()  # the word with which a mark moves, as a footnote's number does
    MARK = enum.auto()  # markup that holds no text
    SPACE = enum.auto()  # markup that stands for a space


@dataclass(slots=True, eq=False)
class TagNode:
    """A range of the sentence without its tags, and what is written before and after it."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    kind: NodeKind = NodeKind.ELEMENT
    children: list["TagNode"] = field(default_factory=list)
    phrase: str = ""  # its text, without the space at its edges
    needs: int = 0  # the fewest words that it must get, so that no element in it is left empty
    # If every word of it lies in a child, the longest child. It gets the words that are left over.
    filler: "TagNode | None" = None
    may_be_empty: bool = False

    def written(self, source: str, escape: Callable[[str], str] = str) -> str:
        """The node's text with its tags, as it is in the source."""
        parts, done = [self.opening], self.start
        for child in self.children:
            parts += [escape(source[done : child.start]), child.written(source, escape)]
            done = child.end
        return "".join([*parts, escape(source[done : self.end]), self.closing])

    def walk(self) -> Iterator["TagNode"]:
        waiting = [self]
        for node in waiting:
            yield node
            waiting += node.children


def outline(source: str, tags: Sequence[Tag], left_out: Container[int]) -> TagNode:
    """The sentence as regions in a fixed order, each with the pairs of tags that lie in it.

    A region ends at a tag whose partner is in another sentence, and at both tags of any pair around
    such a tag. If those tags changed their order, the whole text would no longer nest.
    The tags that are `left_out` are placed in another way.
    """
    nested = _nested(tags)
    regions = [TagNode(0, len(source), kind=NodeKind.REGION)]
    path = regions[:]
    for index, (offset, written, partner, is_space, reach, _) in enumerate(tags):
        if index in left_out:
            continue
        if index not in nested:
            regions[-1].end, regions[-1].closing = offset, written
            # An element that also holds a whole other sentence needs no words of this one.
            regions[-1].may_be_empty |= reach < 0
            regions.append(
                TagNode(offset, len(source), kind=NodeKind.REGION, may_be_empty=reach > 0)
            )
            path = regions[-1:]
        elif partner == index:
            kind = NodeKind.SPACE if is_space else NodeKind.MARK
            path[-1].children.append(TagNode(offset, offset, written, kind=kind))
        elif partner is not None and partner < index:
            closed = path.pop()
            closed.end, closed.closing = offset, written
        else:
            path[-1].children.append(TagNode(offset, offset, written))
            path += path[-1].children[-1:]
    sentence = TagNode(0, len(source), kind=NodeKind.SENTENCE, children=regions)
    _prepare(sentence, source)
    return sentence


def phrases(sentence: TagNode) -> list[str]:
    """The phrases whose translations would help to place the tags, most useful first."""
    placed = [
        child
        for parent in sentence.walk()
        if parent.kind is not NodeKind.WORD
        for child in parent.children
        if child.phrase and (child is not parent.filler or _is_worth_a_hint(child, parent))
    ]
    placed.sort(key=lambda node: node.kind is NodeKind.ANCHOR)
    return list(dict.fromkeys(node.phrase for node in placed))


def _is_worth_a_hint(filler: TagNode, parent: TagNode) -> bool:
    """A filler gets the leftover words anyway, so a hint helps only if a sibling needs words too.

    A long filler gets no hint even then, since that would cost about as much as the sentence.
    """
    has_rival = any(child.needs for child in parent.children if child is not filler)
    return has_rival and len(filler.phrase) <= _SHORT_PHRASE


def _nested(tags: Sequence[Tag]) -> set[int]:
    """The tags that can move: marks, and pairs around no tag whose partner is missing."""
    nested: set[int] = set()
    stack: list[int] = []
    for index, tag in enumerate(tags):
        if tag.partner == index:
            nested.add(index)
        elif tag.partner is not None and tag.partner > index:
            stack.append(index)
        elif stack and stack[-1] == tag.partner:
            nested.update((stack.pop(), index))
        else:
            stack.clear()
    return nested


def _prepare(parent: TagNode, source: str) -> None:
    parent.phrase = source[parent.start : parent.end].strip()
    if parent.kind not in (NodeKind.SENTENCE, NodeKind.WORD):
        children = [_as_mark(child, source) for child in parent.children]
        children = _grouped_by_word(parent, children, source)
        parent.children = _with_marks_attached(parent, children, source)
    if parent.kind is not NodeKind.WORD:
        for child in parent.children:
            _prepare(child, source)
    parent.filler = _filler(parent, source)
    own = bool(CONTENT.search(parent.phrase)) and not parent.may_be_empty
    parent.needs = max(own, sum(child.needs for child in parent.children))


def _as_mark(node: TagNode, source: str) -> TagNode:
    """An element that holds only space, or nothing, is placed as one piece."""
    text = source[node.start : node.end]
    if node.kind is not NodeKind.ELEMENT or text.strip():
        return node
    kind = NodeKind.SPACE if text else NodeKind.MARK
    return TagNode(node.end, node.end, node.written(source), kind=kind)


def _grouped_by_word(parent: TagNode, children: list[TagNode], source: str) -> list[TagNode]:
    """Elements that begin or end inside a word are placed with the whole word."""
    groups: list[TagNode] = []
    for child in children:
        start, end = child.start, child.end
        while start > parent.start and INSIDE_WORD.match(source, start):
            start -= 1
        while end < parent.end and INSIDE_WORD.match(source, end):
            end += 1
        if groups and start < groups[-1].end:
            groups[-1].children.append(child)
            groups[-1].end = end
        else:
            groups.append(TagNode(start, end, kind=NodeKind.WORD, children=[child]))
    for at, group in enumerate(groups):
        child = group.children[0]
        # An element with most of a word gets it all: `<a>dog</a>s` does, `<b>un</b>known` does not.
        is_most = 2 * (child.end - child.start) > group.end - group.start
        if len(group.children) == 1 and (is_most or group.start == group.end):
            child.start, child.end = group.start, group.end
            groups[at] = child
    return groups


def _with_marks_attached(parent: TagNode, children: list[TagNode], source: str) -> list[TagNode]:
    """A mark moves with the element or the word that it touches."""
    kept: list[TagNode] = []
    for at, child in enumerate(children):
        last = kept[-1] if kept else None
        following = children[at + 1] if at + 1 < len(children) else None
        low = last.end if last else parent.start
        high = following.start if following else parent.end
        if child.kind is not NodeKind.MARK:
            kept.append(child)
        elif last and low == child.start and last.kind is not NodeKind.SPACE:
            last.closing += child.opening
        elif following and high == child.start:
            following.opening = child.opening + following.opening
        elif child.start in (parent.start, parent.end):
            kept.append(child)
        elif word := _WORD_BEFORE.match(source, low, child.start):
            kept.append(
                TagNode(*word.span(), "", child.opening, NodeKind.ANCHOR, may_be_empty=True)
            )
        elif word := _WORD_AFTER.match(source, child.start, high):
            kept.append(
                TagNode(*word.span(), child.opening, "", NodeKind.ANCHOR, may_be_empty=True)
            )
        else:
            kept.append(child)
    return kept


def _filler(parent: TagNode, source: str) -> TagNode | None:
    """The longest child, if nothing but punctuation at the edges lies outside the children."""
    held = [
        child for child in parent.children if child.phrase and child.kind is not NodeKind.ANCHOR
    ]
    if not held:
        return None
    edges = source[parent.start : held[0].start] + source[held[-1].end : parent.end]
    between = (source[left.end : right.start] for left, right in itertools.pairwise(held))
    if CONTENT.search(edges) or any(map(str.strip, between)):
        return None
    return max(held, key=lambda child: (bool(child.needs or child.may_be_empty), len(child.phrase)))
