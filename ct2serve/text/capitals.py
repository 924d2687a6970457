"""Models know few sentences in capitals, so those are translated in normal case."""

import regex

from ct2serve.bundle.language_tags import base
from ct2serve.text.scripts import LETTER

_FEWEST_LETTERS = 4  # `OK` and `PDF` are names
_CASELESS = regex.compile(r"\p{Lo}")
_SMALL_FIRST_LETTER = regex.compile(r"^[\p{P}\s]*+\K\p{Ll}")
_DOTTED_I = ("tr", "az")


def is_shouted(text: str) -> bool:
    return (
        text.isupper()
        and not _CASELESS.search(text)
        and len(LETTER.findall(text)) >= _FEWEST_LETTERS
    )


def calm(text: str, language: str) -> str:
    code = base(language)
    if code in _DOTTED_I:
        text = text.replace("I", "ı")
    text = text.replace("İ", "i").lower()
    if code == "en":
        text = regex.sub(r"\bi\b", "I", text)
    return capitalise(text, language)


def shout(text: str, language: str) -> str:
    return (text.replace("i", "İ") if base(language) in _DOTTED_I else text).upper()


def capitalise(text: str, language: str) -> str:
    """Raise the first letter, if only punctuation comes before it."""
    return _SMALL_FIRST_LETTER.sub(lambda found: shout(found[0], language), text, count=1)
