r"""The tags that follow their words into the translation, such as <i>…</i> and {\i1}…{\i0}."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ct2serve.formats.cues.rows import Mark
from ct2serve.text.tags.outline import INSIDE_WORD
from ct2serve.text.unit import Content, Pair, content_of

_MOST_MARKS = 24  # in a speech. More than these are an effect, and no emphasis.
_TAG = re.compile(r"<(/?)([A-Za-z]++)")
_OVERRIDE = re.compile(r"\\(fn|r|[1-4]?[a-zA-Z]++)")
# These act on the whole cue wherever they stand, so they must not move into another.
_OF_THE_CUE = {"a", "an", "q", "pos", "move", "org", "fad", "fade", "clip", "iclip", "p"}


class Emphasis(NamedTuple):
    start: int  # its range in the words of its speech
    end: int
    opening: Mark
    closing: Mark


@dataclass(frozen=True, slots=True)
class Styled:
    """Words, and for each character the pairs around it, outermost first and without content."""

    text: str
    pairs: tuple[tuple[Pair, ...], ...]

    @classmethod
    def of(cls, content: Content, around: tuple[Pair, ...] = ()) -> "Styled":
        if isinstance(content, str):
            return cls(content, (around,) * len(content))
        return cls.join(
            cls.of(item.content, (*around, Pair("", item.opening, item.closing, item.index)))
            if isinstance(item, Pair)
            else cls.of(item, around)
            for item in content
            if isinstance(item, str | Pair)
        )

    @classmethod
    def join(cls, parts: Iterable["Styled"]) -> "Styled":
        parts = list(parts)
        pairs = itertools.chain.from_iterable(part.pairs for part in parts)
        return cls("".join(part.text for part in parts), tuple(pairs))

    def __getitem__(self, part: slice) -> "Styled":
        if len(text := self.text[part]) == len(self.text):
            return self
        return Styled(text, self.pairs[part]) if text else _NOTHING

    def stripped(self) -> "Styled":
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def content(self, depth: int = 0) -> Content:
        items: list[str | Pair] = []
        end = 0
        for outermost, run in itertools.groupby(self.pairs, lambda each: each[depth : depth + 1]):
            start, end = end, end + len(list(run))
            if outermost:
                [pair], inner = outermost, self[start:end].content(depth + 1)
                items.append(Pair(inner, pair.opening, pair.closing, pair.index))
            else:
                items.append(self.text[start:end])
        return content_of(items)

    def edges(self) -> Iterator[tuple[int, Pair, bool]]:
        """The offset of each tag, with its pair and whether it closes that."""
        for at, (before, after) in enumerate(itertools.pairwise([(), *self.pairs, ()])):
            if before != after:
                yield from ((at, pair, True) for pair in reversed(before) if pair not in after)
                yield from ((at, pair, False) for pair in after if pair not in before)


_NOTHING = Styled("", ())


def find_emphasis(text: str, marks: Sequence[Mark], row_edges: set[int]) -> list[Emphasis]:
    """The pairs of tags around some of a speech's words, outermost first.

    There are none unless every tag among the words has a partner, since the others must keep their
    order. Tags around whole rows belong to the rows.
    """
    tags = [mark for mark in marks if mark.written.startswith("<") or overrides(mark)]
    inner = [mark for mark in tags if mark.at not in row_edges]
    if not inner or len(tags) > _MOST_MARKS:
        return []
    if any(mark.is_word_time or INSIDE_WORD.match(text, mark.at) for mark in inner):
        return []
    # In {\i1}I {\i0}do{\i1} care, the first block is the cue's, and the other two are the pair.
    for candidates in (tags, [mark for mark in tags if mark.at]):
        found = [each for each in _pairs(candidates) if not row_edges >= {each.start, each.end}]
        paired = {mark for each in found for mark in (each.opening, each.closing)}
        if paired.issuperset(inner) and all(text[each.start : each.end].strip() for each in found):
            found.reverse()  # of two pairs around the same words, the outer one closes later
            return sorted(found, key=lambda each: (each.start, -each.end))
    return []


def overrides(mark: Mark) -> set[str]:
    """The names of the tags in a SubStation block. A comment has none."""
    names = _OVERRIDE.findall(mark.written) if mark.written.startswith("{") else ()
    return {"c" if name == "1c" else name for name in names}


def _pairs(tags: Sequence[Mark]) -> Iterator[Emphasis]:
    opened: list[Mark] = []
    for tag in tags:
        if opened and _closes(tag, opened[-1]):
            opening = opened.pop()
            yield Emphasis(opening.at, tag.at, opening, tag)
        else:
            opened.append(tag)


def _closes(tag: Mark, opening: Mark) -> bool:
    if (first := _TAG.match(opening.written)) and (second := _TAG.match(tag.written)):
        return (first[1], second[1]) == ("", "/") and first[2].lower() == second[2].lower()
    changed = overrides(opening)
    return bool(changed) and not changed & _OF_THE_CUE and overrides(tag) in (changed, {"r"})
