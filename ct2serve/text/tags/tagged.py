"""One segment of a passage, taken apart into the sentence for the model, its spans and its tags."""

import functools
import re
from collections.abc import Mapping, Sequence

import regex

from ct2serve.text.characters import FIRST_STAND_IN, RESERVED, TAG, excerpt
from ct2serve.text.draft import Draft
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage, TagKind
from ct2serve.text.scripts import LETTER
from ct2serve.text.tags import letters
from ct2serve.text.tags.outline import Tag, TagNode, outline
from ct2serve.text.tags.placing import PlacedTags

_AT_SENTENCE_EDGE = regex.compile(
    rf"(?<=(?:^|\n|[.!?]{TAG}* )[ {TAG}]{{0,8}})|(?<=[.!?]{TAG}*){TAG}++ |[ {TAG}]{{0,8}}+(?:\n|$)"
)
_EMPTY_ELEMENT = re.compile(r"<[^<>]*></[^<>]*>")

Hints = Mapping[str, Sequence[str]]  # for each tagged phrase, what its translation may look like


class TaggedSentence:
    """`source` is the sentence without its tags, and with a stand-in for each of its spans."""

    def __init__(self, passage: Passage, start: int, end: int) -> None:
        self._passage, self._start, self._end = passage, start, end
        self._spans: dict[int, str] = {}  # what was written, by the code point of its stand-in
        self._indices: dict[int, int] = {}  # each tag's number, by its offset in the passage
        self.source = RESERVED.sub(self._take, passage.reading[start:end])
        self.tags = [self._tag(at, index) for at, index in self._indices.items()]

    def _take(self, found: re.Match[str]) -> str:
        at = self._start + found.start()
        if found[0] == TAG:
            self._indices[at] = len(self._indices)
            return ""
        code = FIRST_STAND_IN[found[0]] + len(self._spans)
        self._spans[code] = self._passage.cells[at]
        return chr(code)

    def _tag(self, at: int, index: int) -> Tag:
        passage, partner = self._passage, self._passage.partners.get(at, -1)
        is_space = at > self._start and passage.reading[at - 1] == " " and not passage.cells[at - 1]
        offset, reach = at - self._start - index, self._reach(partner)
        index_of_partner = self._indices.get(partner)
        is_drop_cap = passage.kinds.get(at) is TagKind.DROP_CAP
        return Tag(offset, passage.cells[at], index_of_partner, is_space, reach, is_drop_cap)

    def _reach(self, partner: int) -> int:
        """-1 or 1 if the element also holds a whole earlier or later sentence, and otherwise 0."""
        reading = self._passage.reading
        if partner < 0 or not _AT_SENTENCE_EDGE.match(reading, partner):
            return 0
        if partner < self._start:
            return -bool(LETTER.search(reading, partner, self._start))
        return partner >= self._end and bool(LETTER.search(reading, self._end, partner))

    @functools.cached_property
    def _arranged(self) -> tuple[TagNode, list[letters.LetterTags]]:
        letter_tags, tags = letters.find(self.source, self.tags)
        left_out = {index for each in letter_tags for index in each.indices}
        return outline(self.source, tags, left_out), letter_tags

    @property
    def outline(self) -> TagNode:
        return self._arranged[0]

    def spelled(self, words: str) -> str:
        """New words as they are to be written: escaped, and with their spans put back."""
        escaped = self._passage.escape(words)
        return escaped.translate(self._spans) if self._spans else escaped

    def shown(self, phrase: str) -> str:
        return excerpt(phrase.translate(self._spans))

    def place(self, output: str, hints: Hints) -> PlacedTags | None:
        """The tags set into a translation, or None if that is the source and needs no placing."""
        if output == self.source:
            return None
        sentence, letter_tags = self._arranged
        placed = PlacedTags(sentence, self.source, output, hints, self.spelled)
        for each in letter_tags:
            placed.add(each)
        return placed

    def misplaced(self, placed: PlacedTags | None) -> str | None:
        """The phrase of an element that lost its words, or the stand-in of an `<x></x>` that moved.

        Such an empty element must stay in its parent. Any other span may move as a word does.
        """
        if not placed:
            return None
        if placed.emptied:
            return placed.emptied[0].phrase
        strayed = (s for s in placed.strayed if _EMPTY_ELEMENT.fullmatch(self._spans[ord(s)]))
        return min(strayed, default=None)

    def written(self, output: str, placed: PlacedTags | None = None) -> str:
        """What to write for a translation. One that equals the source is copied as it was."""
        if output == self.source:
            return self._passage.written(self._start, self._end)
        return placed.written() if placed else self.spelled(output)

    def with_tags(self, draft: Draft, best: PlacedTags | None, hints: Hints) -> Draft:
        """The draft as it is to be written, less the alternatives that have no room for a tag."""
        placed = {each.text: self.place(each.text, hints) for each in draft.versions[1:]}
        placed[draft.text] = best
        draft = draft.without(lambda text: self.misplaced(placed[text]))
        draft = draft.rewrite(lambda text: self.written(text, placed[text]))
        if not best or not best.guessed:
            return draft
        message = (
            f"No words of the translation match {self.shown(best.guessed[0].phrase)}, "
            "so its tags were placed by position."
        )
        return draft.warn(Notice("tag_position", message))
