"""A text as words and marks, which is the one form in which a document and a memory are compared.

HTML      Press <b>Save</b> for {name}.
TMX       Press <bpt i="1"/>Save<ept i="1"/> for <ph>{name}</ph>.
wording   Press (Save) for •.                    (a mark that opens, one that closes, one alone)
"""

import dataclasses
import enum
import html
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ct2serve.text.characters import BREAK, LINE_END, ORDERED, ORNAMENT, RESERVED, TAG, WORD
from ct2serve.text.memory.literals import INVISIBLE, LITERAL, is_unnumbered
from ct2serve.text.passage import Passage, TagKind
from ct2serve.text.ranges import edited
from ct2serve.text.unit import Code, Content, Pair, spelled

LINE_BREAK = "<br>"  # the name of its mark
_NOT_WORDS = re.compile(f"{RESERVED.pattern}|{BREAK}")
_SPACE = re.compile(r"\s+")
_XML_TAG = re.compile(r"<[^<>]*+>")
_EQUIVALENT = re.compile(r"""\s(?:equiv-text|equiv|disp)=(["'])(.*?)\1""")
_IS_LINE_BREAK = re.compile(r"(?i)<br\b|(?:  |\\)\r?\n")  # in HTML or Markdown
_AUTOLINK = re.compile(r"<\w++://[^\s<>]++>")
_WRAPPED = re.compile(r"`[^`]++`|<(\w++)[^<>]*+>[^<>]++</\1>")
_VOID = ("br", "hr", "img", "input", "wbr")
# The elements with which translation tools stand in for a document's own, such as <x/> and <x0/>.
_STAND_IN = re.compile(r"x|ph|[be]x|[bes]pt|it|[se]c|[a-z]?\d+")


class Kind(enum.Enum):
    OPENS = enum.auto()
    CLOSES = enum.auto()
    ALONE = enum.auto()


_PARTED = {TagKind.PARTED_START: Kind.OPENS, TagKind.PARTED_END: Kind.CLOSES}


@dataclasses.dataclass(frozen=True, eq=False)
class Mark:
    """A placeholder, a tag or a code. Each is equal only to itself."""

    kind: Kind
    spelling: str  # as its file has it
    name: str = ""  # `%s`, `<b>`, or the text of inline code; empty if it could be anything
    index: int | None = None  # in a memory, the same in each language
    cell: str = ""  # in a document, what to write for it
    is_typed: bool = False  # it stands among the words, and is no markup of its file
    is_ordered: bool = False  # it must keep its order among its kind


class Wording(NamedTuple):
    parts: list[str]  # the words before each mark, and those after the last
    marks: list[Mark]

    def normal(self, line_breaks: Iterable[int]) -> list[str]:
        """Its words, without the differences that an exact match forgives.

        `line_breaks` are the marks beside which a space means nothing.
        """
        visible = (INVISIBLE.sub("", part) for part in self.trimmed().parts)
        parts = [_SPACE.sub(_normal_space, part) for part in visible]
        for at in line_breaks:
            parts[at], parts[at + 1] = parts[at].rstrip(), parts[at + 1].lstrip()
        return [unicodedata.normalize("NFC", part) for part in parts]

    def trimmed(self) -> "Wording":
        parts = list(self.parts)
        parts[0] = parts[0].lstrip()
        parts[-1] = parts[-1].rstrip()
        return Wording(parts, self.marks)

    def text(self, shown: Callable[[Mark], str]) -> str:
        pairs = zip(self.parts, [*map(shown, self.marks), ""], strict=True)
        return "".join(itertools.chain.from_iterable(pairs))


def _normal_space(space: re.Match[str]) -> str:
    """A blank line separates paragraphs, and a tab within a line separates columns."""
    line_ends = len(LINE_END.findall(space[0]))
    return "\n" if line_ends > 1 else "\t" if "\t" in space[0] and not line_ends else " "


def ends_line(passage: Passage, at: int) -> bool:
    return passage.reading[at] in "\r\n\t" and passage.kinds.get(at) not in _PARTED


def is_boundary(passage: Passage, at: int) -> bool:
    """Whether this is markup that no entry reaches over, such as the end of a paragraph."""
    if passage.reading[at] != BREAK or (passage.is_plain and passage.cells[at] == BREAK):
        return False
    return passage.kinds.get(at) not in _PARTED and not _IS_LINE_BREAK.search(passage.cells[at])


def of_passage(
    passage: Passage, start: int, end: int, codes: Mapping[int, str], is_message: bool = False
) -> Wording | None:
    """A range of a document, or None if it has only one tag of a pair.

    `codes` has the spellings of the unit's codes, by the characters that hold their places.
    """
    marks: dict[int, Mark | None] = {}
    for found in _NOT_WORDS.finditer(passage.reading, start, end):
        at, reading = found.start(), found[0]
        cell, partner = passage.cells[at], passage.partners.get(at, -1)
        if reading == TAG and not start <= partner < end:
            return None
        if reading == BREAK and cell == BREAK:
            continue
        if reading == TAG and cell.isspace() and not _IS_LINE_BREAK.search(cell):
            marks[at - start] = None  # a wrapped line, which reads as the space before it
            continue
        spelling = (passage.locate(at, at + 1)[2] or cell).translate(codes)
        if passage.kinds.get(at) in _PARTED:
            kind, name = _PARTED[passage.kinds[at]], ""
        elif reading == TAG and partner != at:
            kind, name = Kind.OPENS if partner > at else Kind.CLOSES, ""
        else:
            kind, name = Kind.ALONE, _name_in_document(passage, at, spelling)
        is_fixed = reading in (ORDERED, BREAK) and passage.is_plain and kind is Kind.ALONE
        is_ordered = is_fixed or is_unnumbered(name)
        marks[at - start] = Mark(kind, spelling, name, cell=cell, is_ordered=is_ordered)

    def written(first: int, last: int) -> str:
        return passage.written(start + first, start + last)

    text = passage.reading[start:end]
    wording = _wording(text, marks, [] if is_message else _typed(text, written))
    ends = sum(mark.kind is not Kind.ALONE for mark in wording.marks)
    return wording if ends == 2 * len([*pairs_of(wording.marks)]) else None


def _name_in_document(passage: Passage, at: int, spelling: str) -> str:
    reading = passage.reading[at]
    stands_for_a_space = at and passage.reading[at - 1] == " " and not passage.cells[at - 1]
    if reading == BREAK or (reading == TAG and stands_for_a_space):
        return LINE_BREAK
    if reading == ORNAMENT and spelling[:1] in ("", "!"):
        return "<img>"
    return _name(spelling) or ("<>" if reading == TAG else "")


def _name(spelling: str) -> str:
    """What a code stands for, without its wrapping: `%s` for `<ph id="1">%s</ph>`."""
    if spelling.startswith("`") or _AUTOLINK.fullmatch(spelling):
        sign = spelling[: len(spelling) - len(spelling.lstrip("`"))] or "<"
        return " ".join(spelling[len(sign) : -len(sign)].split())
    inner = html.unescape(" ".join(_XML_TAG.sub("", spelling).split()))
    if not inner and (equivalent := _EQUIVALENT.search(spelling)):
        inner = html.unescape(equivalent[2]) if LITERAL.match(html.unescape(equivalent[2])) else ""
    outer = _element_name(spelling)
    if not inner:
        return spelling if outer is None else outer
    # A tool's element may hold a tag of the original, where `<code>` would hold a sample of one.
    return inner if outer or (name := _element_name(inner)) is None else name


def _element_name(text: str) -> str | None:
    """For the tag that starts the text, if one does. A tool's stand-in has an empty name."""
    if not (found := LITERAL.match(text)) or not (element := found["element"]):
        return None
    return "" if _STAND_IN.fullmatch(element) else f"<{element.lower()}>"


def of_entry(content: Content, like: Sequence[Mark] = (), is_message: bool = False) -> Wording:
    """One wording of a memory.

    It may spell the marks of a document, which are `like`, in the same way as that does. So
    `**`, `\\emph{` and `:name` are marks in an entry wherever they are marks in the document.
    """
    marks: dict[int, Mark | None] = {}
    pieces, length = [], 0
    for item in _flat(content, _wrapped(like)):
        if isinstance(item, Mark):
            marks[length] = item
        pieces.append(WORD if isinstance(item, Mark) else item)
        length += len(pieces[-1])
    text = "".join(pieces)
    found = [] if is_message else _typed(text, lambda start, end: "")
    if like:
        found = _with_spelled(text, found, like)
    return _wording(text, marks, found)


def _wrapped(marks: Sequence[Mark]) -> set[str]:
    """The texts that a page has inside one mark, as in `<code>ls</code>`. An entry has a pair."""
    return {m.name for m in marks if m.kind is Kind.ALONE and m.name not in ("", m.spelling)}


def _flat(content: Content, wrapped: Collection[str]) -> Iterator[str | Mark]:
    for item in [content] if isinstance(content, str) else content:
        if isinstance(item, Pair) and (name := " ".join(spelled(item.content).split())) in wrapped:
            yield Mark(Kind.ALONE, name, name)
        elif isinstance(item, Pair):
            yield Mark(Kind.OPENS, item.opening, index=item.index)
            yield from _flat(item.content, wrapped)
            yield Mark(Kind.CLOSES, item.closing, index=item.index)
        elif isinstance(item, Code):
            yield Mark(Kind.ALONE, item.written, _name(item.written), item.index)
        else:
            yield item


_Found = tuple[int, int, Mark]


def _typed(text: str, written: Callable[[int, int], str]) -> list[_Found]:
    """A tag that is never closed, such as the `<file>` of a usage line, is a word."""
    found: list[_Found] = []
    opened: list[re.Match[str]] = []

    def add(each: re.Match[str], kind: Kind, name: str) -> None:
        cell, is_ordered = written(*each.span()), is_unnumbered(name)
        found.append((*each.span(), Mark(kind, each[0], name, None, cell, True, is_ordered)))

    for each in LITERAL.finditer(text):
        element = (each["element"] or "").lower()
        if each["placeholder"] or each[0].endswith("/>") or element in _VOID:
            add(each, Kind.ALONE, each["placeholder"] or _name(each[0]))
        elif each["slash"]:
            while opened and (last := opened.pop()):
                if last["element"].lower() == element:
                    add(last, Kind.OPENS, f"<{element}>")
                    add(each, Kind.CLOSES, f"<{element}>")
                    break
        elif element:
            opened.append(each)
    return found


def _with_spelled(text: str, typed: list[_Found], like: Sequence[Mark]) -> list[_Found]:
    r"""Of two marks that overlap, the first or else the longer wins.

    So `\emph{word}` has no placeholder, and `{user_name}` has no emphasis.
    """
    ends = {start: end for start, end, _ in _spelled_like(text, like)}
    inside = {at for start, end in ends.items() for at in range(start + 1, end)}
    typed = [each for each in typed if each[0] not in inside and ends.get(each[0], 0) <= each[1]]
    rest = edited(text, sorted((start, end, WORD * (end - start)) for start, end, _ in typed))
    return [*typed, *_spelled_like(rest, like)]


def _spelled_like(text: str, like: Sequence[Mark]) -> Iterator[_Found]:
    alone = {m.spelling: m.name for m in like if m.kind is Kind.ALONE}
    if wrapped := _wrapped(like):
        shown = ((found[0], _name(found[0])) for found in _WRAPPED.finditer(text))
        alone |= {spelling: name for spelling, name in shown if name in wrapped}
    pairs = {(like[first].spelling, like[last].spelling) for first, last in pairs_of(like)}
    openings = {opening for opening, _ in pairs}
    spellings = sorted({*alone, *itertools.chain(*pairs)} - {""}, key=len, reverse=True)
    whole = (re.escape(each) + r"(?!\w)" * each[-1].isalnum() for each in spellings)
    opened: list[re.Match[str]] = []
    for found in re.finditer("|".join(whole), text) if spellings else ():
        if opened and (opened[-1][0], found[0]) in pairs:
            first = opened.pop()
            name = f"{first[0]} {found[0]}"
            yield *first.span(), Mark(Kind.OPENS, first[0], name)
            yield *found.span(), Mark(Kind.CLOSES, found[0], name)
        elif found[0] in openings:
            opened.append(found)
        elif found[0] in alone:
            yield *found.span(), Mark(Kind.ALONE, found[0], alone[found[0]])


def pairs_of(marks: Sequence[Mark]) -> Iterator[tuple[int, int]]:
    """Which marks open and close each pair."""
    opened = []
    for at, mark in enumerate(marks):
        if mark.kind is Kind.OPENS:
            opened.append(at)
        elif mark.kind is Kind.CLOSES and opened:
            yield opened.pop(), at


def _wording(text: str, marks: Mapping[int, Mark | None], found: list[_Found]) -> Wording:
    """`marks` are those of single characters. A character that has None is left out."""
    every = sorted([*found, *((at, at + 1, m) for at, m in marks.items())], key=lambda e: e[:2])
    wording, done = Wording([""], []), 0
    for start, end, mark in every:
        wording.parts[-1] += text[done:start]
        done = max(done, end)
        if mark:
            wording.parts.append("")
            wording.marks.append(mark)
    wording.parts[-1] += text[done:]
    return wording
