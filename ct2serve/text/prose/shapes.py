"""Texts that are no prose by their shape alone: codes, lone letters, numerals and date patterns."""

import regex

_LONGEST = 64  # characters

# A model reads the grade A as an article, and chapter I as a pronoun. A letter of a script without
# capitals, as in Chinese, may be a whole word.
_LETTER = r"[\p{Lu}\p{Ll}]\p{M}*+"
# "MIX", "DIV" and "mix" are numerals too, but are far more often words.
_NUMERAL = r"(?=[IVXL]{2})(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})|(?=[ivx]{2})x{0,3}(?:ix|iv|v?i{0,3})"
# Capitals and digits, as in SHOE-BLK-42 and Q3. "24-HOUR" is a word, and so is "1ST".
_CODE = r"(?=\S*\d)(?!\d++-?[A-Z]{2,}+\W*+$)[A-Z\d]++(?:[-_./:#+][A-Z\d]++)*+"
_LONE = regex.compile(rf"[\W\d]*?(?:{_LETTER}|{_NUMERAL}|{_CODE})[\W\d]*+")

# The fields of Unicode's, Moment's, .NET's and Excel's patterns, and the signs between them.
_FIELD = (
    r"y{1,4}|Y{1,4}|M{1,5}|L{3,5}|d{1,4}|Do|D{1,4}|E{1,5}|c{3,4}|[hHkKms]{1,2}|S{1,3}|Q{1,4}"
    r"|AM/PM|tt|[aAG]|[zZ]{1,4}|X{3}|'?T'?"
)
_DATE_PATTERN = regex.compile(
    rf"(?=.*?(?:yy|YY|MMM|dd|DD|EEE|[hH]:m|m:s|[Md][/.-][Mdy]))"
    rf"(?:(?>{_FIELD})|[ ,./:()\u00a0\u202f-]|'[^']++'|\[[^\[\]]++\])++"
)
_TWO_FIELDS = regex.compile(r"\w\W++\w|^(\w)\1++(?:(\w)\2++)*+$")


def is_prose(text: str) -> bool:
    """Whether a model should read this segment."""
    if len(text) > _LONGEST:
        return True
    return not (_LONE.fullmatch(text) or is_date_pattern(text))


def is_date_pattern(text: str) -> bool:
    """Such as `DD/MM/YYYY`, `h:mm a` and `MMM d, yyyy`."""
    return bool(_DATE_PATTERN.fullmatch(text) and _TWO_FIELDS.search(text))
