"""The texts of one entry as content, in which the same tag has the same index in each language.

A format gives each text as a flat list of words and tags. Two halves that nest properly become a
`Pair`, and any other tag becomes a `Code`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ct2serve.formats.memories import limits
from ct2serve.text.memory import MemoryEntry
from ct2serve.text.unit import Code, Content, Pair, Role, content_of


class Tag(NamedTuple):
    """A placeholder, or one half of a pair."""

    side: Literal["alone", "opening", "closing"]
    written: str  # its native spelling, such as `<b>`, or empty if the file does not give that
    link: str = ""  # what the two halves of a pair have in common
    name: str = ""  # what the file calls this tag in every language, if it does


Flat = Sequence[str | Tag]
_Key = tuple[str, str, str]  # a side, a way to recognise a tag, and its value for the tag


def has_content(text: Flat) -> bool:
    """Tags alone are no translation."""
    return any(isinstance(item, str) and item and not item.isspace() for item in text)


def entry_of(texts: Mapping[str, Flat], kind: str, line: int) -> MemoryEntry:
    """`texts` has each language's text. `kind` and `line` are for an error."""
    entry: dict[str, Content] = {}
    numbering = _Numbering()
    for language, text in texts.items():
        if len(text) == 1 and isinstance(text[0], str):
            limits.check_length(len(text[0]), kind, line)
            entry[language] = text[0]
        else:
            sizes = (
                len(each) if isinstance(each, str) else len(each.written) or 1 for each in text
            )
            limits.check_length(sum(sizes), kind, line)
            entry[language] = _content(text, numbering)
    return entry


def _content(text: Flat, numbering: "_Numbering") -> Content:
    tags = {at: item for at, item in enumerate(text) if isinstance(item, Tag)}
    openings = _openings(tags)
    indices = numbering.indices({at: tag for at, tag in tags.items() if at not in openings})
    paired = set(openings.values())
    levels: list[list[str | Code | Pair]] = [[]]
    for at, item in enumerate(text):
        if isinstance(item, str):
            levels[-1].append(item)
        elif at in paired:
            levels.append([])
        elif at in openings:
            inner, first = content_of(levels.pop()), openings[at]
            levels[-1].append(Pair(inner, tags[first].written, item.written, indices[first]))
        else:
            role = Role.WORD if item.side == "alone" else Role.ORDERED
            levels[-1].append(Code(role, item.written, indices[at]))
    return content_of(levels[0])


def _openings(tags: Mapping[int, Tag]) -> dict[int, int]:
    """The place of each pair's opening half, by that of its closing half. Of two pairs that
    overlap, the one that closes first stays a pair."""
    openings: dict[int, int] = {}
    opened: list[int] = []
    for at, tag in tags.items():
        if tag.side == "opening" and len(opened) < limits.MAX_DEPTH:
            opened.append(at)
        elif tag.side == "closing":
            for level in reversed(range(len(opened))):
                if tags[opened[level]].link == tag.link:
                    openings[at] = opened[level]
                    del opened[level:]
                    break
    return openings


def _keys(tag: Tag) -> tuple[_Key | None, _Key | None]:
    """The ways to recognise a tag in another language, the surest first. Two tags that the file
    names differently are never the same, and nor are two placeholders with different spellings."""
    if tag.name:
        return (tag.side, "name", tag.name), None
    spelling = (tag.side, "spelling", tag.written)
    if tag.side == "alone":
        return spelling, None
    # The link comes last, since some tools number each language's pairs from the left.
    return spelling if tag.written else None, (tag.side, "link", tag.link)


class _Numbering:
    """The indices of one entry's tags."""

    def __init__(self) -> None:
        self._count = 0
        self._known: dict[_Key, list[int]] = defaultdict(list)

    def indices(self, tags: Mapping[int, Tag]) -> dict[int, int]:
        """The index of each tag of one text, by its place. Equal tags are matched in their order,
        and a tag that no earlier language has gets a new index."""
        indices: dict[int, int] = {}
        taken: set[int] = set()
        for way in range(2 if self._count else 0):
            waiting: dict[_Key, Iterator[int]] = {}
            for at, tag in tags.items():
                if at not in indices and (key := _keys(tag)[way]):
                    alike = waiting.setdefault(key, iter(self._known[key]))
                    if (index := next((n for n in alike if n not in taken), None)) is not None:
                        indices[at] = index
                        taken.add(index)
        for at, tag in tags.items():
            if at not in indices:
                indices[at], self._count = self._count, self._count + 1
                for key in filter(None, _keys(tag)):
                    self._known[key].append(indices[at])
        return indices
