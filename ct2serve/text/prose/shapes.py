"""Texts that are no prose by their shape alone: codes, lone letters, numerals and date patterns."""

import regex

from ct2serve.text.characters import ORNAMENT, TAG

_LONGEST = 64  # characters

# A model reads the grade A as an article, and chapter I as a pronoun. A letter of a script without
# capitals, as in Chinese, may be a whole word.
_LETTER = r"[\p{Lu}\p{Ll}]\p{M}*+"
# MIX and DIV are numerals too, but far more often words. So is "vi", unless it numbers an item.
_NUMERAL = (
    r"(?=[IVXL]{2})(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})|(?=[ivx]{2,}+[.)])x{0,3}(?:ix|iv|v?i{0,3})"
)
# Capitals and digits, as in SHOE-BLK-42 and Q3. "24-HOUR" is a word, and so is "1ST".
_CODE = r"(?=\S*\d)(?!\d++-?[A-Z]{2,}+\W*+$)[A-Z\d]++(?:[-_./:#+][A-Z\d]++)*+"
# What may stand around a label. "I..." and "I?" are speech, and "A {thing}" is a phrase.
_SIGN = rf"(?:[\d\s()\[\]:,#*/×+{TAG}{ORNAMENT}]|\.(?!\.)|-(?!-))"
_LONE = regex.compile(rf"{_SIGN}*?(?:{_LETTER}|{_NUMERAL}|{_CODE}){_SIGN}*+")

# The fields of Unicode's, Moment's, .NET's and Excel's patterns. Only numbers may touch each other.
_FIELD = (
    r"(?:yyyy|yy|YYYY|YY|MM|dd|DD|HH|hh|mm|ss|T|'T'){2,}+[ZX]{0,3}|y{1,4}|Y{1,4}|M{1,5}|L{3,5}|Do"
    r"|[dDEQzZ]{1,5}|c{3,4}|[hHkKmsw]{1,2}|S{1,3}[ZX]{0,3}|AM/PM|tt|[aABGvW]"
)
_DATE_PATTERN = regex.compile(
    r"(?=.*?(?:yy|YY|MM|dd|DD|EEE|QQQ|[hH]:m|m:s|[Md][/.-][Mdy]))(?=.*\w\W++\w|.*(\w)\1\1|.*MMdd)"
    rf"(?:(?:{_FIELD})(?!\p{{L}})|[\s,./:()’-]|'[^']++'|\[[^\[\]]++\])++"
)


def is_prose(text: str) -> bool:
    """Whether a model should read this segment."""
    return len(text) > _LONGEST or not (_LONE.fullmatch(text) or _DATE_PATTERN.fullmatch(text))
