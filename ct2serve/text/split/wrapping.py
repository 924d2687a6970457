"""Hard-wrapped text, as in e-mail: which line ends lie inside a sentence."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import ORDERED, WORD
from ct2serve.text.passage import Passage, Span
from ct2serve.text.protect import spans
from ct2serve.text.scripts import CJK_CHARACTER
from ct2serve.text.split.boundaries import sentence_ends
from ct2serve.text.split.layout import MARKER
from ct2serve.text.stopping import stoppable

_LINE = re.compile(r"(?P<quote>[ \t]*+(?:>[ \t]*+)*+)(?P<body>[^\r\n]*+)(?:\r\n|[\r\n]|\Z)")
_STARTS_AN_ITEM = re.compile(MARKER)
# A heading, a rule or a row of a table.
_STANDS_ALONE = re.compile(rf"^#{{1,6}} |^[^\w{WORD}{ORDERED}]*$|\t| {{3}}|(?<!\S)\|(?!\S)")
_SENTENCE_END = regex.compile(r"(?<=[\p{Sentence_Terminal}:][\"'”’»)]?)")
_HYPHENATED = regex.compile(r"(?<=\p{L}[-\u00ad])")
_SIGNATURE = "--"
_LONGEST_SHORT_LINE = 30  # characters, as in a greeting or an address


class _Line(NamedTuple):
    """A line without its indentation and quote marks."""

    start: int
    end: int
    body: str
    depth: int  # of quoting


def soft_line_ends(passage: Passage, language: str) -> Iterator[Span]:
    """The spans that read a single line end inside a sentence as a space, or as nothing."""
    for lines in _paragraphs(passage.reading):
        is_prose = _ends_a_sentence(lines[-1].body)
        for line, following in stoppable(itertools.pairwise(lines)):
            if line.body == _SIGNATURE:
                break
            gap = passage.reading[line.end : following.start]
            if passage.written(line.end, following.start) != gap:
                continue  # markup that only reads as a line end
            if not _runs_on(line.body, following.body, language):
                continue
            is_short = len(line.body) <= _LONGEST_SHORT_LINE and not following.body[0].islower()
            unspaced = CJK_CHARACTER.match(line.body[-1]) and CJK_CHARACTER.match(following.body)
            is_greeting = line is lines[0] and line.body.endswith(",")
            if is_short and (is_greeting or not is_prose):
                continue
            if unspaced or _HYPHENATED.match(line.body, len(line.body)):
                yield Span(line.end - 1, following.start, line.body[-1])
            else:
                yield Span(line.end, following.start, " ")


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    lines = (
        _Line(start := found.start("body"), start + len(body), body, found["quote"].count(">"))
        for found in stoppable(_LINE.finditer(text))
        for body in [found["body"].rstrip(" \t")]
    )
    for (_, has_text), group in itertools.groupby(lines, lambda x: (x.depth, bool(x.body))):
        if has_text:
            yield list(group)


def _ends_a_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.match(line, len(line)))


def _runs_on(line: str, following: str, language: str) -> bool:
    if _STARTS_AN_ITEM.match(following) or any(map(_STANDS_ALONE.search, (line, following))):
        return False
    if line.endswith("."):  # which may end an abbreviation
        return len(line) not in sentence_ends(f"{line} {following}", language)
    return not _ends_a_sentence(line)


def quoted_line_ends(passage: Passage, start: int, end: int) -> list[str]:
    """The line ends, each with its quote marks, that `soft_line_ends` hid in this range."""
    cells = zip(passage.reading[start:end], passage.cells[start:end], strict=True)
    found = (cell.removeprefix(read.strip()) for read, cell in cells if len(cell) > 1)
    return [cell for cell in found if ">" in cell and not cell.strip("\r\n\t >")]


def wrap(output: str, line_ends: list[str]) -> str:
    """Spread a translation evenly over as many lines as its source had, if it has the words."""
    taken = spans.covered(output)
    gaps = [at for at in range(1, len(output)) if at not in taken and _may_break(output, at)]
    parts, done = [], 0
    for index, line_end in enumerate(line_ends, 1):
        if not (gaps := [at for at in gaps if at > done]):
            break
        ideal = len(output) * index / (len(line_ends) + 1)
        at = min(gaps[: max(len(gaps) - len(line_ends) + index, 1)], key=lambda x: abs(x - ideal))
        parts += [output[done:at], line_end]
        done = at + (output[at] == " ")
    return "".join(parts) + output[done:]


def _may_break(text: str, at: int) -> bool:
    return text[at] == " " or bool(text[at].isalpha() and CJK_CHARACTER.match(text, at - 1))
