"""Words that stand for protected spans while the model translates, and the check on them."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ct2serve.text.characters import FIRST_STAND_IN, ORDERED_STAND_IN, STAND_IN, WORD
from ct2serve.text.ranges import Edit, Range, edited
from ct2serve.text.scripts import WORD_CHARACTER

_SPANS = rf"{STAND_IN.pattern}(?:(?:\s|[-/:.=+*,]{{0,2}}){STAND_IN.pattern})*"
# Spans with no word between them share a mask. It hides the quotation marks around them too,
# which models drop or leave unbalanced.
RUN = re.compile(rf"""(?<!\w)(?:'{_SPANS}'|"{_SPANS}"|‘{_SPANS}’|“{_SPANS}”)|{_SPANS}""")


class MaskStyle(NamedTuple):
    """One way to spell masks."""

    write: Callable[[int], str]
    pattern: re.Pattern[str]  # finds a mask, also as a model may respell it


# Models copy what looks like a product's name or a number. Brackets and underscores fare worse.
STYLES = (
    MaskStyle(lambda n: f"X{n + 1}", re.compile(r"(?<![A-Za-z])[Xx] ?\d+")),
    MaskStyle(lambda n: str(7341 + 13 * n), re.compile(r"(?<!\d)[7-9][.,\s]?\d{3}(?!\d)")),
)


def set_aside(text: str, edits: Sequence[Edit]) -> tuple[str, dict[int, str]]:
    """The sentence with a new stand-in for each edit's range, and a table for `str.translate`.

    The table turns each stand-in into its edit's text.
    """
    free = (code for code in itertools.count(FIRST_STAND_IN[WORD]) if chr(code) not in text)
    by_code = dict(zip(free, edits, strict=False))
    source = edited(text, ((start, end, chr(code)) for code, (start, end, _) in by_code.items()))
    return source, {code: new for code, (_, _, new) in by_code.items()}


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
        masks = (m for m in map(style.write, itertools.count()) if _key(m) not in self._typed)

        def hide(run: re.Match[str]) -> str:
            mask, (start, end) = next(masks), run.span()
            left = start > 0 and bool(WORD_CHARACTER.match(text, start - 1))
            right = bool(WORD_CHARACTER.match(text, end))
            self._hidden[_key(mask)] = _Hidden(start, end, left, right)
            return " " * left + mask + " " * right

        self.text = RUN.sub(hide, text)

    def _masks(self, output: str) -> Iterator[tuple[re.Match[str], _Hidden]]:
        for found in self._style.pattern.finditer(output):
            if hidden := self._hidden.get(_key(found[0])):
                yield found, hidden

    def lost(self, output: str) -> list[Range]:
        """The runs whose masks did not come back once each and, where it matters, in order."""
        seen = [hidden for _, hidden in self._masks(output)]
        every = list(self._hidden.values())
        lost = [hidden for hidden in every if seen.count(hidden) != 1]
        ordered = [hidden for hidden in seen if ORDERED_STAND_IN.search(self._source, *hidden[:2])]
        if ordered != sorted(ordered):
            lost += ordered
        written = {_key(mask) for mask in self._style.pattern.findall(output)}
        if not lost and written.difference(self._typed, self._hidden):  # the model invented one
            lost = every
        return sorted({(hidden.start, hidden.end) for hidden in lost})

    def restore(self, output: str) -> str:
        if output == self.text:
            return self._source
        edits = []
        for found, hidden in self._masks(output):
            start = found.start() - (hidden.glued_left and output.endswith(" ", 0, found.start()))
            end = found.end() + (hidden.glued_right and output.startswith(" ", found.end()))
            edits.append((start, end, self._source[hidden.start : hidden.end]))
        return edited(output, edits)
