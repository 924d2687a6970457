"""What the styles of a run say about its text: that it is code, a citation, or hidden.

A reader of Word, PowerPoint or OpenDocument states the facts, as `Run`s. `runs.py` weighs them
against the rest of the document.
"""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

import regex

_LONGEST_NAME = 200  # characters. The instruction of a citation's field goes on with its data.

# These three match a style's name in small letters, without its spaces, digits and signs. All of
# the name must fit, since "Postal Code" and "Code of Conduct" are styles of prose.
_CODE_STYLE = re.compile(
    "(?:html|inline|source|program|computer|sample)*"
    "(?:code|programlisting|sourcetext|verbatimchar|userentry|macro)"
    "(?:block|char|character|example|font|inline|line|listing|paragraph|sample|snippet|style|text)*"
    "|html(?:keyboard|sample|variable)"
)
_BIBLIOGRAPHY_STYLE = re.compile("(?:endnote|citavi)?bibliography(?:entry)?")
# These say no more than a font does. Text that is pasted from a web page often has such a style.
_FIXED_WIDTH_STYLE = re.compile(
    "(?:htmlpreformatted|htmltypewriter|preformatted(?:text)?|teletype)(?:char)?"
)
# A heading is prose, also if its style is based on that of code, or it stands in a bibliography.
_HEADING_STYLE = re.compile("heading|title|caption")
_NOT_LETTERS = re.compile(r"[\W\d_]")

# The fields, content controls, sections and marks of Word, Zotero, Mendeley, EndNote and Citavi.
_CITATION_FIELD = re.compile(
    r"(?i)\s*(?:ADDIN\s+)?(?:BIBLIOGRAPHY\b|CITATION\b|ZOTERO_(?:ITEM|BIBL)|CSL_(?:CITATION|BIBL)"
    r"|MENDELEY[ _](?:CITATION|BIBLIOGRAPHY)|EN\.(?:CITE|REFLIST)|CITAVI)"
)
# EPUB's type, ARIA's role, and the class that Zotero, pandoc and other citation processors write.
_BIBLIOGRAPHY_ELEMENTS = frozenset({"biblioentry", "doc-biblioentry", "csl-entry"})
# A file's own note of a font's pitch is of no use: it also marks the usual fonts of Chinese and
# Japanese prose, and Word writes it for any font that is not installed.
_FIXED_WIDTH_FONT = re.compile(
    r"(?i)mono(?![a-z])|monospace|courier|consol(?:as|e|ata)|menlo|monaco|cousine|iosevka|fixedsys"
    r"|(?:source|fira|cascadia|google sans) ?code|sans typewriter|letter gothic|anonymous pro"
    r"|^(?:hack|terminal|terminus)\b"
)
# Office programs keep a font and a language for each of three classes of script.
_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_COMPLEX = regex.compile(
    r"[\p{L}--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Common}]]", regex.V1
)


class Languages(NamedTuple):
    """The languages that a style names for the letters of each class of script."""

    western: str = ""
    asian: str = ""
    complex: str = ""


class Style(NamedTuple):
    """One source of a run's formatting: its own, a named style, or something that holds the run."""

    name: str = ""
    font: str = ""  # for Western letters
    languages: Languages = Languages()
    is_hidden: bool | None = None  # None if it does not say
    field: str = ""  # the instruction of a field, or the name of a control or a section


class Run(NamedTuple):
    """A piece of a paragraph's text."""

    text: str
    styles: tuple[Style, ...]  # each one overrides those after it

    @property
    def is_hidden(self) -> bool:
        return next((s.is_hidden for s in self.styles if s.is_hidden is not None), False)

    @property
    def languages(self) -> Languages:
        named = zip(*(style.languages for style in self.styles), strict=True)
        return Languages(*(next(filter(None, codes), "") for codes in named))

    @property
    def language(self) -> str:
        """The one that it is marked with, for the script that it is in."""
        script = _script_class(self.text)
        return next(filter(None, (getattr(style.languages, script) for style in self.styles)), "")


def is_code_or_citation(run: Run) -> bool:
    for style in run.styles:
        if style.field and is_citation_field(style.field):
            return True
        if style.name and (verdict := _by_name(style.name[:_LONGEST_NAME])) is not None:
            return verdict
    return False


def is_citation_field(field: str) -> bool:
    """Whether a program fills this field with a citation or a list of references."""
    return bool(_CITATION_FIELD.match(field[:_LONGEST_NAME]))


def is_bibliography_entry(names: Iterable[str]) -> bool:
    """By the classes, roles and EPUB types of an element of HTML."""
    return not _BIBLIOGRAPHY_ELEMENTS.isdisjoint(names)


def is_fixed_width(run: Run) -> bool:
    for style in run.styles:
        if style.font or (style.name and _is_fixed_width_style(style.name[:_LONGEST_NAME])):
            is_fixed = not style.font or is_fixed_width_font(style.font[:_LONGEST_NAME])
            return is_fixed and _script_class(run.text) == "western"
    return False


@functools.lru_cache(maxsize=1024)
def is_fixed_width_font(font: str) -> bool:
    return bool(_FIXED_WIDTH_FONT.search(font))


@functools.lru_cache(maxsize=1024)
def _is_fixed_width_style(name: str) -> bool:
    return bool(_FIXED_WIDTH_STYLE.fullmatch(_letters(name)))


@functools.lru_cache(maxsize=1024)
def _by_name(name: str) -> bool | None:
    """Whether a style's text is kept, or None if that depends on the styles behind it."""
    letters = _letters(name)
    if _CODE_STYLE.fullmatch(letters) or _BIBLIOGRAPHY_STYLE.fullmatch(letters):
        return True
    return False if _HEADING_STYLE.search(letters) else None


def _letters(name: str) -> str:
    return _NOT_LETTERS.sub("", name.lower())


def _script_class(text: str) -> str:
    if text.isascii():
        return "western"
    return "asian" if _ASIAN.search(text) else "complex" if _COMPLEX.search(text) else "western"
