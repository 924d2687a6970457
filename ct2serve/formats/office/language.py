"""The target language, in the terms in which documents declare a language."""

from typing import Literal, NamedTuple

import langcodes

from ct2serve.text.languages import UNSTATED

_RIGHT_TO_LEFT = ("Arab", "Hebr", "Thaa", "Nkoo", "Syrc", "Adlm")
_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_INDIC = ("Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh")
_COMPLEX = (*_RIGHT_TO_LEFT, *_INDIC, "Thai", "Laoo", "Khmr", "Mymr", "Tibt")


class Language(NamedTuple):
    tag: str  # as it was asked for, such as de
    code: str  # de
    country: str  # DE. Office programs choose a spelling checker by language and country.
    locale: str  # de-DE
    # Office programs keep one language for each of three classes of script.
    script_class: Literal["western", "asian", "complex"]
    right_to_left: bool


def describe(target: str) -> Language | None:
    """None for a target that is no language tag, since a document cannot declare that."""
    if target == UNSTATED or not langcodes.tag_is_valid(target):
        return None
    asked = langcodes.Language.get(target)
    full = asked.maximize()
    if not asked.language:
        return None
    country = full.territory if full.territory and full.territory.isalpha() else ""
    usual = langcodes.Language.make(asked.language, territory=country or None).maximize()
    script = full.script if full.script != usual.script else None
    return Language(
        asked.to_tag(),
        asked.language,
        country,
        "-".join(filter(None, (asked.language, script, country))),
        "asian" if full.script in _ASIAN else "complex" if full.script in _COMPLEX else "western",
        full.script in _RIGHT_TO_LEFT,
    )
