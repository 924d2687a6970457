"""A text is n segments for the model and n + 1 gaps, which come back as they were."""

import itertools
import re
from collections.abc import Iterator

from ct2serve.text.characters import ORNAMENT, TAG, WORD
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import skip
from ct2serve.text.scripts import LETTER
from ct2serve.text.split.boundaries import sentence_ends
from ct2serve.text.split.chunks import chunks
from ct2serve.text.stopping import stoppable

_LINE_ENDS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
# What separates lines, the columns of a table, and the plural forms of `apple|apples`.
_BREAK = re.compile(rf"[{_LINE_ENDS}\t]+| {{3,}}|\|")
MARKER = (
    r"(?:[-*+–—>]+|#{1,6}|\[[ xX]\]|\d{1,3}(?:\.\d{1,3}){0,5}[.)]|[a-zA-IVX]\.|[A-Za-z]\)"
    r"|[ivx]{2,4}[.)]|[IVX]{2,4}[.)]|\((?:\d{1,3}|[A-Za-z]|[ivx]{2,4})\))(?=\s)|[•‣⁃·・]"
)
_OPTION_COLUMN = rf"{WORD}(?:,? {WORD}){{0,3}}  "  # as in `-a, --all  show everything`
_OPENING = re.compile(rf"(?:[\s{TAG}{ORNAMENT}]|{MARKER})*+(?:{_OPTION_COLUMN})?")
_EDGE = re.compile(rf"[\s{TAG}{ORNAMENT}]*+")


def segments(passage: Passage, language: str | None) -> Iterator[tuple[int, int]]:
    """The ranges to translate, in order. With no language, a line is not split into sentences."""
    text = passage.reading
    breaks = (offset for found in _BREAK.finditer(text) for offset in found.span())
    edges = itertools.chain([0], breaks, [len(text)])
    for line, stop in stoppable(zip(edges, edges, strict=True)):
        if not LETTER.search(text, line, stop):
            continue
        first = skip(_OPENING, text, line, stop)
        ends = sentence_ends(text[first:stop], language) if language else ()
        cuts = itertools.chain([first], (first + end for end in ends), [stop])
        for sentence in itertools.pairwise(cuts):
            for chunk in stoppable(chunks(text, *_trimmed(text, *sentence))):
                start, end = _trimmed(text, *chunk)
                if LETTER.search(text, start, end):
                    yield _with_own_tags(passage, start, end)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    start = skip(_EDGE, text, start, end)
    while end > start and (text[end - 1] in (TAG, ORNAMENT) or text[end - 1].isspace()):
        end -= 1
    return start, end


def _with_own_tags(passage: Passage, start: int, end: int) -> tuple[int, int]:
    """Widen a range over the tags beside it whose partners are in it, so that pairs move whole."""
    partners, first, last = passage.partners, start, end
    while start < partners.get(first - 1, -1) < end:
        first -= 1
    while start < partners.get(last, -1) < end:
        last += 1
    return first, last
