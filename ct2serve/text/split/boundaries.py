"""Where sentences end: sentencex, and the guards that it needs."""

import heapq
import itertools
import re
from collections.abc import Iterator

import regex
import sentencex

from ct2serve.bundle.language_tags import base
from ct2serve.text.characters import ORDERED, ORNAMENT, TAG, WORD
from ct2serve.text.ranges import skip
from ct2serve.text.scripts import CJK_CHARACTER

_WINDOW = 2000  # characters; sentencex is quadratic in the number of quotation marks
_ANY_END = regex.compile(r"[\p{Sentence_Terminal}…;\u037e\u0f0d](?=..)", regex.S)
# sentencex panics on a space of several bytes. It also ends no sentence inside a quotation,
# and a model drops one of two sentences that it gets at once. So it is shown neither.
_HIDDEN = re.compile(f'[^\\S ]|[{TAG}{ORNAMENT}"“”„«»「」『』]')
_SPANS = re.compile(f"[{WORD}{ORDERED}]")
_CLOSERS = regex.compile(rf"(?:{TAG}*+[\"”“’'»«」』)）\]])*+(?:\s»)?")
_CJK_CLOSERS = regex.compile(r"[”’」』）]*+")
_SPACE = regex.compile(rf"[\s{TAG}{ORNAMENT}]*+")
# This is no abbreviation, so a sentence ends after it even if the next starts in lower case.
_WHOLE_WORD = regex.compile(rf"(?<=\p{{Ll}}{{3}}[.!?]+|[{TAG}{WORD}{ORDERED}][.!?])")
_AFTER_MARKUP = re.compile(rf"[{TAG}{WORD}]\.(?= [{TAG}{WORD}])")  # which sentencex cannot see
# Titles and initials that sentencex takes for ends.
_TITLE = regex.compile(
    r"(?<=(?:^|[\s(])(?:[\p{Lu}--I]|MM|Mme|Ms|Dr|Prof|डॉ|د)\.)|(?<=[ap]\.m\.)"
    r" (?:[A-Z]{2}|\w+ [Tt]ime\b|\w+day\b)",
    regex.V1,
)
# "Go!" Ann said.
_ATTRIBUTION = regex.compile(r"(?<=[!?]['\"”’]+)(?: \p{Lu}\w*+){1,3} (?:\p{Ll}{2,12}ed|said)\.")
_ORDINAL = regex.compile(r"(?<=(?:^|\s)\d{1,2}\.)")
_INSIDE_A_NUMBER = re.compile(rf"(?<=\d\.){TAG}++\d")  # 1.<b>5</b>
_WITH_ORDINALS = re.compile("cs|da|de|et|fi|hr|hu|is|lv|nb|nn|no|pl|sk|sl|sr|tr")


def sentences_of(line: str, language: str) -> list[str]:
    """The sentences of one line. Each keeps the white space around it."""
    cuts = [0, *sentence_ends(line, language), len(line)]
    return [line[start:end] for start, end in itertools.pairwise(cuts)]


def sentence_ends(line: str, language: str) -> Iterator[int]:
    """The offsets inside one line at which a sentence ends."""
    if not _ANY_END.search(line):
        return
    language = base(language)
    last = 0
    proposed = _proposed(_SPANS.sub("\ue000", _HIDDEN.sub(" ", line)), language)
    for end in heapq.merge(proposed, (found.end() for found in _AFTER_MARKUP.finditer(line))):
        if end > last and (after := _confirmed(line, end, language)):
            yield after
            last = after


def _proposed(line: str, language: str) -> Iterator[int]:
    start = 0
    while start < len(line):
        window = line[start : start + _WINDOW]
        found = sentencex.get_sentence_boundaries(language, window)[:-1]
        for sentence in found:
            yield start + len(window[: sentence["end_index"]].rstrip())
        if start + _WINDOW >= len(line):
            return
        # The window's last sentence may go on, so the next window sees it again.
        start += max(found[-1]["end_index"] if found else 0, _WINDOW // 2)


def _confirmed(line: str, end: int, language: str) -> int | None:
    """The end with its closing quotation marks, if a sentence does end there."""
    unspaced = CJK_CHARACTER.match(line, end - 1)
    after = skip(_CJK_CLOSERS if unspaced else _CLOSERS, line, end, len(line))
    next_start = skip(_SPACE, line, after, len(line))
    if not (following := line[next_start : next_start + 1]):
        return None
    if unspaced:  # 「雨です。」と言った。 is one sentence
        return None if after > end and following in "とっ、，" else after
    if next_start == after and not CJK_CHARACTER.match(line, after):
        return None
    if _INSIDE_A_NUMBER.match(line, end):
        return None
    if following in ",;:" or _TITLE.match(line, end) or _ATTRIBUTION.match(line, after):
        return None
    if following.islower() and (after > end or not _WHOLE_WORD.match(line, end)):
        return None
    if _WITH_ORDINALS.fullmatch(language) and _ORDINAL.match(line, end):
        return None
    return after
