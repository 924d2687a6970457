"""Which words of a translation are like a phrase.

The model sees the sentence without its tags, so they cost the translation nothing. Each tagged
phrase is translated alone too. That translation is a hint, and the phrase's words are those most
like it.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ct2serve.text.characters import STAND_IN
from ct2serve.text.ranges import Range
from ct2serve.text.scripts import IN_WORD
from ct2serve.text.tags.outline import CONTENT, TagNode

_ELIDED = r"\p{Latin}['’](?=\p{Latin}{2})"  # the l' of l'eau
_WORD = regex.compile(rf"\d+(?:[.,:]\d+)+|{_ELIDED}|{IN_WORD}+|\S\p{{M}}*", regex.V1)
_LEAST_LIKENESS = 0.35
_STEM = 5  # letters
_PULL = 0.2  # the weight of a range's position in the sentence, where its likeness has the weight 1


class SimilarWords(NamedTuple):
    score: float  # the likeness, plus a little for standing where the phrase stands in the source
    likeness: float  # from 0 to 1
    words: Range  # their indices


class Words:
    """A translation as a row of words. A sign of punctuation is a word too."""

    def __init__(self, source: str, output: str) -> None:
        self.offsets = [word.span() for word in _WORD.finditer(output)]
        self.texts = [output[start:end] for start, end in self.offsets]
        self._grams = [_grams(text) for text in self.texts]
        self._source_ends = [word.end() for word in _WORD.finditer(source)]
        full = (bool(CONTENT.search(text)) for text in self.texts)
        self._full_before = [0, *itertools.accumulate(full)]
        self._stand_ins = {t[0]: at for at, t in enumerate(self.texts) if STAND_IN.match(t)}

    def count(self, first: int, last: int) -> int:
        """How many words of the range are more than punctuation."""
        return self._full_before[last] - self._full_before[first]

    def at(self, source_offset: int) -> int:
        """The index of the word that is as far through the translation as this source offset."""
        before = bisect.bisect_right(self._source_ends, source_offset)
        return round(before * len(self.offsets) / max(len(self._source_ends), 1))

    def stand_ins_of(self, phrase: str) -> list[int]:
        """The indices of the words that stand in for the phrase's protected spans, in order."""
        return sorted(self._stand_ins[s] for s in STAND_IN.findall(phrase) if s in self._stand_ins)

    def stand_ins_in(self, first: int, last: int) -> list[int]:
        return [at for at in self._stand_ins.values() if first <= at < last]

    def matches(self, node: TagNode, hints: Sequence[str], room: Range) -> list[SimilarWords]:
        """The ranges like the node's phrase that hold its stand-ins and no others, best first."""
        middle = self.at(node.start) + self.at(node.end)
        own, found = self.stand_ins_of(node.phrase), []
        for wanted, size, length in _patterns(hints, node.phrase):
            for first in range(*room):
                stop = min(first + 2 * length + 2, room[1])
                for last, likeness in self._likeness(wanted, size, first, stop):
                    if likeness >= _LEAST_LIKENESS and self.stand_ins_in(first, last) == own:
                        nearness = 1 - abs(first + last - middle) / 2 / len(self.offsets)
                        found.append(
                            SimilarWords(likeness + _PULL * nearness, likeness, (first, last))
                        )
        return sorted(found, key=lambda match: -match.score)

    def _likeness(
        self, wanted: Counter[str], size: int, first: int, stop: int
    ) -> Iterator[tuple[int, float]]:
        """The end of each range that starts at `first`, and the share of trigrams that match."""
        left, shared = dict(wanted), 0
        for at in range(first, stop):
            size += len(self._grams[at])
            for gram in self._grams[at]:
                if left.get(gram):
                    left[gram] -= 1
                    shared += 1
            yield at + 1, min(2 * shared / size, 1.0)


def _patterns(hints: Sequence[str], phrase: str) -> list[tuple[Counter[str], int, int]]:
    """What the phrase's words may look like: the trigrams, how many to expect, how many words.

    A translation may mix the hint's words with the source's own. For "red button" with the hint
    "roter Knopf", it may say "roten Button". So one pattern has the trigrams of both.
    """
    patterns = []
    for hint in dict.fromkeys((phrase, *hints)):
        words = _WORD.findall(hint)
        grams = Counter(gram for word in words for gram in _grams(word))
        patterns.append((grams, grams.total(), len(words)))
    if len(patterns) > 1 and " " in phrase:
        (own, own_size, own_length), (hinted, size, length) = patterns[:2]
        patterns.append((own | hinted, (own_size + size) // 2, max(own_length, length)))
    return patterns


def missing_runs(output: str, other: str, phrase: str) -> list[str]:
    """The runs of words in `output` that `other` lacks, if they are about the phrase's length."""
    stems = {word[:_STEM] for word in _WORD.findall(other.lower())}
    words = _WORD.findall(output)
    groups = itertools.groupby(words, lambda w: w.isalnum() and w.lower()[:_STEM] not in stems)
    runs = [" ".join(run) for is_missing, run in groups if is_missing]
    if len(runs) > 2 or sum(map(len, runs)) > 3 * len(phrase) + 8:
        return []  # the whole sentence was put another way
    return [run for run in runs if 0.6 * len(phrase) <= len(run) <= 2 * len(phrase) + 6]


def _grams(word: str) -> list[str]:
    if len(word) == 1:  # a sign weighs as one trigram, a letter as two and a stand-in as eight
        return [word] * (8 if STAND_IN.match(word) else 2 if word.isalnum() else 1)
    padded = f"  {word.lower()}"  # the end is not padded, because inflection changes it
    return [padded[at : at + 3] for at in range(len(word))]
