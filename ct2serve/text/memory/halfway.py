"""A memory's translation on its way through a pivot.

The first hop writes it in the final language, between two characters that Unicode sets aside for a
program's own use. The second hop takes those away, and translates nothing between them.
"""

import dataclasses
import itertools
import re
from collections.abc import Iterator

from ct2serve.text.memory.wording import Kind, Wording
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import Edit
from ct2serve.text.unit import Content, Pair, Result, content_of

OPENING, CLOSING = "\ufdd4", "\ufdd5"
BRACKETED = re.compile(f"{OPENING}[^{OPENING}{CLOSING}]*+{CLOSING}")
_NO_BRACKETS = str.maketrans("", "", OPENING + CLOSING)


def bracketed(written: str, translation: Wording) -> str:
    """Markup at its two ends stays outside, since the `_` of Markdown must not follow a letter."""

    def outside(kind: Kind, step: int) -> int:
        pairs = zip(translation.parts[::step], translation.marks[::step], strict=False)
        length = 0
        for words, mark in pairs:
            if words or mark.kind is not kind or mark.is_typed:
                break
            length += len(mark.cell)
        return length

    start, end = outside(Kind.OPENS, 1), len(written) - outside(Kind.CLOSES, -1)
    return f"{written[:start]}{OPENING}{written[start:end]}{CLOSING}{written[end:]}"


def matches(passage: Passage) -> Iterator[Edit]:
    """Each range that the first hop took from the memory, with the tags that belong to it."""
    for found in BRACKETED.finditer(passage.reading):
        start, end = found.span()
        while found.start() < passage.partners.get(start - 1, -1) < found.end():
            start -= 1
        while found.start() < passage.partners.get(end, -1) < found.end():
            end += 1
        yield start, end, passage.written(start, end).translate(_NO_BRACKETS)


def whole(passage: Passage) -> Edit | None:
    """The one match, if the passage has no other words."""
    for start, end, written in itertools.islice(matches(passage), 1):
        if not any(map(str.isalpha, passage.reading[:start] + passage.reading[end:])):
            return (start, end, written) if passage.reading.count(OPENING) == 1 else None
    return None


def without_brackets(result: Result) -> Result:
    """For those that the second hop never read, as in a block that it had to leave as it was."""
    segments = (
        dataclasses.replace(s, text=s.text.translate(_NO_BRACKETS)) for s in result.segments
    )
    alternatives = (
        dataclasses.replace(a, text=a.text.translate(_NO_BRACKETS)) for a in result.alternatives
    )
    return Result(_plain(result.content), tuple(segments), tuple(alternatives), result.score)


def _plain(content: Content) -> Content:
    if isinstance(content, str):
        return content.translate(_NO_BRACKETS)
    return content_of(
        item.translate(_NO_BRACKETS)
        if isinstance(item, str)
        else dataclasses.replace(item, content=_plain(item.content))
        if isinstance(item, Pair)
        else item
        for item in content
    )
