"""A speech's new words, written at one of its places with the markup that the place had.

Markup at the edge of a row stays there. Markup among the words that is no emphasis keeps its order
and its share of the row: the times of single words, or a colour that changes with each letter.
"""

import bisect
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import regex

from ct2serve.formats.cues.emphasis import Styled
from ct2serve.formats.cues.rows import Mark, Row
from ct2serve.formats.cues.speeches import Place, Speech
from ct2serve.formats.cues.spreading import BREAK, wrap
from ct2serve.text import stopping
from ct2serve.text.ranges import Edit, Range
from ct2serve.text.tags.outline import INSIDE_WORD

_LETTER = regex.compile(r"\X")


def rewritten(speech: Speech, new: Styled, escape: Callable[[str], str]) -> Iterator[Edit]:
    """The edits that put the words at every place of the speech."""
    length = max(place.length for place in speech.places)
    for place in stopping.stoppable(speech.places):
        words = _beginning(new, place.length / length)
        yield from _at_place(speech, place, words, escape)


def _beginning(words: Styled, share: float) -> Styled:
    """The part to show while a line is still being spelled out."""
    if share == 1:
        return words
    ends = [*(found.start() for found in BREAK.finditer(words.text)), len(words.text)]
    return words[: ends[max(round(share * len(ends)), 1) - 1]]


def _at_place(
    speech: Speech, place: Place, words: Styled, escape: Callable[[str], str]
) -> Iterator[Edit]:
    rows, own = place.rows, list(_own_marks(place))
    ranges = wrap(words.text, [1] * len(rows))
    for index, (row, (start, end)) in stopping.stoppable(
        enumerate(zip(rows, ranges, strict=False))
    ):
        part = words[start:end]
        before = [mark for mark in own[index] if mark.at == 0]
        among = _moved([mark for mark in own[index] if 0 < mark.at < len(row.shown)], row, part)
        after = [mark.written for mark in own[index] if mark.at == len(row.shown)]
        stop = row.end
        if index == len(ranges) - 1:  # rows that got no words leave only their tags
            after += [m.written for marks in own[index + 1 :] for m in marks if m.written.strip()]
            stop = rows[-1].end
        marks = sorted([*before, *_emphasis(speech, place, part), *among], key=lambda m: m.at)
        written, done = [], 0
        for at, markup in stopping.stoppable(marks):
            written += [escape(part.text[done:at]), markup]
            done = at
        yield row.start, stop, "".join([*written, escape(part.text[done:]), *after])


def _own_marks(place: Place) -> Iterator[list[Mark]]:
    """The marks of each row, without those of emphasis."""
    taken = Counter(mark for each in place.emphasis for mark in (each.opening, each.closing))
    for start, row in stopping.stoppable(zip(place.starts, place.rows, strict=True)):
        marks = []
        for mark in stopping.stoppable(row.marks):
            if taken[in_speech := Mark(start + mark.at, mark.written)]:
                taken[in_speech] -= 1
            else:
                marks.append(mark)
        yield marks


def _emphasis(speech: Speech, place: Place, words: Styled) -> Iterator[Mark]:
    """Each layer of a sign has its own tags. A pair that came from another cue brings its own."""
    for at, pair, closes in words.edges():
        if 0 <= (index := pair.index - speech.first_pair) < len(place.emphasis):
            own = place.emphasis[index]
            yield Mark(at, (own.closing if closes else own.opening).written)
        else:
            yield Mark(at, pair.closing if closes else pair.opening)


def _moved(marks: Sequence[Mark], row: Row, new: Styled) -> Iterator[Mark]:
    """A mark a third of the way through the old words goes a third of the way through the new."""
    if not marks:
        return
    by_letters = any(INSIDE_WORD.match(row.shown, mark.at) for mark in marks)
    old_gaps, new_gaps = (_gaps(text, by_letters) for text in (row.shown, new.text))
    scale = (len(new_gaps) - 1) / (len(old_gaps) - 1)
    done = 0
    for at, written in stopping.stoppable(marks):
        index = bisect.bisect_left(old_gaps, at, key=lambda gap: gap[1])
        before_space, after_space = new_gaps[max(math.floor(index * scale + 0.5), 1)]
        done = max(done, after_space if row.shown[at - 1] == " " else before_space)
        yield Mark(done, written)


def _gaps(text: str, by_letters: bool) -> list[Range]:
    """What lies between the text's words or letters, with an empty range at each end."""
    if by_letters:
        inner = [
            (found.start(), found.start()) for found in stopping.stoppable(_LETTER.finditer(text))
        ][1:]
    else:
        inner = [found.span() for found in stopping.stoppable(BREAK.finditer(text))]
    return [(0, 0), *inner, (len(text), len(text))]
