"""Whether a translation has the numbers of its source, and whether they kept their units."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

import regex

from ct2serve.bundle.language_tags import base

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?:[,.]\d+)?(?!\d)|\d+(?:[,.:٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")
_THOUSANDS = re.compile(r"\d{1,3}(?:[,.]\d{3})+")
_TIME = re.compile(r"\d\d?[.:]\d\d(?:[.:]\d+)?")  # or a date
_YEAR = re.compile(r"(?:19|20)\d\d")
_MYRIADS = re.compile("[万萬億亿兆만억조]")  # these count in powers of 10,000
_LONGEST_SPELT = 4  # digits
_ONE_BEFORE_A_NOUN = {"ro": ("un", "o")}  # CLDR has only the words for counting, unu and una
_NOT_LETTERS = regex.compile(r"\P{L}+")

# Units that models swap for another without converting the number, by what they measure.
_UNITS = {
    "imperial": r"°\s?F|degrees F\w*|(?:feet|foot|ft|inch(?:es)?|yards?|miles?|mph|acres?"
    r"|gallons?|ounces?|oz)\b",
    "metric": r"[°º]\s?C|\w+ Celsius"
    r"|(?:[kcm]?m|k?g|km/h|ha|(?:kilo|[cz]enti|mill?i)?met(?:er|r)\w*"
    r"|(?:centi|milli)?mètre\w*|kilo\w*|gramm?[eo]?s?|lit(?:er|r)\w*|he[ck]t[aá]r\w*|(?:кило|санти)?метр\w*)\b",
    "dollars": r"\$|(?:us-)?d[oó]ll?ar\w*",
    "pounds": r"£|(?:pounds?|lbs?)\b",  # of weight or of money
    "euros": r"€|euros?\b|eur\b",
}
_UNIT = re.compile(
    r"[\s-]?(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _UNITS.items()) + ")",
    re.IGNORECASE,
)
_NOT_METRIC = re.compile(
    rf"(?:(?: to |-)\d+)?[\s-]?(?:{_UNITS['imperial']}|pound|lb|degree)", re.IGNORECASE
)
_CENTURY = re.compile(r"(?:st|nd|rd|th)[ -]centur")  # many languages use Roman numerals
_CURRENCY_SIGNS = {"$": "dollars", "£": "pounds", "€": "euros"}


def missing(source: str, output: str, language: str) -> list[tuple[int, int]]:
    """The ranges of the source's numbers that the output has neither in digits nor in words."""
    written = _values(output)
    absent = [found for found in _NUMBER.finditer(source) if _value(found[0]) not in written]
    if not absent:
        return []
    others = written - _values(source)
    converted = any(kind == "metric" and value in others for value, kind in _measures(output))
    myriads = bool(_MYRIADS.search(source + output))
    # A number that the source does not explain suggests that a missing one was changed.
    invented = any(
        value in others and not any(_is_rewritten(n[0], set(), {value}, myriads) for n in absent)
        for value in map(_value, _NUMBER.findall(output))
    )
    return [
        found.span()
        for found in absent
        if not _is_rewritten(found[0], written, others, myriads)
        and not _is_spelt(_value(found[0]), output, language)
        and (invented or not _may_be_a_phrase(found[0], language))
        and not (converted and _NOT_METRIC.match(source, found.end()))
        and not _CENTURY.match(source, found.end())
    ]


def _value(number: str) -> str:
    return "".join(str(int(digit)) for digit in DIGIT.findall(number)).lstrip("0") or "0"


def _values(text: str) -> set[str]:
    """Each number without its separators, and its parts where it may be a date or a list."""
    values = set()
    for number in _NUMBER.findall(text):
        values.add(_value(number))
        if not _THOUSANDS.fullmatch(number):
            values.update(map(_value, _DIGITS.findall(number)))
    return values


def _is_rewritten(number: str, written: set[str], others: set[str], myriads: bool) -> bool:
    """Whether the number stands in another form: 7 p.m. as 19, or 1,500,000 as 1.5 million."""
    value, parts = _value(number), [_value(part) for part in _DIGITS.findall(number)]
    if not _THOUSANDS.fullmatch(number) and written.issuperset(parts):
        return True
    is_hour = (
        len(parts[0]) <= 2 and int(parts[0]) <= 24 and (len(parts) == 1 or _TIME.match(number))
    )
    if is_hour and str((int(parts[0]) + 12) % 24) in others:
        return True
    for other in others:
        short, long = sorted((value, other), key=len)
        if _YEAR.fullmatch(long) and long[2:] == short:
            return True
        scaled = myriads or len(parts) > 1 or len(value) > 4 or (len(long) - len(short)) % 3 == 0
        if scaled and short.rstrip("0") == long.rstrip("0"):
            return True
    return False


def _may_be_a_phrase(number: str, language: str) -> bool:
    """Whether words that we cannot list may stand for it: "both", "half past five", "a million"."""
    value = _value(number)
    if value in ("0", "1", "2", "100") or _TIME.fullmatch(number):
        return True
    if len(value) > 3 and len(value.rstrip("0")) == 1:
        return True
    return _speller(language) is None and (len(value) <= 2 or len(value.rstrip("0")) == 1)


def _is_spelt(value: str, output: str, language: str) -> bool:
    if len(value) > _LONGEST_SPELT:
        return False
    letters = _folded(output)
    return any(stem in letters for stem in _stems(int(value), language))


def _folded(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text.casefold()))


@functools.lru_cache(maxsize=1024)
def _stems(number: int, language: str) -> frozenset[str]:
    """The number's words, as a cardinal and an ordinal, less the letter that inflection changes."""
    words = map(_folded, _spellings(number, language))
    return frozenset(word[:-1] if len(word) > 4 else word for word in words if word)


@functools.lru_cache(maxsize=1024)
def in_words(number: int, language: str) -> frozenset[str]:
    """The number as a cardinal, in small letters, in each gender and case that is known."""
    spellings = _spellings(number, language, with_ordinals=False)
    before_a_noun = _ONE_BEFORE_A_NOUN.get(base(language), ()) if number == 1 else ()
    return frozenset(each.lower().replace("\u00ad", "") for each in (*spellings, *before_a_noun))


def _spellings(number: int, language: str, with_ordinals: bool = True) -> Iterator[str]:
    if (speller := _speller(language)) is None:
        return
    from unicode_rbnf.engine import FormatPurpose, RbnfError

    for purpose in [FormatPurpose.CARDINAL] + [FormatPurpose.ORDINAL] * with_ordinals:
        try:
            spellings = speller.format_number(number, purpose).text_by_ruleset.values()
        except (RbnfError, ValueError):  # many languages have no rules for ordinals
            continue
        yield from (spelling for spelling in spellings if not DIGIT.search(spelling))


@functools.lru_cache(maxsize=256)
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    code = base(language)
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None


def changes_a_unit(source: str, output: str) -> bool:
    """Whether a number stayed the same while its unit changed, as from 6 feet to 6 metres."""
    if not (before := _measures(source)):
        return False
    values = {value for value, _ in before}
    return any(value in values for value, _ in _measures(output) - before)


def _measures(text: str) -> set[tuple[str, str]]:
    """Each number that has a known unit, with the kind of that unit."""
    measures = set()
    for number in _NUMBER.finditer(text):
        if currency := _CURRENCY_SIGNS.get(text[number.start() - 1 : number.start()]):
            measures.add((_value(number[0]), currency))
        elif (unit := _UNIT.match(text, number.end())) and unit.lastgroup:
            measures.add((_value(number[0]), unit.lastgroup))
    return measures
