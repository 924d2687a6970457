"""Elements that only point to a note, such as the link in `1945<a href="#n3">3</a>`.

Read as text, the label would join the word before it. So the whole element becomes a mark, which
the model does not see, and which follows that word.
"""

from collections.abc import Iterator

import regex

from ct2serve.text.characters import ORNAMENT, TAG, WORD
from ct2serve.text.passage import Passage, Span, TagKind

_LONGEST = 24  # characters of an element, with its tags
_NUMBERS = r"\d{1,3}+(?:[,–-] ?\d{1,3}+)*+"
_SIGNS = rf"[*†‡§]{{1,3}}|\[(?:{_NUMBERS}|[a-z]{{1,3}}|\p{{L}}{{1,4}} \d{{1,3}})\]"
_LABEL = regex.compile(rf"(?P<signs>{_SIGNS})|{_NUMBERS}\)?|\({_NUMBERS}\)")
_CLOSERS = r"[.,;:!?…)\]\"'”’»。、]"
# A note follows a word, a year, or the punctuation after one. Other digits may be part of a number
# or a name, as in `1.<b>5</b>` and `MP<b>3</b>`, unless they are a link.
_AFTER_A_WORD = regex.compile(
    rf"(?<=\p{{L}}\p{{Ll}}{{2}}|\b[12]\d{{3}}|(?:[\p{{L}}%{WORD}]|\d{{4}}){_CLOSERS}{{1,3}})"
)
_AFTER_ANY_TEXT = regex.compile(rf"(?<=[\p{{L}}\p{{N}}%{WORD}]|[^\s\d]{_CLOSERS})")
_BETWEEN_NOTES = regex.compile(r"[,–-]? ?")
_GOES_ON = regex.compile(r"[\p{L}\p{N}]|[.,:]\d")


def with_note_marks(passage: Passage) -> Passage:
    return passage.replace(Span(start, end, TAG, opener=start) for start, end in _rows(passage))


def is_raised_note(before: str, raised: str) -> bool:
    """Whether a superscript is the label of a note, and not a power as in m² and 10⁶."""
    label = _LABEL.fullmatch(raised)
    place = _AFTER_ANY_TEXT if label and label["signs"] else _AFTER_A_WORD
    return bool(label and place.match(before, len(before)))


def _rows(passage: Passage) -> list[tuple[int, int]]:
    """The ranges of the notes. Several in a row, with the commas between them, are one."""
    text = passage.reading
    rows: list[tuple[int, int]] = []
    for start, end, is_certain in _labelled(passage):
        if rows and start < rows[-1][1]:
            continue
        if rows and _BETWEEN_NOTES.fullmatch(text, rows[-1][1], start):
            rows[-1] = rows[-1][0], end
            continue
        before = text[max(start - _LONGEST, 0) : start].replace(TAG, "").replace(ORNAMENT, "")
        patterns = (_AFTER_A_WORD, _AFTER_ANY_TEXT) if is_certain else (_AFTER_A_WORD,)
        if any(pattern.match(before, len(before)) for pattern in patterns):
            rows.append((start, end))
    return rows


def _labelled(passage: Passage) -> Iterator[tuple[int, int, bool]]:
    """Each element that holds only a label, and whether it is a link or has a note's signs."""
    text, partners = passage.reading, passage.partners
    for start, kind in passage.kinds.items():
        end = partners.get(start, start) + 1
        if not start + 1 < end <= start + _LONGEST:
            continue
        inner = text[start:end].replace(TAG, "")
        tags = [at for at in range(start, end) if text[at] == TAG]
        label = _LABEL.fullmatch(inner)
        if not label or not all(start <= partners.get(at, -1) < end for at in tags):
            continue
        if label["signs"] or not _GOES_ON.match(text[end : end + 2]):
            yield start, end, kind is TagKind.CONTROL or bool(label["signs"])
