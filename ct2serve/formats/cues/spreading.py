"""The sentences of a run of speeches, and how their translations are spread over it again.

cue 1   Stop. I would never       units   Stop.
cue 2   give the money back.              I would never give the money back.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ct2serve.formats.cues.emphasis import Styled
from ct2serve.formats.cues.rows import HARD_SPACE
from ct2serve.formats.cues.speeches import Speech, seam
from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Range
from ct2serve.text.scripts import UNSPACED
from ct2serve.text.split.boundaries import sentence_ends
from ct2serve.text.unit import Content

# Where a text may be cut: at a space, and between the letters of a script that has no spaces.
BREAK = regex.compile(
    rf"(?<=[^ ])(?: ++(?=[^!?:;»])|(?<=[，。、！？])(?=[^ ])"
    rf"|(?<={UNSPACED})(?=[\p{{L}}&&{UNSPACED}]))",
    regex.V1,
)
_BETWEEN_WORDS = regex.compile(rf"\b(\w++\.?)[ {HARD_SPACE}](?=(\w++))")
_PAUSE_BONUS = 6  # characters by which a cut may miss its place to fall after a comma


class Sentence(NamedTuple):
    """A text to translate, as the pieces of it that consecutive speeches of a run hold."""

    first: int  # the index of the first speech
    shares: list[Styled]

    @property
    def last(self) -> int:
        return self.first + len(self.shares) - 1

    @property
    def words(self) -> Styled:
        return _joined(self.shares)


def _joined(parts: Sequence[Styled]) -> Styled:
    pieces = [parts[0]]
    for before, after in itertools.pairwise(parts):
        space = seam(before.text, after.text)
        shared = before.pairs[-1:] == after.pairs[:1] and after.pairs
        pieces += [Styled.of(space, after.pairs[0] if shared else ()), after]
    return Styled.join(pieces)


def sentences(run: Sequence[Speech], language: str) -> list[Sentence]:
    """The texts of a run, cut at sentence ends so that words stay in their own cues."""
    if len(run) == 1:
        return [Sentence(0, [run[0].words])]
    found: list[Sentence] = []
    for index, speech in enumerate(run):
        body = speech.body.stripped()
        proposed = stopping.stoppable(sentence_ends(body.text, language))
        ends = [end for end in proposed if not any(body.pairs[end : end + 1])]
        pieces = [
            body[a:b].stripped()
            for a, b in stopping.stoppable(itertools.pairwise([0, *ends, len(body.text)]))
        ]
        if found:
            found[-1].shares.append(pieces.pop(0))
        found += [Sentence(index, [piece]) for piece in pieces]
    return found


def spread(
    run: Sequence[Speech], found: Sequence[Sentence], translations: Sequence[Content]
) -> Iterator[tuple[Speech, Styled]]:
    """Each speech that changes, with its new words."""
    pieces: list[list[Styled]] = [[] for _ in run]
    changed: set[int] = set()
    for sentence, translation in stopping.stoppable(zip(found, translations, strict=True)):
        shares, source = sentence.shares, sentence.words
        new = _with_hard_spaces(Styled.of(translation).stripped(), source.text)
        # An empty translation is not used, since an empty line would end the cue.
        if new != source and new.text:
            ranges = wrap(new.text, [len(share.text) + 1 for share in shares])
            shares = [new[start:end] for start, end in ranges]
            # If there are too few words for all the cues, the last words stay on the screen.
            shares += shares[-1:] * (len(sentence.shares) - len(shares))
            changed.update(range(sentence.first, sentence.last + 1))
        for index, share in enumerate(shares, sentence.first):
            pieces[index].append(share)
    for index in sorted(changed):
        speech, body = run[index], _joined(pieces[index])
        yield speech, body if len(run) == 1 else Styled.join([speech.opening, body, speech.closing])


def _with_hard_spaces(new: Styled, source: str) -> Styled:
    """The translation on one line. Words that a hard space tied in the source are tied again."""
    text = LINE_END.sub(lambda found: " " * len(found[0]), new.text)
    if HARD_SPACE in source:
        found = stopping.stoppable(_BETWEEN_WORDS.finditer(source.lower()))
        tied = {each.groups() for each in found if HARD_SPACE in each[0]}

        def spaced(each: regex.Match[str]) -> str:
            stopping.check()
            return each[1] + HARD_SPACE if (each[1].lower(), each[2].lower()) in tied else each[0]

        text = _BETWEEN_WORDS.sub(spaced, text)
    return Styled(text, new.pairs)


def wrap(text: str, weights: Sequence[int]) -> list[Range]:
    """Cut the text into parts in proportion to the weights, or into fewer if it has few words."""
    cuts = (
        [found.span() for found in stopping.stoppable(BREAK.finditer(text))]
        if len(weights) > 1
        else []
    )
    parts: list[Range] = []
    start, low, total = 0, 0, sum(weights)

    def distance(cut: int, ideal: float) -> float:
        return abs(cut - ideal) - _PAUSE_BONUS * (text[cut - 1] in ",;:.!?，。、！？")

    for number, weight in stopping.stoppable(enumerate(itertools.accumulate(weights[:-1]), 1)):
        if low == len(cuts):
            break
        ideal = len(text) * weight / total
        high = max(len(cuts) - (len(weights) - 1 - number), low + 1)  # leave one for each part
        near = bisect.bisect(cuts, ideal, low, high, key=lambda cut: cut[0])
        choices = range(max(low, near - 3), min(high, near + 3))
        _, best = min((distance(cuts[at][0], ideal), at) for at in choices)
        parts.append((start, cuts[best][0]))
        start, low = cuts[best][1], best + 1
    return [*parts, (start, len(text))]
