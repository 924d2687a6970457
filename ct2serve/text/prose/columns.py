"""Codes that only their column shows to be codes, such as NO for Norway among US and IT."""

import re

from ct2serve.text.prose.shapes import is_prose

# A few capitals, capitals in several parts as in TBL-OAK-L, or a language tag such as no or pt-BR.
_CODE_SHAPE = re.compile(r"[A-Z]{1,5}|[A-Z\d]++(?:[-_./:#+][A-Z\d]++)++|[a-z]{2}(?:[-_][A-Z]{2})?")
_PLAINLY_A_CODE = re.compile(r"[A-Z]{2,3}|[^AEIOUY]+|.*[\d_].*|[^-]+(?:-[^-]+){2,}|[a-z]{2}.*")
# Short words that fill columns, in English and a few other languages. Those of two letters are also
# codes of countries, states or languages, and so say nothing about their column.
_SHORT_WORDS = frozenset(
    """
    AM AN AT BY DA GO IN JA NE NO OK ON PM SI TO UP N/A
    YES OFF OUT NEW OLD LOW MID TOP BIG HOT BAD BUY ADD ALL ANY END DUE WIN WON RED DAY MEN CAR BUS
    OUI NON SIM NEU ALT AUS NEE NEJ TAK NIE
    JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC MON TUE WED THU FRI SAT SUN
    """.split()  # noqa: SIM905
)
_MOST_SEEN = 1000


class ColumnTally:
    """Is given the texts below a column's heading. It holds codes if most of them plainly are."""

    __slots__ = ("_codes", "_words")

    def __init__(self) -> None:
        self._codes = self._words = 0

    def add(self, text: str) -> None:
        if self._codes + self._words >= _MOST_SEEN:
            return
        text = text.strip()
        if text.upper() in _SHORT_WORDS:
            self._words += len(text) > 2 and text.isalpha()
        elif not is_prose(text) or (
            _CODE_SHAPE.fullmatch(text) and _PLAINLY_A_CODE.fullmatch(text)
        ):
            self._codes += 1
        else:
            self._words += 1

    def is_code(self, text: str) -> bool:
        """A word such as `Unknown` is still a word among codes."""
        return self._codes > self._words and bool(_CODE_SHAPE.fullmatch(text.strip()))
