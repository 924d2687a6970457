"""Tags that belong to letters and not to words: a drop cap, and the raised ending of an ordinal.

The model reads the word whole. The tags then go round the letters that play the same part in the
translation, wherever the word itself has gone:

    <b>W</b>inter came on the 3<sup>rd</sup> day.
    <b>L</b>'hiver est venu le 3<sup>e</sup> jour.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ct2serve.bundle.language_tags import base
from ct2serve.text.ranges import Range
from ct2serve.text.tags.outline import Tag

_MOST_LETTERS = 5
_ENDINGS = {
    "en": "st nd rd th",
    "fr": "e es er ers re res ère ème èmes nd nde",
    "nl": "e de ste",
    **dict.fromkeys(("es", "gl", "it", "pt"), "o a os as er º ª"),
}
_ANY_ENDING = frozenset(" ".join(_ENDINGS.values()).split())
_NUMBER_BEFORE = regex.compile(r"(?<=(?<!\w)(\d{1,9}|[IVX]{1,6}))")
_NEW_ENDING = r"(?P<ending>\p{L}{0,4}+)(?!\w)"
_WORD_END = regex.compile(r"\w*+")
_SIGNS = r"[\p{P}\s]{0,3}+"
_CAPITAL = regex.compile(rf"{_SIGNS}\p{{Lu}}\p{{M}}*+")
_FIRST_LETTER = regex.compile(r"[\p{L}\p{N}]\p{M}*+")
_REST_OF_WORD = regex.compile(r"['’]?\p{L}")


class LetterTags(NamedTuple):
    """The pairs of tags around the same few letters of a sentence."""

    start: int
    end: int
    indices: range  # among the sentence's tags
    opening: str
    closing: str
    number: str | None  # the one whose ending they hold, or None for a drop cap

    @property
    def is_outermost(self) -> bool:
        """Whether it is a drop cap in no other element, which must stay so in the translation."""
        return self.number is None and self.indices[0] == 0

    def new_range(self, source: str, output: str) -> Range:
        """Their letters in a translation. The range is empty if it has none, as "3. Mai" has."""
        if self.number is None:
            letter = _FIRST_LETTER.search(output)
            start, end = letter.span() if letter else (0, len(output))
            holds_signs = not source[self.start].isalpha()
            return 0 if holds_signs and _CAPITAL.fullmatch(output, 0, end) else start, end
        near = len(output) * self.start // len(source)
        number = self.number if self.number.isdigit() else rf"(?:{self.number}|\d++)"
        found = regex.finditer(rf"(?<!\w){number}{_NEW_ENDING}", output)
        if endings := [each.span("ending") for each in found]:
            return min(endings, key=lambda ending: abs(ending[0] - near))
        rest = _WORD_END.match(output, near)  # the model wrote the number as a word
        return (rest.end(), rest.end()) if rest else (near, near)


def is_ordinal(before: str, raised: str, language: str) -> bool:
    """Whether a superscript makes an ordinal of the number before it."""
    is_ending = raised.lower() in _ENDINGS.get(base(language), "").split()
    return is_ending and bool(_NUMBER_BEFORE.match(before, len(before)))


def is_surely_an_ending(raised: str) -> bool:
    """In whatever language. One letter, as in the French 2e, may also be the mark of a note."""
    return len(raised) > 1 and raised in _ANY_ENDING


def is_drop_cap(letters: str, following: str) -> bool:
    """Whether an element that opens a sentence holds only the first letter of a longer word."""
    return bool(_CAPITAL.fullmatch(letters) and _REST_OF_WORD.match(following))


def find(source: str, tags: Sequence[Tag]) -> tuple[list[LetterTags], list[Tag]]:
    """The letter tags of a sentence, and all its tags with the offsets that the outline needs.

    If another element ends between a number and its ending, it gets the whole ordinal. The ending's
    own element then follows it empty, since it may not be valid inside the other.
    """
    found: list[LetterTags] = []
    capitals: list[LetterTags] = []
    moved = list(tags)
    for each in _short_pairs(tags):
        letters, following = source[each.start : each.end], source[each.end : each.end + 2]
        number = _NUMBER_BEFORE.match(source, each.start)
        if number and letters.lower() in _ANY_ENDING and not following[:1].isalnum():
            touching = [at for at in range(each.indices[-1]) if tags[at].offset == each.start]
            if touching[0] in each.indices:
                found.append(each._replace(number=number[1]))
            else:
                for at in touching:
                    moved[at] = tags[at]._replace(offset=each.end)
        elif is_drop_cap(letters, following) or (
            _CAPITAL.fullmatch(letters) and any(tags[at].is_drop_cap for at in each.indices)
        ):
            capitals.append(each)
    # Several marked capitals spell an abbreviation, and each stays with its word.
    if len(capitals) == 1 and _CAPITAL.fullmatch(source, 0, capitals[0].end):
        found += capitals
    return found, moved


def _short_pairs(tags: Sequence[Tag]) -> Iterator[LetterTags]:
    """Each outermost pair around a few letters that have no tag between them."""
    done = 0
    for first, (start, _, last, *_) in enumerate(tags):
        if first < done or last is None or not 0 < tags[last].offset - start <= _MOST_LETTERS:
            continue
        end, indices, held = tags[last].offset, range(first, last + 1), tags[first : last + 1]
        if all(tag.offset in (start, end) and tag.partner in indices for tag in held):
            opening = "".join(tag.written for tag in held if tag.offset == start)
            closing = "".join(tag.written for tag in held if tag.offset == end)
            yield LetterTags(start, end, indices, opening, closing, None)
            done = last
