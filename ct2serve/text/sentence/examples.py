"""A plural form's count as an example number, with which the model makes the words agree.

written    %d person is waiting
model      1 person is waiting   ->   1 Person wartet
written                               %d Person wartet
"""

import re

from ct2serve.text.characters import ORDERED_STAND_IN, RESERVED, STAND_IN, TAG, excerpt
from ct2serve.text.draft import Draft
from ct2serve.text.notices import Notice
from ct2serve.text.passage import Passage
from ct2serve.text.ranges import edited
from ct2serve.text.sentence import numbers
from ct2serve.text.unit import Count

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_LONGEST_EXAMPLE = 9  # digits
# A span that touches another, as in `%1$d/%2$d`, or a digit, is only a part of what is shown.
_PART_OF_A_VALUE = re.compile(
    rf"(?:{STAND_IN.pattern}|\d)(?:[-/:.=+*,]{{0,2}}(?:{STAND_IN.pattern}|\d))++"
)


def count_offsets(passage: Passage, count: Count) -> set[int]:
    """Where the count stands in the passage's reading."""
    spans = (found.start() for found in RESERVED.finditer(passage.reading))
    offsets = [at for at in spans if passage.cells[at] in count.placeholders]
    return set(offsets if count.nth is None else offsets[count.nth : count.nth + 1])


def places(passage: Passage, start: int, end: int, offsets: set[int]) -> list[int]:
    """Which of a segment's spans stand at these offsets: 0 for its first, and so on."""
    spans = (found for found in RESERVED.finditer(passage.reading, start, end) if found[0] != TAG)
    return [place for place, found in enumerate(spans) if found.start() in offsets]


def stand_ins(sentence: str, places: list[int]) -> set[str]:
    """The stand-ins at these places that an example can replace."""
    every = STAND_IN.findall(sentence)
    return {every[place] for place in places}.difference(*_PART_OF_A_VALUE.findall(sentence))


def unsure_notice(sentence: str) -> Notice:
    return Notice(
        "plural_form_unsure",
        f"The model lost the example number in {excerpt(sentence)}, so it was translated without "
        "one. Its words may not agree with the count.",
    )


class WithExample:
    """`text` is a sentence with a number for each of the stand-ins in `counts`."""

    def __init__(self, sentence: str, counts: set[str], number: int, language: str) -> None:
        self._sentence, self._number, self._language = sentence, number, language
        shown = [found for found in STAND_IN.finditer(sentence) if found[0] in counts]
        self.text = edited(sentence, ((*found.span(), str(number)) for found in shown))
        # What each occurrence of the number stands for. The author may have typed it too.
        typed = self._occurrences(sentence)
        self._meant = [found[0] for found in sorted(shown + typed, key=re.Match.start)]
        self.is_ambiguous = bool(typed)

    def _occurrences(self, text: str) -> list[re.Match[str]]:
        """In the digits of any script."""
        whole = (found for found in _NUMBER.finditer(text) if found[0].isdecimal())
        return [n for n in whole if len(n[0]) <= _LONGEST_EXAMPLE and int(n[0]) == self._number]

    def restore(self, draft: Draft) -> Draft | None:
        """The versions that have a sure place for each stand-in, with the stand-ins put back."""
        texts = ((version, self._restored(version.text)) for version in draft.versions)
        versions = tuple(version._replace(text=text) for version, text in texts if text)
        return draft._replace(versions=versions) if versions else None

    def _restored(self, output: str) -> str | None:
        found = self._occurrences(output)
        if not found and len(self._meant) == 1:  # "Eine Stunde" for "1 hour"
            spellings = numbers.in_words(self._number, self._language)
            found = [word for word in _WORD.finditer(output) if word[0].lower() in spellings]
        if len(found) != len(self._meant):
            return None
        edits = ((*each.span(), meant) for each, meant in zip(found, self._meant, strict=True))
        output = edited(output, edits)
        in_order = ORDERED_STAND_IN.findall(output) == ORDERED_STAND_IN.findall(self._sentence)
        return output if in_order else None
