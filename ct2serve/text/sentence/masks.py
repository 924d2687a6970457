"""Words that stand for protected spans while the model translates, and the check on them."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import FIRST_STAND_IN, ORDERED_STAND_IN, STAND_IN, WORD
from ct2serve.text.scripts import UNSPACED

_SPANS = rf"{STAND_IN}(?:(?:\s|[-/:.=+*,]{{0,2}}){STAND_IN})*"
# Spans with no word between them share a mask. It hides the quotation marks around them too,
# which models drop or leave unbalanced.
RUN = re.compile(rf"""(?<!\w)(?:'{_SPANS}'|"{_SPANS}"|‘{_SPANS}’|“{_SPANS}”)|{_SPANS}""")
_ORDERED = re.compile(ORDERED_STAND_IN)
_WORDLIKE = regex.compile(rf"[\w--{UNSPACED}]", regex.V1)


class MaskStyle(NamedTuple):
    """One way to spell masks."""

    write: Callable[[int], str]
    pattern: re.Pattern[str]  # finds a mask, also as a model may respell it


# Models copy what looks like a product's name or a number. Brackets and underscores fare worse.
STYLES = (
    MaskStyle(lambda n: f"X{n + 1}", re.compile(r"(?<![A-Za-z])[Xx] ?\d+")),
    MaskStyle(lambda n: str(7341 + 13 * n), re.compile(r"(?<!\d)[7-9][.,\s]?\d{3}(?!\d)")),
)


def set_aside(text: str, ranges: list[tuple[int, int]]) -> tuple[str, list[str]]:
    """The sentence with a new stand-in for each of the sorted ranges, and those stand-ins."""
    free = (code for code in map(chr, itertools.count(FIRST_STAND_IN[WORD])) if code not in text)
    stand_ins = list(itertools.islice(free, len(ranges)))
    parts, done = [], 0
    for (start, end), stand_in in zip(ranges, stand_ins, strict=True):
        parts += [text[done:start], stand_in]
        done = end
    return "".join(parts) + text[done:], stand_ins


def _key(mask: str) -> str:
    return "".join(filter(str.isdigit, mask))


class _Hidden(NamedTuple):
    start: int
    end: int
    glued_left: bool  # to a word, from which the mask is set off by a space
    glued_right: bool


class Masked:
    """A sentence with a mask for each run of stand-ins."""

    def __init__(self, text: str, style: MaskStyle) -> None:
        self._source, self._style = text, style
        self._typed = {_key(mask) for mask in style.pattern.findall(text)}
        self._hidden: dict[str, _Hidden] = {}
        masks = (mask for mask in map(style.write, itertools.count()) if self._is_free(mask))

        def hide(run: re.Match[str]) -> str:
            mask, (start, end) = next(masks), run.span()
            left = start > 0 and bool(_WORDLIKE.match(text, start - 1))
            right = bool(_WORDLIKE.match(text, end))
            self._hidden[_key(mask)] = _Hidden(start, end, left, right)
            return " " * left + mask + " " * right

        self.text = RUN.sub(hide, text)

    def _is_free(self, mask: str) -> bool:
        return _key(mask) not in self._typed

    def _masks(self, output: str) -> Iterator[tuple[re.Match[str], _Hidden]]:
        for found in self._style.pattern.finditer(output):
            if hidden := self._hidden.get(_key(found[0])):
                yield found, hidden

    def lost(self, output: str) -> list[tuple[int, int]]:
        """The runs whose masks did not come back once each and, where it matters, in order."""
        seen = [hidden for _, hidden in self._masks(output)]
        every = list(self._hidden.values())
        lost = [hidden for hidden in every if seen.count(hidden) != 1]
        ordered = [hidden for hidden in seen if _ORDERED.search(self._source, *hidden[:2])]
        if ordered != sorted(ordered):
            lost += ordered
        if not lost and self._invented(output):
            lost = every
        return sorted({(hidden.start, hidden.end) for hidden in lost})

    def _invented(self, output: str) -> bool:
        keys = {_key(mask) for mask in self._style.pattern.findall(output)}
        return not keys <= self._typed | self._hidden.keys()

    def restore(self, output: str) -> str:
        if output == self.text:
            return self._source
        parts, done = [], 0
        for found, hidden in self._masks(output):
            before = output[done : found.start()]
            parts += [before.removesuffix(" ") if hidden.glued_left else before]
            parts += [self._source[hidden.start : hidden.end]]
            done = found.end() + (hidden.glued_right and output.startswith(" ", found.end()))
        return "".join(parts) + output[done:]
