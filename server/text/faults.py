"""Signs that a model's output is not the whole translation."""

import itertools
import re
from collections.abc import Sequence

from ct2serve.server.errors import quoted
from ct2serve.server.text.task import Notice

CUT, LOOP, SHORT = "truncated", "repetition", "too_short"

_MESSAGES = {
    CUT: "The translation of {} reached the longest output allowed, and was cut there.",
    LOOP: "The translation of {} repeats itself.",
    SHORT: "The translation of {} is far shorter than its source, so words may be missing.",
}
_SHORTEST_JUDGED = 40  # characters; a short phrase may well become one word
_LEAST_SHARE = 0.5
_LONGEST_PHRASE = 16  # tokens
_DENSE = re.compile("[\u3400-\u9fff\uac00-\ud7af]")  # Han and Hangul: about three letters each
_SYLLABIC = re.compile("[\u1200-\u137f\u3040-\u30ff]")  # Ethiopic and kana: about two
_LETTER = re.compile(r"[^\W\d_]")


def notice(fault: str, source: str) -> Notice:
    return Notice(fault, _MESSAGES[fault].format(quoted(source)))


def _size(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + 2 * len(_DENSE.findall(text)) + len(_SYLLABIC.findall(text))


def is_short(source: str, output: str) -> bool:
    size = _size(source)
    return not output or (size >= _SHORTEST_JUDGED and _size(output) < size * _LEAST_SHARE)


def loops(source: Sequence[str], output: Sequence[str]) -> bool:
    """A phrase stands three times in a row, and the source gives no cause."""
    if len(set(itertools.pairwise(output))) >= len(output) - 1:
        return False
    most = _repeats(output)
    return most >= 3 and most >= 2 * _repeats(source)


def _repeats(tokens: Sequence[str]) -> int:
    """The most times that any phrase with a letter in it stands in a row."""
    most = 1
    for period in range(1, min(len(tokens) // 2, _LONGEST_PHRASE) + 1):
        run = 0
        for at in range(period, len(tokens)):
            run = run + 1 if tokens[at] == tokens[at - period] else 0
            if run >= most * period and _LETTER.search("".join(tokens[at - period : at])):
                most += 1
    return most
