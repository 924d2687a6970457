"""A unit's codes and pairs as a passage, and its translation as codes and pairs again.

The pipeline works on strings, so while it runs, one character holds the place of each code and of
each end of a pair. No such character leaves the pipeline.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import (
    BREAK,
    ORDERED,
    ORNAMENT,
    PRIVATE_USE,
    RESERVED,
    TAG,
    WORD,
    unused_characters,
)
from ct2serve.text.passage import Passage, Span, TagKind
from ct2serve.text.scripts import IN_WORD
from ct2serve.text.unit import Code, Content, Pair, Role, Segment, content_of, words

_READINGS = {Role.WORD: WORD, Role.NOTE: WORD, Role.ORDERED: ORDERED, Role.PICTURE: ORNAMENT}
_NOT_WORDS = re.compile(f"{PRIVATE_USE.pattern}|{RESERVED.pattern}")
_WORD_GOES_ON = regex.compile(rf"{PRIVATE_USE.pattern}{{0,8}}+{IN_WORD}", regex.V1)


class _End(NamedTuple):
    """One of the two ends of a pair."""

    pair: Pair  # without its content
    closes: bool

    @property
    def written(self) -> str:
        return self.pair.closing if self.closes else self.pair.opening


class FlatContent:
    """Content as one string, `text`. Codes that are equal have the same character."""

    def __init__(self, content: Content) -> None:
        unused = unused_characters(words(content))
        self._characters: dict[Code | _End, str] = defaultdict(lambda: next(unused))
        self.text = self.flattened(content)
        self._codes = {character: code for code, character in self._characters.items()}
        self.spellings = {ord(character): code.written for character, code in self._codes.items()}

    def flattened(self, content: Content) -> str:
        """The string for this content, or for a translation of it."""
        if isinstance(content, str):
            return content
        pieces = []
        for item in content:
            if isinstance(item, Pair):
                pair = dataclasses.replace(item, content="")
                opening, closing = (self._characters[_End(pair, end)] for end in (False, True))
                pieces += [opening, self.flattened(item.content), closing]
            else:
                pieces.append(item if isinstance(item, str) else self._characters[item])
        return "".join(pieces)

    def passage(self) -> Passage:
        return Passage.of(self.text).replace(self._spans())

    def _spans(self) -> Iterator[Span]:
        opened: list[int] = []
        for found in _NOT_WORDS.finditer(self.text):
            at, end = found.span()
            code = self._codes.get(found[0])
            if code is None:  # the author typed it, so it is protected like an emoji
                yield Span(at, end, ORNAMENT)
            elif isinstance(code, Code):
                yield self._span(at, code.role)
            elif code.closes:
                yield Span(at, end, TAG, opener=opened.pop())
            else:
                opened.append(at)
                yield Span(at, end, TAG, kind=TagKind.CONTROL if code.pair.is_link else TagKind.RUN)

    def _span(self, at: int, role: Role) -> Span:
        if role is Role.MARK or (role is Role.NOTE and not _WORD_GOES_ON.match(self.text, at + 1)):
            return Span(at, at + 1, TAG, opener=at, kind=TagKind.EMPTY)
        kind = TagKind.LINE_BREAK if role is Role.LINE_BREAK else None
        return Span(at, at + 1, _READINGS.get(role, BREAK), kind=kind)

    def split(self, text: str) -> list[str]:
        """A string as words, the character of a code, words, and so on."""
        pieces, done = [], 0
        for found in PRIVATE_USE.finditer(text):
            if found[0] in self._codes:
                pieces += [text[done : found.start()], found[0]]
                done = found.end()
        return [*pieces, text[done:]]

    def content(self, translation: str) -> Content | None:
        """The content for a translation, or None if it lost or repeated a code, or pairs cross."""
        pieces = self.split(translation)
        if Counter(pieces[1::2]) != Counter(self.split(self.text)[1::2]):
            return None
        items: list[str | Code | Pair] = []
        opened: list[tuple[Pair, int]] = []  # each with where its items begin
        for piece in pieces:
            code = self._codes.get(piece, piece)
            if not isinstance(code, _End):
                items.append(code)
            elif not code.closes:
                opened.append((code.pair, len(items)))
            elif opened and opened[-1][0] == code.pair:
                pair, first = opened.pop()
                items[first:] = [dataclasses.replace(pair, content=content_of(items[first:]))]
            else:
                return None
        return content_of(items)

    def shown(self, segment: Segment) -> Segment:
        """A segment for a person to read, with each code as its file spells it."""
        source, text = (each.translate(self.spellings) for each in (segment.source, segment.text))
        return dataclasses.replace(segment, source=source, text=text)
