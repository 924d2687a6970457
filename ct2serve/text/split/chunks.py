"""Where to cut a sentence that is too long."""

import math
from collections.abc import Iterator

import regex

from ct2serve.text.scripts import UNSPACED

# In characters. Small models drop words past about 65 words, long before they run out of positions.
# A longer text is seldom a real sentence, and loses words sooner, so its chunks are shorter.
LONGEST_WHOLE = 400
_LONGEST_CHUNK = 220

# Best first. A match is the space between two chunks, which may be empty.
_BOUNDARIES = [
    regex.compile(pattern, regex.V1)
    for pattern in (
        r"(?<=\w\w\w[.!?…।؟][\"'”’»)]?)\s+|(?<=[。！？])(?![」』”）。！？])\s*",
        r"(?<=[;:؛]|\s[-–—])\s+|(?<=[；：])\s*",
        r"(?<=[,،][\"'”’»]?)\s+|(?<=[，、])\s*|\s+(?=\()|(?<=\))\s+",
        r"(?<![\d\s]|@@)\s+(?![\d\s])",  # a number stays with its unit, and a subword with its word
        r"\s+",
        rf"(?<={UNSPACED}|\p{{P}})(?!\p{{M}})",
        r"(?!\p{M})",
    )
]


def _boundary(text: str, low: int, ideal: int, high: int) -> tuple[int, int]:
    for pattern in _BOUNDARIES:
        # One character further, so that the pattern can look ahead.
        found = [gap.span() for gap in pattern.finditer(text, low, high + 1) if gap.end() <= high]
        if found:
            return min(found, key=lambda gap: abs(gap[0] - ideal))
    return ideal, ideal


def chunks(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Ranges of about equal length, with only space between them."""
    longest = LONGEST_WHOLE if end - start <= LONGEST_WHOLE else _LONGEST_CHUNK
    while end - start > longest:
        share = (end - start) // math.ceil((end - start) / longest)
        high = start + min(share * 3 // 2, end - start - 1)
        stop, after = _boundary(text, start + share // 2, start + share, high)
        yield start, stop
        start = after
    yield start, end


def halves(text: str) -> tuple[str, str, str]:
    """Two shorter parts of a text of two characters or more, and the space between them."""
    margin = max(len(text) // 5, 1)
    stop, after = _boundary(text, margin, len(text) // 2, len(text) - margin)
    return text[:stop], text[stop:after], text[after:]
