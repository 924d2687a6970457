"""The faults that a translation can have, and the tests that find them in one model output."""

import itertools
import operator
import re
from collections.abc import Sequence

from ct2serve.text.characters import excerpt
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.notices import Notice

CUT, LOOP, SHORT, COPY = "truncated", "repetition", "too_short", "untranslated"
LONG, NUMBER, UNIT = "too_long", "number_missing", "unit_changed"
PUNCTUATION, IN_PARTS, UNKNOWN = "punctuation_missing", "translated_in_parts", "unknown_token"
MEANING, SPAN = "meaning_changed", "span_missing"

_MESSAGES = {
    CUT: "The translation of {} reached the longest output allowed, and was cut there.",
    LOOP: "The translation of {} repeats itself.",
    SHORT: "The translation of {} is shorter than it should be, so words may be missing.",
    NUMBER: "The translation of {} lacks a number that its source has.",
    LONG: "The model wrote far more than {} says, so the translation may be invented.",
    MEANING: "The translation of {} does not seem to say what its source says.",
    SPAN: "The translation of {} lacks a placeholder, tag, address or code that its source has.",
    UNIT: "The translation of {} gives a number another unit, without converting it.",
    PUNCTUATION: "The brackets or quotation marks in the translation of {} do not match its own.",
    COPY: "The model did not translate {}.",
    UNKNOWN: "The model cannot write a part of its translation of {}. U+FFFD marks the place.",
}
_SHORTEST_JUDGED = 40  # characters; a short phrase may well become one word
_LEAST_SHARE = 0.5  # of the source's length
_MOST_GROWTH = 2.5  # times the source's length
_MOST_REUSED = 0.2  # share of the output's trigrams, beyond the source's, that come again
_MOST_COPIED = 0.9
_FEWEST_COMMON_WORDS = 6  # a title or a list of names may rightly stay as it is
_LONGEST_PHRASE = 16  # tokens, as are the next two
_SHORTEST_STUTTER = 8
_FEWEST_TO_RAMBLE = 24
_WORD = re.compile(r"\w+")
_DENSE = re.compile("[\u3400-\u9fff\uac00-\ud7af]")  # Han and Hangul: about three letters each
_SYLLABIC = re.compile("[\u1200-\u137f\u3040-\u30ff]")  # Ethiopic and kana: about two
_LETTER = re.compile(r"[^\W\d_]")


def notice(fault: str, source: str) -> Notice:
    return Notice(fault, _MESSAGES[fault].format(excerpt(source)))


def untranslated(source: str) -> Draft:
    return fixed(source).warn(notice(COPY, source))


def size(text: str) -> int:
    """A text's length, counted so that it is about the same in every script."""
    if text.isascii():
        return len(text)
    return len(text) + 2 * len(_DENSE.findall(text)) + len(_SYLLABIC.findall(text))


def is_short(source: str, output: str) -> bool:
    whole = size(source)
    if whole < _SHORTEST_JUDGED:
        return not output
    return len(output) < whole * _LEAST_SHARE and size(output) < whole * _LEAST_SHARE


def is_long(source: str, output: str) -> bool:
    return size(output) > size(source) * _MOST_GROWTH + _SHORTEST_JUDGED // 2


def is_copy(text: str, source: Sequence[str], output: Sequence[str]) -> bool:
    written = set(output)
    return (
        len(written.difference(source)) <= (1 - _MOST_COPIED) * len(written)
        and len({word for word in text.split() if word.islower()}) >= _FEWEST_COMMON_WORDS
    )


def copies_more(source: str, first: str, second: str) -> bool:
    """Whether a second try leaves a part untranslated that the first did not."""
    common = {word for word in _WORD.findall(source) if word.islower()}
    left = common.intersection(_WORD.findall(second)).difference(_WORD.findall(first))
    return len(left) >= _FEWEST_COMMON_WORDS


def has_repeats(tokens: Sequence[str]) -> bool:
    """A quick test that spares most outputs `loops` and `rambles`."""
    return len(set(itertools.pairwise(tokens))) < len(tokens) - 1


def loops(source: str, output: str, pieces: Sequence[str], tokens: Sequence[str]) -> bool:
    """Whether words or tokens come three times in a row, and twice as often as the source's do."""
    words = _WORD.findall(output)
    most = _repeats(words, 3) if _may_stand_three_times(words) else 1
    if most >= 3 and most >= 2 * _repeats(_WORD.findall(source.lower()), 2):
        return True
    most = _repeats(tokens, _SHORTEST_STUTTER) if _may_stand_three_times(tokens) else 1
    return most >= 3 and most >= 2 * _repeats(pieces, 2)


def _may_stand_three_times(units: Sequence[str]) -> bool:
    """A quick test by pairs of neighbours: `a a a` repeats one, and `a b a b a b` repeats three."""
    repeated = len(units) - 1 - len(set(itertools.pairwise(units)))
    return repeated >= 3 or (repeated > 0 and any(map(operator.eq, units, units[1:])))


def rambles(source: Sequence[str], output: Sequence[str]) -> bool:
    """Whether the output repeats far more trigrams than the source, though not in a row."""
    if len(output) < _FEWEST_TO_RAMBLE or (reused := _reused(output)) <= _MOST_REUSED:
        return False
    return reused - _reused(source) > _MOST_REUSED


def _reused(tokens: Sequence[str]) -> float:
    trigrams = list(zip(tokens, tokens[1:], tokens[2:], strict=False))
    return 1 - len(set(trigrams)) / len(trigrams) if trigrams else 0.0


def _repeats(units: Sequence[str], shortest: int) -> int:
    """The most times that a phrase with a letter comes in a row, over `shortest` units or more."""
    most = 1
    for period in range(1, min(len(units) // 2, _LONGEST_PHRASE) + 1):
        same = bytes(map(operator.eq, units, units[period:]))
        for run in re.finditer(b"\1+", same) if b"\1" * period in same else ():
            length = len(run[0]) + period
            if length >= shortest and _LETTER.search("".join(units[run.start() : run.end()])):
                most = max(most, length // period)
    return most
