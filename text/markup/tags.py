"""Inline tags onto the words that match those they held.

The model sees the sentence without its tags, so they cost the translation nothing. Each tagged
phrase is translated alone too, and the tag goes round the words that are most like such a hint.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import regex

from ct2serve.text.passage import STAND_IN
from ct2serve.text.scripts import UNSPACED

_WORD = regex.compile(rf"\d+(?:[.,:]\d+)+|[\w--{UNSPACED}]+|\S\p{{M}}*", regex.V1)
_STAND_IN = re.compile(STAND_IN)
_LEAST_LIKENESS = 0.35
_SURE = 0.6
_STEM = 5  # letters
_PULL = 0.2  # how much the same place in the sentence counts, against likeness


@dataclass(slots=True)
class Element:
    """A range of the sentence without its tags, and what is written before and after it."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    children: list["Element"] = field(default_factory=list)


def outline(length: int, tags: list[tuple[int, str, int | None]]) -> list[Element]:
    """The sentence as regions in a fixed order, each with the pairs of tags that lie in it.

    A tag is its offset, what was written, and the index of its partner if that is here too.
    One without such a partner ends a region, as does any pair around it, so that the order on
    which the nesting of the whole text depends is kept.
    """
    nested: set[int] = set()
    stack: list[int] = []
    for index, (_, _, partner) in enumerate(tags):
        if partner is not None and partner >= index:
            stack += [index] * (partner > index)
            nested.update([index] * (partner == index))
        elif stack and stack[-1] == partner:
            nested.update((stack.pop(), index))
        else:
            stack.clear()
    regions = [Element(0, length)]
    path = regions[:]
    for index, (offset, written, partner) in enumerate(tags):
        if index not in nested:
            regions[-1].end, regions[-1].closing = offset, written
            regions.append(Element(offset, length))
            path = regions[-1:]
        elif partner is not None and partner < index:
            closed = path.pop()
            closed.end, closed.closing = offset, written
        else:
            path[-1].children.append(Element(offset, offset, written))
            path += path[-1].children[-1:] * (partner != index)
    return regions


def phrases(source: str, regions: list[Element]) -> list[str]:
    """The phrases whose translations would help to place the tags."""
    found = [source[region.start : region.end] for region in regions[:-1]]
    waiting = [child for region in regions for child in region.children]
    for element in waiting:
        found.append(source[element.start : element.end])
        waiting += element.children
    return [phrase for phrase in dict.fromkeys(map(str.strip, found)) if phrase != source.strip()]


def missing_runs(output: str, other: str, phrase: str) -> list[str]:
    """The runs of words that another translation lacks, and that can be the phrase's."""
    stems = {word[:_STEM] for word in _WORD.findall(other.lower())}
    words = _WORD.findall(output)
    groups = itertools.groupby(words, lambda w: w.isalnum() and w.lower()[:_STEM] not in stems)
    runs = [" ".join(run) for is_missing, run in groups if is_missing]
    if len(runs) > 2 or sum(map(len, runs)) > 3 * len(phrase) + 8:
        return []  # the whole sentence was put another way
    return [run for run in runs if 0.6 * len(phrase) <= len(run) <= 2 * len(phrase) + 6]


def _grams(word: str) -> list[str]:
    if len(word) == 1:  # a sign counts for little, a span for much
        return [word] * (8 if _STAND_IN.match(word) else 2 if word.isalnum() else 1)
    padded = f"  {word.lower()}"  # not at its end, which inflection changes
    return [padded[at : at + 3] for at in range(len(word))]


class Placement:
    """The tags of one sentence, set into one translation of it."""

    def __init__(self, source: str, output: str, hints: Mapping[str, list[str]]) -> None:
        self._source, self._output, self._hints = source, output, hints
        self._words = [word.span() for word in _WORD.finditer(output)]
        self._grams = [_grams(output[start:end]) for start, end in self._words]
        self.doubted: list[Element] = []  # those for which a better hint is worth asking
        self.guessed: str | None = None  # a phrase for which no likeness was found

    def tags(self, regions: list[Element]) -> Iterator[tuple[int, str]]:
        """Each tag with its offset in the translation, in order."""
        low, count, reached = 0, len(self._words), 0
        for region in regions:
            high = count
            if region is not regions[-1]:
                high = self._best(region, [(low, count)], anchored=True)[1]
            for offset, written in self._within(region, low, high):
                yield (reached := max(reached, offset)), written
            low = high
            if region is not regions[-1]:
                yield (reached := max(reached, self._between(high, region.end))), region.closing

    def _within(self, parent: Element, low: int, high: int) -> list[tuple[int, str]]:
        free, placed = [(low, high)], []
        # Elements with words choose first, and the longest is the surest.
        for element in sorted(parent.children, key=lambda child: child.start - child.end):
            if (element.start, element.end) == (parent.start, parent.end):
                first, last = (low, high) if len(free) == 1 else self._best(element, free)
            else:
                first, last = self._best(element, free)
            placed.append((first, last, element))
            at = next(n for n, (a, b) in enumerate(free) if a <= first and last <= b)
            free[at : at + 1] = [(free[at][0], first), (last, free[at][1])]
        tags = []
        for first, last, element in sorted(placed, key=lambda entry: entry[:2]):
            if first < last:
                start, end = self._words[first][0], self._words[last - 1][1]
            else:
                start = end = self._between(first, element.start)
            inner = self._within(element, first, last) if element.children else []
            tags += [(start, element.opening), *((min(max(at, start), end), w) for at, w in inner)]
            tags.append((end, element.closing))
        return tags

    def _between(self, word: int, source_offset: int) -> int:
        """The offset before this word, on the same side of the space as in the source."""
        if word < len(self._words) and self._source[:source_offset][-1:].isspace():
            return self._words[word][0]
        return self._words[word - 1][1] if word else 0

    def _best(
        self, element: Element, free: list[tuple[int, int]], anchored: bool = False
    ) -> tuple[int, int]:
        """The free range of words that is most like the element's phrase."""
        phrase = self._source[element.start : element.end].strip()
        count = len(self._words)
        start, end = (self._word_at(offset) for offset in (element.start, element.end))
        best, found, sure = 0.0, None, False
        for hint in dict.fromkeys((*self._hints.get(phrase, ()), phrase)) if phrase else ():
            words = _WORD.findall(hint)
            wanted = Counter(gram for word in words for gram in _grams(word))
            for low, high in free:
                for first in [low] if anchored else range(low, high):
                    stop = min(first + 2 * len(words) + 2, high)
                    for last, likeness in self._likeness(wanted, first, stop):
                        score = likeness + _PULL * (1 - abs(first + last - start - end) / 2 / count)
                        if likeness >= _LEAST_LIKENESS and score > best:
                            best, found, sure = score, (first, last), likeness >= _SURE
        if not sure and any(map(str.isalpha, phrase)):
            self.doubted.append(element)
        if found:
            return found
        if any(map(str.isalnum, phrase)) or _STAND_IN.search(phrase):
            self.guessed = phrase
        while phrase[:1].isalnum() and start < count - 1 and self._is_sign(start):
            start += 1
        end = max(end, start + 1) if phrase else start
        low, high = min(free, key=lambda room: max(room[0], start) - min(room[1], end))
        first = low if anchored else max(min(start, high - bool(phrase)), low)
        return first, max(min(max(end, first + bool(phrase)), high), first)

    def _is_sign(self, word: int) -> bool:
        return self._output[self._words[word][0]] in ",;:.!?"

    def _word_at(self, source_offset: int) -> int:
        """The word that is as far into the translation."""
        offset = source_offset * len(self._output) / max(len(self._source), 1)
        return sum(start + end < 2 * offset for start, end in self._words)

    def _likeness(self, wanted: Counter[str], first: int, stop: int) -> Iterator[tuple[int, float]]:
        """For each range from `first` on, the share of trigrams that it has in common."""
        left, size, shared = dict(wanted), wanted.total(), 0
        for at in range(first, stop):
            size += len(self._grams[at])
            for gram in self._grams[at]:
                if left.get(gram):
                    left[gram] -= 1
                    shared += 1
            yield at + 1, 2 * shared / size
