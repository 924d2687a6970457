r"""A cue's text as rows of the words that a viewer sees, with its markup set aside.

written   {\an8}Salt &amp; <i>water</i>
shown     Salt & water                     marks   {\an8} at 0, <i> at 7, </i> at 12
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ct2serve.text import stopping
from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Range

HARD_SPACE = "\u00a0"

_BLOCK = r"\{(?:\\|[yYcC]:)[^{}]*+\}"  # players obey SubStation's blocks in other formats too
_RUBY = r"<rt>[^<>]*+</rt>"  # a reading aid above some words, which is no part of the sentence
_DIRECTION = r"[\u200e\u200f\u202a-\u202e]"
# SRT has no escapes, so <sighs> is text.
_SRT_TAG = (
    r"<(?i:(?:[ibuscv]|em|strong|font|span|ruby|lang)(?:[ .][^<>]*+)?"
    r"|/\w++|\w++ \w++=[^<>]*+|\d++:[\d:.,]++)>"
)
_HARD_SPACES = r"(?P<hard>(?:\\h)++)"
_DRAWING_SCALE = re.compile(r"\\ *+p *+(?![a-z])(\d*+)")
_WORD_TIME = re.compile(r"<\d|\{.*?\\(?:K|k[fot]?)\d")
_POSITION = re.compile(r"\\(?:pos|move) *+\(")
_LOOSE_BACKSLASH = re.compile(r"\\(?=[Nnh{}\u00a0]|$)")
_SUBSTATION_SIGNS = str.maketrans({"{": r"\{", "}": r"\}", HARD_SPACE: r"\h"})


class Syntax(NamedTuple):
    """How a format writes the text of a cue."""

    tokens: re.Pattern[str]  # with the groups `mark`, `row_end` and `hard`
    unescape: Callable[[str], str] = str
    escape: Callable[[str], str] = str


def _escape_substation(text: str) -> str:
    """A backslash has no escape, so an invisible word joiner parts it from what follows."""
    return _LOOSE_BACKSLASH.sub("\\\\\u2060", text).translate(_SUBSTATION_SIGNS)


SRT = Syntax(
    re.compile(
        rf"(?P<mark>{_BLOCK}|{_RUBY}|{_SRT_TAG}|{_DIRECTION})"
        rf"|(?P<row_end>\\N|<(?i:br) ?/?>)|{_HARD_SPACES}"
    )
)
WEBVTT = Syntax(
    re.compile(
        rf"(?P<mark>{_BLOCK}|{_RUBY}|<(?!br\b)[/\w][^<>]*+>|&lrm;|&rlm;|{_DIRECTION})"
        rf"|(?P<row_end>\\N|<br ?/?>)|{_HARD_SPACES}"
    ),
    lambda text: LINE_END.sub(" ", html.unescape(text)),
    lambda text: html.escape(text, quote=False),
)
SUBSTATION = Syntax(
    re.compile(rf"(?P<mark>(?<!\\)\{{[^}}]*+\}}|{_DIRECTION})|(?P<row_end>\\[Nn])|{_HARD_SPACES}"),
    lambda text: text.replace(r"\{", "{").replace(r"\}", "}"),
    _escape_substation,
)


class Mark(NamedTuple):
    """Something that a viewer does not read: a tag, a comment, a drawing or padding."""

    at: int  # how many of the shown characters come before it
    written: str

    @property
    def is_word_time(self) -> bool:
        return bool(_WORD_TIME.match(self.written))


class Row(NamedTuple):
    """A line on the screen that has something to read."""

    start: int  # its range in the file
    end: int
    shown: str
    marks: tuple[Mark, ...]
    follows_gap: bool  # an empty row or a wide space parts it from the row before

    @property
    def has_word_times(self) -> bool:
        return any(mark.is_word_time for mark in self.marks)


@dataclass(frozen=True, slots=True, eq=False)
class Cue:
    start: float  # in seconds
    end: float
    rows: Sequence[Row]
    name: str = ""  # its number or identifier, if it has one
    track: tuple[str, ...] = ()  # a sentence goes on only in a cue of the same track

    @property
    def is_sign(self) -> bool:
        """Whether it is set at a point of the picture, as the translation of a sign is."""
        return any(_POSITION.search(mark.written) for row in self.rows for mark in row.marks)


class _Piece(NamedTuple):
    start: int
    end: int
    shown: str = ""
    kind: str | None = None  # the group of `Syntax.tokens` that it matched


def read_rows(text: str, lines: Iterable[Range], syntax: Syntax) -> list[Row]:
    """The rows of the cue that is written on these ranges of the file."""
    rows: list[Row] = []
    held: list[_Piece] = []
    has_words = follows_gap = False
    for piece in stopping.stoppable(_pieces(text, lines, syntax)):
        is_gap = has_words and piece.kind == "hard" and len(piece.shown) > 1
        if piece.kind != "row_end" and not is_gap:
            held.append(piece)
            has_words = has_words or bool(piece.shown.strip())
            continue
        if has_words:
            rows.append(_row(text, held, follows_gap))
            follows_gap = is_gap
        elif piece.start < piece.end:
            # Hard spaces before a row's end only pad it.
            is_padding = text.endswith(r"\h", 0, piece.start) and not held
            follows_gap = not is_padding
        held, has_words = [], False
    return rows


def _pieces(text: str, lines: Iterable[Range], syntax: Syntax) -> Iterator[_Piece]:
    is_drawing = False
    for first, last in lines:
        # A brace that nothing closes is text. Hiding it saves a search for its end.
        closed, brace, rest = text[first:last].rpartition("}")
        done = first
        for token in [*syntax.tokens.finditer(closed + brace + rest.replace("{", " ")), None]:
            start, end = (first + token.start(), first + token.end()) if token else (last, last)
            if is_drawing:
                yield _Piece(done, start)
            else:
                yield from _words_and_spaces(text, done, start, syntax)
            kind, done = token.lastgroup if token else "row_end", end
            yield _Piece(start, end, HARD_SPACE * ((end - start) // 2) * (kind == "hard"), kind)
            if text.startswith("{", start) and (scales := _DRAWING_SCALE.findall(text, start, end)):
                is_drawing = bool(scales[-1].strip("0"))


def _words_and_spaces(text: str, start: int, end: int, syntax: Syntax) -> Iterator[_Piece]:
    written = text[start:end]
    first = end - len(written.lstrip())
    last = first + len(written.strip())
    for low, high in ((start, first), (first, last), (last, end)):
        if low < high:
            yield _Piece(low, high, syntax.unescape(text[low:high]))


def _row(text: str, pieces: list[_Piece], follows_gap: bool) -> Row:
    """Space at the edges of the words counts as markup, so that it stays as it is written."""
    worded = [at for at, piece in enumerate(pieces) if piece.shown.strip()]
    shown: list[str] = []
    marks: list[Mark] = []
    length = 0
    for at, piece in stopping.stoppable(enumerate(pieces)):
        if piece.shown and worded[0] <= at <= worded[-1]:
            shown.append(piece.shown)
            length += len(piece.shown)
        elif piece.start < piece.end:
            marks.append(Mark(length, text[piece.start : piece.end]))
    return Row(pieces[0].start, pieces[-1].end, "".join(shown), tuple(marks), follows_gap)
