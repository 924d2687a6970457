"""Which rows belong to one speaker, and which cues share a sentence."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence

import regex

from ct2serve.formats.cues.emphasis import Styled, find_emphasis, overrides
from ct2serve.formats.cues.repeats import LONGEST_PAUSE, Showing
from ct2serve.formats.cues.rows import Cue, Mark, Row
from ct2serve.text import stopping
from ct2serve.text.scripts import CJK
from ct2serve.text.unit import Pair

_MOST_CUES = 8  # for one sentence
_LONGEST_UNPUNCTUATED = 100  # characters, after which a text without full stops is cut
_LONGEST_OVERLAP = 0.5  # seconds
_LONGEST_SHARED = 200  # characters
_ELLIPSIS = r"(?:\.\.\.|…)"
_CLOSERS = r"""["'”’»)」』]*+"""
_NOTES = "♪♫♩♬🎵🎶"
_NAME = r"\p{Lu}[\p{Lu} .\d]{1,30}:"
# A line that begins with a dash, a song, a sound or a name in capitals starts a new speech.
_NEW_SPEAKER = regex.compile(rf"[-–—{_NOTES}#\[]|\([^()]*+\)$|>>|{_NAME}")
_ENDS_APART = regex.compile(rf"[{_NOTES}\]]$| #$|^(?:\([^()]*+\)|{_NAME})$")
_SUNG = regex.compile(rf"[{_NOTES}]|^(?:- ?)?#(?!\w)| #$")
_SONG_END = regex.compile(rf"[{_NOTES}#]$")
_VOICE = regex.compile(r"<v[ .]")
_ITALICS = regex.compile(r"<[iI]>|\{.*?\\i1")
_SAME_VOICE = {"a", "an", "q", "i", "b", "u", "s"}  # tags that come and go within a sentence
_FINISHED = regex.compile(rf"(?:\p{{Sentence_Terminal}}|…|--|[–—]){_CLOSERS}$")
_SENTENCE_END = regex.compile(rf"\p{{Sentence_Terminal}}{_CLOSERS}(?:\s|(?<={CJK}))", regex.V1)
_OPENING = regex.compile(rf"(?:(?:{_ELLIPSIS}|[-–—](?= |\p{{L}})|>>++)\s*+)*+")
_LAST_ELLIPSIS = regex.compile(rf"\s?{_ELLIPSIS}$")
_UNSPACED_SEAM = regex.compile(rf"{CJK}{CJK}", regex.V1)


def seam(before: str, after: str) -> str:
    """What stands between two rows when they are read as one text."""
    return "" if _UNSPACED_SEAM.fullmatch(before[-1:] + after[:1]) else " "


@functools.cache
def _no_pairs(length: int) -> tuple[tuple[Pair, ...], ...]:
    """Speeches of one length share this, which saves much of a long file's memory."""
    return ((),) * length


class Place:
    """The rows on which a cue shows a speech, read as one text."""

    __slots__ = ("emphasis", "length", "rows", "starts", "text")

    def __init__(self, rows: Sequence[Row]) -> None:
        stopping.check()
        self.rows = rows
        seams = ["", *(seam(a.shown, b.shown) for a, b in itertools.pairwise(rows))]
        parts = [space + row.shown for space, row in zip(seams, rows, strict=True)]
        self.text = "".join(parts)
        self.length = len("".join(self.text.split()))  # without its spaces
        ends = list(itertools.accumulate(map(len, parts)))
        self.starts = tuple(end - len(row.shown) for end, row in zip(ends, rows, strict=True))
        marks = [
            Mark(start + mark.at, mark.written)
            for start, row in zip(self.starts, rows, strict=True)
            for mark in row.marks
        ]
        self.emphasis = tuple(find_emphasis(self.text, marks, {*self.starts, *ends}))


class Speech:
    """What one speaker says in one cue. Its words are `opening + body + closing`.

    The opening and the closing belong to the cue and not to the sentence: a dash or an ellipsis.
    The pairs of its emphasis have the indices from `first_pair` on.
    """

    __slots__ = (
        "body", "closing", "first_pair", "opening", "pair_count", "places", "showing", "text",
        "words",
    )  # fmt: skip

    def __init__(self, showing: Showing, first_pair: int) -> None:
        self.showing, self.first_pair = showing, first_pair
        self.places = tuple(map(Place, showing.places))
        whole = max(self.places, key=lambda place: place.length)
        if len({tuple(each[:2] for each in place.emphasis) for place in self.places}) > 1:
            for place in self.places:
                place.emphasis = ()
        self.text, self.pair_count = whole.text, len(whole.emphasis)
        pairs: list[tuple[Pair, ...]] = [()] * len(self.text)
        for index, (start, end, opening, closing) in enumerate(whole.emphasis, first_pair):
            pair = Pair("", opening.written, closing.written, index)
            pairs[start:end] = [(*around, pair) for around in pairs[start:end]]
        is_shared = not whole.emphasis and len(pairs) <= _LONGEST_SHARED
        self.words = Styled(self.text, _no_pairs(len(pairs)) if is_shared else tuple(pairs))
        start = opener.end() if (opener := _OPENING.match(self.text)) else 0
        end = last.start() if (last := _LAST_ELLIPSIS.search(self.text, start)) else len(self.text)
        self.opening, self.body = self.words[:start], self.words[start:end]
        self.closing = self.words[end:]

    @property
    def rows(self) -> Sequence[Row]:
        return self.places[0].rows

    @property
    def is_finished(self) -> bool:
        return bool(_FINISHED.search(self.text))

    @property
    def has_sentence_end(self) -> bool:
        return bool(_SENTENCE_END.search(self.body.text))

    @property
    def is_in_italics(self) -> bool:
        return not self.pair_count and any(_ITALICS.match(m.written) for m in self.rows[0].marks)

    def follows(self, before: "Speech") -> bool:
        """Whether its time and place on the screen let it continue the speech before."""
        old, new = before.showing, self.showing
        pause = new.cue.start - old.end
        if old.is_rolling and new.is_rolling:
            return pause <= LONGEST_PAUSE
        if old.cue is new.cue:
            return False
        if old.cue.is_sign or new.cue.is_sign:
            # A long sign is set as one cue for each row. Single words side by side are labels.
            is_same_sign = old.cue.is_sign == new.cue.is_sign and old.cue.start == new.cue.start
            return is_same_sign and " " in before.text and self.text[0].islower()
        # Some captions stay while the next one comes. A second speaker starts with a capital.
        is_staggered = old.cue.start < new.cue.start and old.end < new.end
        may_overlap = is_staggered and self.text[0].islower()
        return pause <= LONGEST_PAUSE and (pause >= -_LONGEST_OVERLAP or may_overlap)

    def goes_on_from(self, before: "Speech", is_punctuated: bool) -> bool:
        """Whether its words continue the sentence of the speech before.

        Where sentences have no full stops, as in songs, a capital letter begins a new one.
        """
        last, first = before.body.text.strip(), self.body.text.strip()
        if (
            not (last and first)
            or _NEW_SPEAKER.match(self.text)
            or _ENDS_APART.search(before.text)
            or any(_SUNG.search(each.text) for each in (before, self))
            or _voices(self.rows) not in ([], _voices(before.rows))
        ):
            return False
        letter = next(filter(str.isalnum, first), "")
        if before.is_finished:
            trails_off = before.closing.text and not _FINISHED.search(last)
            return bool(trails_off and (letter.islower() or self.opening.text))
        if self.showing.is_rolling and before.showing.is_rolling:
            return True  # such lines end wherever the screen does
        if letter.isupper():
            is_alike = self.is_in_italics == before.is_in_italics
            is_alike = is_alike and _look(self.rows[0]) == _look(before.rows[0])
            return is_punctuated and is_alike and _is_cut(last, first)
        return letter.islower() or is_punctuated


def _voices(rows: Sequence[Row]) -> list[str]:
    return [mark.written for row in rows for mark in row.marks if _VOICE.match(mark.written)]


def _look(row: Row) -> set[str]:
    """The tags with which a row sets its own font, colour or effect."""
    return {name for mark in row.marks if not mark.at for name in overrides(mark)} - _SAME_VOICE


def _is_cut(last: str, first: str) -> bool:
    """A heading or a sign ends in a capitalised word, unless all subtitles are in capitals."""
    return last.endswith(",") or last.split()[-1].islower() or (last + first).isupper()


def by_speaker(showing: Showing) -> Iterator[Showing]:
    """A cue's rows in groups. Another speaker, a sound or a song begins a new one."""
    starts = [0] if showing.is_rolling else list(_speech_starts(showing.cue))
    if len(starts) == 1:
        yield showing
        return
    for start, end in itertools.pairwise([*starts, len(showing.places[0])]):
        yield dataclasses.replace(showing, places=[rows[start:end] for rows in showing.places])


def _speech_starts(cue: Cue) -> Iterator[int]:
    yield 0
    rows = cue.rows
    has_small_word = any(word.islower() for row in rows for word in row.shown.split())
    is_list = cue.is_sign or not (has_small_word or _FINISHED.search(rows[-1].shown))
    is_song_closed = bool(_SONG_END.search(rows[-1].shown))
    first = rows[0]
    for index, (before, row) in stopping.stoppable(enumerate(itertools.pairwise(rows), 1)):
        is_capital = row.shown[0].isupper()
        if (
            row.follows_gap
            or _voices([row])
            or _NEW_SPEAKER.match(row.shown)
            or _ENDS_APART.search(before.shown)
            or (is_capital and not is_song_closed and _SUNG.search(first.shown[:8]))
            or ((is_capital or row.shown[0].isdigit()) and not row.shown.isupper() and _look(row))
            or (is_list and not row.shown[0].islower() and not _is_cut(before.shown, row.shown))
        ):
            first = row
            yield index


def runs(speeches: Sequence[Speech]) -> Iterator[Sequence[Speech]]:
    """The speeches of one track in runs. No sentence crosses from one run to the next."""
    ends = sum(
        speech.is_finished or speech.has_sentence_end for speech in stopping.stoppable(speeches)
    )
    is_punctuated = 4 * ends >= len(speeches)
    first = sentence_start = length = 0
    for index, (before, speech) in stopping.stoppable(enumerate(itertools.pairwise(speeches), 1)):
        length += len(before.text)
        if before.has_sentence_end:
            sentence_start, length = index - 1, len(before.text)
        if not (
            index - sentence_start < _MOST_CUES
            and (is_punctuated or length < _LONGEST_UNPUNCTUATED)
            and speech.follows(before)
            and speech.goes_on_from(before, is_punctuated)
        ):
            yield speeches[first:index]
            first, sentence_start, length = index, index, 0
    if speeches:
        yield speeches[first:]
