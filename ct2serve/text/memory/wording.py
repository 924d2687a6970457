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
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ct2serve.text.characters import BREAK, LINE_END, ORDERED, ORNAMENT, RESERVED, TAG, WORD
from ct2serve.text.memory.literals import INVISIBLE, LITERAL, is_unnumbered
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import edited
from ct2serve.text.unit import Code, Content, Pair

LINE_BREAK = "<br>"  # the name of its mark
_NOT_WORDS = re.compile(f"{RESERVED.pattern}|{BREAK}")
_SPACE = re.compile(r"\s+")
_XML_TAG = re.compile(r"<[^<>]*+>")
_EQUIVALENT = re.compile(r"""\s(?:equiv-text|equiv|disp)=(["'])(.*?)\1""")
_IS_LINE_BREAK = re.compile(r"(?i)<br\b|(?:  |\\)\r?\n")  # in HTML or Markdown
_VOID = ("br", "hr", "img", "input", "wbr")
# The elements with which translation tools stand in for a document's own, such as <x/> and <x0/>.
_STAND_IN = re.compile(r"x|ph|[be]x|[bes]pt|it|[se]c|[a-z]?\d+")


class Kind(enum.Enum):
    OPENS = enum.auto()
    CLOSES = enum.auto()
    ALONE = enum.auto()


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

    def normal(self) -> list[str]:
        """Its words, without the differences that an exact match forgives."""
        parts = [
            _SPACE.sub(_normal_space, INVISIBLE.sub("", part)) for part in self.trimmed().parts
        ]
        for at, mark in enumerate(self.marks):
            if mark.name == LINE_BREAK:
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


def is_boundary(passage: Passage, at: int) -> bool:
    """Whether this is markup that no entry reaches over, such as the end of a paragraph."""
    if passage.reading[at] != BREAK or (passage.is_plain and passage.cells[at] == BREAK):
        return False
    return not _IS_LINE_BREAK.search(passage.cells[at])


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
        if reading == TAG and partner != at:
            kind, name = Kind.OPENS if partner > at else Kind.CLOSES, ""
        else:
            kind, name = Kind.ALONE, _name_in_document(passage, at, spelling)
        is_ordered = (reading in (ORDERED, BREAK) and passage.is_plain) or is_unnumbered(name)
        marks[at - start] = Mark(kind, spelling, name, cell=cell, is_ordered=is_ordered)

    def written(first: int, last: int) -> str:
        return passage.written(start + first, start + last)

    text = passage.reading[start:end]
    return _wording(text, marks, [] if is_message else _typed(text, written))


def _name_in_document(passage: Passage, at: int, spelling: str) -> str:
    reading = passage.reading[at]
    stands_for_a_space = at and passage.reading[at - 1] == " " and not passage.cells[at - 1]
    if reading == BREAK or (reading == TAG and stands_for_a_space):
        return LINE_BREAK
    if reading == ORNAMENT and spelling[:1] in ("", "!"):
        return "<img>"
    return _name(spelling) or ("<>" if reading == TAG else "")


def _name(spelling: str) -> str:
    """What a code stands for, without the file's wrapping: `%s` for `<ph id="1">%s</ph>`."""
    inner = _XML_TAG.sub("", spelling).strip("` ")
    if not inner and (equivalent := _EQUIVALENT.search(spelling)):
        inner = equivalent[2] if LITERAL.match(html.unescape(equivalent[2])) else ""
    name = html.unescape(inner) or spelling
    if (found := LITERAL.match(name)) and (element := found["element"]):
        return "" if _STAND_IN.fullmatch(element) else f"<{element.lower()}>"
    return name


def of_entry(content: Content, like: Sequence[Mark] = (), is_message: bool = False) -> Wording:
    """One wording of a memory.

    It may spell the marks of a document, which are `like`, in the same way as that does. So
    `**`, `\\emph{` and `:name` are marks in an entry wherever they are marks in the document.
    """
    marks: dict[int, Mark | None] = {}
    pieces, length = [], 0
    wrapped = {each.name for each in like if each.kind is Kind.ALONE and each.name != each.spelling}
    for item in _flat(content):
        if isinstance(item, Mark):
            marks[length] = item
        pieces.append(WORD if isinstance(item, Mark) else item)
        length += len(pieces[-1])
    text = "".join(pieces)
    found = [] if is_message else _typed(text, lambda start, end: "")
    if like:  # of two that overlap, the first wins: the `\emph{` of `\emph{a}`, and all of `{a_b}`
        inside = {at for start, end, _ in _spelled_like(text, like) for at in range(start + 1, end)}
        found = sorted((each for each in found if each[0] not in inside), key=lambda e: e[0])
        rest = edited(text, ((start, end, WORD * (end - start)) for start, end, _ in found))
        found += _spelled_like(rest, like)
    return _with_inline_code(_wording(text, marks, found), wrapped)


def _flat(content: Content) -> Iterator[str | Mark]:
    for item in [content] if isinstance(content, str) else content:
        if isinstance(item, Pair):
            yield Mark(Kind.OPENS, item.opening, index=item.index)
            yield from _flat(item.content)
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


def _spelled_like(text: str, like: Sequence[Mark]) -> Iterator[_Found]:
    alone = {m.spelling: m.name for m in like if m.kind is Kind.ALONE}
    alone |= {f"`{name}`": name for spelling, name in alone.items() if name != spelling}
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


def _with_inline_code(wording: Wording, names: set[str]) -> Wording:
    """An entry has `<code>ls</code>` as a pair around a word, and a page has it as one mark."""
    parts, marks = wording
    for first, last in sorted(pairs_of(marks), reverse=True) if names else ():
        if last == first + 1 and parts[last] in names:
            marks[first : last + 1] = [Mark(Kind.ALONE, parts[last], parts.pop(last))]
    return wording
