"""Decides from the words around them whether inline tags lie in a sentence or end it.

The same `<a>` is a phrase of a sentence in one place and an entry of a menu in another, and the
same `<br>` wraps a sentence or ends a line of an address.
"""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from ct2serve.text.characters import BREAK, ORDERED, ORNAMENT, TAG, WORD
from ct2serve.text.passage import Passage, Span, TagKind
from ct2serve.text.readers.note_marks import with_note_marks
from ct2serve.text.scripts import LETTER, UNSPACED
from ct2serve.text.stopping import check
from ct2serve.text.tags.letters import is_drop_cap

_CONTEXT = 200  # characters that are looked at on either side
_CONTENT = regex.compile(rf"[\p{{L}}\p{{N}}{WORD}{ORDERED}]")
_END = r"[\p{Sentence_Terminal}…][\"'”’»)\]]*+"
_HAS_END = regex.compile(_END)
_IS_ENDED = regex.compile(rf"(?<={_END}\s*)")
_SMALL_START = regex.compile(r"[\s,(\"“]*+\p{Ll}")
_GOES_ON = regex.compile(rf"[\s,)\"”]*+[\p{{Ll}}\p{{Lo}}{UNSPACED}--\p{{P}}]", regex.V1)
_LEADS_IN = regex.compile(r"(?<=[\p{L}\p{N},][\s(\"“]*)")
_TWO_WORDS_GLUED = regex.compile(r"\p{L}\p{Ll}\p{Lu}\p{L}")
# English words with which no line ends unless its sentence goes on.
_UNFINISHED = re.compile(r"\S \S+ (?:an?|and|at|by|for|from|in|of|on|or|the|to|with)$")
_SYMBOLS = regex.compile(r"[^\p{L}\p{N}\s.,;:!?'\"()\[\]\p{Pi}\p{Pf}\p{Pd}%\ufdd0-\ufdd3]{1,3}")
_FOR_PLACING: set[TagKind] = {TagKind.DROP_CAP}  # the kinds that matter once tags are arranged


class _TagPair(NamedTuple):
    start: int  # the offsets of its two tags
    end: int
    kind: TagKind
    children: list["_TagPair"]


def arrange(passage: Passage, placeholder: str) -> Passage:
    """Decide which tags end a sentence, from their kinds and the words around them.

    `placeholder` is the reading of an empty element that stands where a word would.
    """
    if not passage.kinds:
        return passage
    passage = with_note_marks(passage)
    arranger = _Arranger(passage)
    wrapping = set(arranger.wrapping_breaks())
    for at in wrapping:
        arranger.reading[at] = " "
    arranger.separate_elements()
    arranger.read_empty_elements(placeholder)
    reading = "".join(arranger.reading)
    kinds = {at: kind for at, kind in passage.kinds.items() if kind in _FOR_PLACING}
    kinds = dict(sorted((kinds | arranger.parted).items()))
    arranged = dataclasses.replace(
        passage, reading=reading, partners=arranger.partners, kinds=kinds
    )
    return arranged.replace(_as_spaces(reading, sorted(wrapping)))


def space_mark(start: int, end: int) -> tuple[Span, Span]:
    """Markup that stands for a space: the model reads the space, and the markup replaces one."""
    return Span(start, start, " "), Span(start, end, TAG, opener=start)


def _as_spaces(reading: str, breaks: list[int]) -> Iterator[Span]:
    for at in breaks:
        start = at - (reading[at - 1] == " ")
        yield from space_mark(start, at + 1 + reading.startswith(" ", at + 1))


class _Arranger:
    """A reading whose tags are being reconsidered. Its offsets never change."""

    def __init__(self, passage: Passage) -> None:
        self._text, self._kinds = passage.reading, passage.kinds
        self.reading = list(passage.reading)
        self.partners = dict(passage.partners)
        self.parted: dict[int, TagKind] = {}  # a memory's entry may still reach over these

    def _words(self, start: int, end: int) -> str:
        check()  # every loop over the tags looks at the words beside them
        text = "".join(self.reading[max(start, 0) : end])
        return text.replace(TAG, "").replace(ORNAMENT, "")

    def _before(self, at: int) -> str:
        """The words on the same line before an offset."""
        return self._words(at - _CONTEXT, at).rpartition(BREAK)[2]

    def _after(self, at: int) -> str:
        return self._words(at + 1, at + _CONTEXT).partition(BREAK)[0]

    def wrapping_breaks(self) -> Iterator[int]:
        """The line breaks that lie inside a sentence."""
        rows: list[list[int]] = []
        for at, kind in self._kinds.items():
            if kind is TagKind.LINE_BREAK and self._may_wrap(at):
                if rows and self._text.rfind(BREAK, 0, at) == rows[-1][-1]:
                    rows[-1].append(at)
                else:
                    rows.append([at])
        for row in rows:
            # Lines with no capital at their start and no full stop at their end are a list.
            first, second = self._before(row[0]).strip(), self._after(row[0])
            is_heading = first[:1].isupper() and " " in first and _SMALL_START.match(second)
            if is_heading or _HAS_END.search(self._after(row[-1])):
                yield from row

    def _may_wrap(self, at: int) -> bool:
        before, after = self._before(at).strip(), self._after(at).strip()
        if not (LETTER.search(before) and LETTER.search(after)):
            return False
        if _IS_ENDED.match(before, len(before)) or before.endswith(":") or self._is_title(at):
            return False
        if _GOES_ON.match(after):
            return True
        return after[0].isalnum() and bool(_UNFINISHED.search(before))

    def _is_title(self, line_end: int) -> bool:
        """Whether the line that ends here is one element, as in `<b>Size</b><br>in bytes`."""
        last = line_end - 1 - (self._text[line_end - 1] == " ")
        first = self.partners.get(last, last)
        is_element = first < last and self._kinds.get(first) is not TagKind.RUN
        return is_element and not self._before(first).strip()

    def separate_elements(self) -> None:
        """End the sentence at the tags of elements that merely stand side by side."""
        waiting = [self._elements()]
        for siblings in waiting:
            for row in self._rows(siblings):
                if len(row) > 1 and not self._is_one_sentence(row):
                    for element in row:
                        self._separate(element)
            for element in siblings:
                if element.start in self.partners and element.kind is not TagKind.RUN:
                    self._separate_from_neighbours(element)
                waiting.append(element.children)

    def _elements(self) -> list[_TagPair]:
        top = _TagPair(-1, len(self._text), TagKind.OTHER, [])
        path = [top]
        for at, kind in self._kinds.items():
            if (end := self.partners.get(at, at)) > at:
                while path[-1].end < at:
                    path.pop()
                path[-1].children.append(element := _TagPair(at, end, kind, []))
                path.append(element)
        return top.children

    def _rows(self, siblings: list[_TagPair]) -> list[list[_TagPair]]:
        """The elements that hold words, in rows that no word or full stop interrupts."""
        rows: list[list[_TagPair]] = []
        for element in siblings:
            if element.kind is TagKind.RUN or not _CONTENT.search(self._text, *element[:2]):
                continue
            between = self._words(rows[-1][-1].end, element.start) if rows else BREAK
            if rows and self._text[rows[-1][-1].end - 1] in "。！？":
                between = BREAK  # these end a sentence even with no space after them
            if BREAK in between or LETTER.search(between) or _HAS_END.search(between):
                rows.append([element])
            else:
                rows[-1].append(element)
        return rows

    def _is_one_sentence(self, row: list[_TagPair]) -> bool:
        before, after = self._before(row[0].start), self._after(row[-1].end)
        texts = [self._words(each.start, min(each.end, each.start + _CONTEXT)) for each in row]
        goes_on = any(_SMALL_START.match(text) for text in texts[1:])
        last = self._before(row[-1].end)
        is_ended = bool(_IS_ENDED.match(last, len(last)) or _HAS_END.match(after.lstrip()))
        are_controls = all(element.kind is TagKind.CONTROL for element in row)
        if _GOES_ON.match(after) or row[0].kind is TagKind.DROP_CAP:
            return True
        if not are_controls and is_drop_cap(texts[0], self._after(row[0].end)):
            return True
        if _LEADS_IN.match(before, len(before)):
            between = self._words(row[0].end, row[1].start)
            return not are_controls or is_ended or goes_on or "," in between
        if are_controls:
            return False
        return goes_on and (is_ended or all(element.kind is TagKind.STYLE for element in row))

    def _separate_from_neighbours(self, element: _TagPair) -> None:
        """Separate `<span>New</span>Products`, and a heading from the `<a>¶</a>` after it."""
        start, end, kind, _ = element
        if _SYMBOLS.fullmatch(self._text, start + 1, end):
            if not _CONTENT.search(self._before(start)) or not _CONTENT.search(self._after(end)):
                self._separate(element)
        elif kind is not TagKind.STYLE and any(
            _TWO_WORDS_GLUED.fullmatch(self._words(at - 8, at)[-2:] + self._words(at, at + 8)[:2])
            for at in (start, end)
        ):
            self._separate(element)

    def _separate(self, element: _TagPair) -> None:
        for at in element[:2]:
            self.reading[at] = BREAK
            del self.partners[at]
        self.parted |= {element.start: TagKind.PARTED_START, element.end: TagKind.PARTED_END}

    def read_empty_elements(self, placeholder: str) -> None:
        """Two that touch the ends of a phrase become a pair. One between spaces becomes a word."""
        opened: list[int] = []
        done = 0
        for at, kind in self._kinds.items():
            if kind not in (TagKind.EMPTY, TagKind.PLACEHOLDER):
                continue
            before = self._words(at - 16, at)[-1:].strip()
            after = self._words(at + 1, at + 17)[:1].strip()
            if BREAK in self.reading[done:at]:
                opened.clear()
            done = at
            if after.isalnum() and not before.isalnum():
                opened.append(at)
            elif (before.isalnum() or _HAS_END.match(before)) and not after.isalnum():
                if opened and self._is_balanced(opened[-1], at):
                    for one, other in itertools.permutations((opened.pop(), at)):
                        self.reading[one], self.partners[one] = TAG, other
            elif kind is TagKind.EMPTY and not before and after in ",.;:!?":
                self.reading[at] = placeholder
                del self.partners[at]

    def _is_balanced(self, start: int, end: int) -> bool:
        if end - start > 2 * _CONTEXT:
            return False
        tags = (at for at in range(start + 1, end) if self.reading[at] == TAG)
        return all(start < self.partners.get(at, -1) < end for at in tags)
