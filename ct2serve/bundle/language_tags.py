"""What a language code means: which of a model's codes serves it, how a file declares it, and
which plural forms it has.

No other module imports langcodes or Babel. Each is imported only when it is needed, so a server
that is sent a model's exact codes loads neither.

langcodes reads the codes. Babel cannot: it does not know which codes exist or which languages make
up a macrolanguage, and its aliases merge languages that NLLB keeps apart, such as Twi and Akan.
Babel has the plural rules, and the script and country of the rarer languages.
"""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

LONGEST_CODE = 35
UNSTATED = "und"  # the language of a model that does not say

# Codes that published models use, and that mean something else, or nothing, as standard tags.
_MODELS_OWN = {
    "pob": "pt-BR",  # OPUS-MT
    "zhs": "zh-Hans",
    "zht": "zh-Hant",
    "jap": "ja",
    "ns": "nso",  # M2M-100
    "sat-beng": "sat",  # NLLB's tag names the Bengali script, but its text is in Ol Chiki
}
# A macrolanguage in a script that only one of its members is written in.
_MEMBER_BY_SCRIPT = {("az", "Arab"): "azb", ("ku", "Arab"): "ckb"}
# Macrolanguages with no single written standard, which any of their members may serve. In the
# others only the standard member does: Cantonese is not served for `zh`, nor Indonesian for `ms`.
_WITHOUT_A_STANDARD = {"ak", "ff", "kok", "ps", "qu", "tmh"}
_SAME_SCRIPT = {"Hang": "Kore"}  # Korean is written in Hangul, with or without some Han
# The codes of two letters that stand for another code. All others are known without a look-up.
_TWO_LETTER_ALIASES = {"bh", "in", "iw", "ji", "jw", "mo", "nb", "ns", "sh", "tl", "tw"}

# Babel gives a direction only for a language that has a locale, and NLLB's Mesopotamian Arabic and
# South Azerbaijani, among others, have none. So the script decides.
_RIGHT_TO_LEFT = ("Adlm", "Arab", "Aran", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa")
_ASIAN = ("Hans", "Hant", "Jpan", "Kore")
_INDIC = ("Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh")
_COMPLEX = (*_RIGHT_TO_LEFT, *_INDIC, "Thai", "Laoo", "Khmr", "Mymr", "Tibt")

# Babel derives its gettext rules from CLDR. For these languages, gettext catalogues usually have
# other forms, or another order of them, and the translations in a file must fit the header that it
# is given. French and Spanish, for example, have no third form for millions there.
# Babel has no rule at all for `azb` and `oc`.
_USUAL_IN_GETTEXT = {
    "nplurals=2; plural=(n != 1);": "azb bn ca es gu he hi hy it kn pa pt",
    "nplurals=2; plural=(n > 1);": "br fil fr oc pt-BR",
    "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);": "ga",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);": "lv",
}
# CLDR also has categories that only fractions or millions take, such as `many` in Czech and in
# French. Few messages ever show such a number, so only these numbers count.
_EVERYDAY_NUMBERS = range(1001)


class LanguageTag(NamedTuple):
    """The parts of a language code. `cmn_Hant`, `zho_Hant` and `zht` all give the same tag."""

    language: str  # the shortest code; that of the macrolanguage, if it means the same
    member: str | None  # the member of a macrolanguage in `_WITHOUT_A_STANDARD`: `quy` in `qu`
    script: str | None  # named or implied; None if no script is known for the language
    territory: str | None
    names_script: bool

    @property
    def bare(self) -> bool:
        return not self.names_script and not self.territory

    def spelled(self, with_territory: bool = True, with_member: bool = False) -> str:
        """A standard code for this tag, which names the script only if it is not the usual one."""
        language = (with_member and self.member) or self.language
        usual = _likely_script(self.language, None) or self.script
        script = None if self.script == usual else self.script
        territory = self.territory if with_territory else None
        return "-".join(filter(None, (language, script, territory)))


class Language(NamedTuple):
    """A language in the terms in which documents declare one."""

    tag: str  # as it was asked for, such as de
    code: str  # de
    country: str  # DE. Office programs choose a spelling checker by language and country.
    locale: str  # de-DE
    # Office programs keep one language for each of three classes of script.
    script_class: Literal["western", "asian", "complex"]
    right_to_left: bool


@functools.lru_cache(maxsize=4096)
def parse(code: str) -> LanguageTag | None:
    """The parts of a code, or None if it is not a language's code."""
    import langcodes
    from langcodes.data_dicts import MACROLANGUAGES

    if not (language := iso_code(code := _without_models_own(code))):
        return None
    written = langcodes.Language.get(code)
    if (macrolanguage := MACROLANGUAGES.get(language)) in _WITHOUT_A_STANDARD:
        language, member = macrolanguage, language
    else:
        language, member = written.prefer_macrolanguage().language or language, None
    script = written.script or _likely_script(language, written.territory)
    language = _MEMBER_BY_SCRIPT.get((language, script or ""), language)
    script = script and _SAME_SCRIPT.get(script, script)
    return LanguageTag(language, member, script, written.territory, bool(written.script))


def _without_models_own(code: str) -> str:
    return _MODELS_OWN.get(code.lower().replace("_", "-"), code)


def iso_code(code: str) -> str | None:
    """The language of a standard tag, as ISO 639 writes it shortest. None for any other code.

    `deu_Latn` gives `de`. Unlike `base`, this leaves `cmn` as `cmn`, and does not know `zht`.
    """
    import langcodes

    if len(code) > LONGEST_CODE or not langcodes.tag_is_valid(code):
        return None
    return langcodes.Language.get(code).language


def _likely_script(language: str, territory: str | None) -> str | None:
    """The language's usual script, or None if that is unknown.

    langcodes' `maximize` is not used, because it answers Latin for every language that it has no
    data on.
    """
    from langcodes.data_dicts import LIKELY_SUBTAGS

    likely = LIKELY_SUBTAGS.get(f"{language}-{territory}") or LIKELY_SUBTAGS.get(language)
    return likely.split("-")[1] if likely else None


def usual_scripts(language: str) -> set[str]:
    """The scripts that are the usual one for a language in some country."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    place = re.compile(rf"{language}(-[A-Z]{{2}})?")
    return {tags.split("-")[1] for key, tags in LIKELY_SUBTAGS.items() if place.fullmatch(key)}


@functools.lru_cache(maxsize=4096)
def base(code: str) -> str:
    """The language alone, by its shortest code: `zh` for `cmn_Hant`. Bokmål is `no`.

    A name that is no language code is only lower-cased.
    """
    if len(code) == 2 and code.lower() not in _TWO_LETTER_ALIASES:
        return code.lower()
    tag = parse(code)
    return _language(tag) if tag else code.lower()


def _language(tag: LanguageTag) -> str:
    return "no" if tag.language == "nb" else tag.language


def distance(typed: str, offered: str) -> int | None:
    """How well `offered` serves `typed`, or None if it does not.

    0 is the same language; 1 and 2 differ in territory; 3 is an unusual script, for a code that
    named none. langcodes' own matching is too loose: it would serve Catalan with a Spanish model.
    """
    if typed.lower() == offered.lower():
        return 0
    asked, have = parse(typed), parse(offered)
    if not asked or not have or _language(asked) != _language(have):
        return None
    if asked.member and have.member and asked.member != have.member:
        return None
    if asked.script and have.script and asked.script != have.script:
        return 3 if asked.bare else None
    if asked.territory == have.territory:
        return 0
    return 2 if asked.territory and have.territory else 1


def closest(typed: str, offered: Iterable[str]) -> tuple[int, str] | None:
    """The distance to the best of `offered`, and that code."""
    if typed in (offered := tuple(offered)):
        return 0, typed
    found = [(gap, code) for code in offered if (gap := distance(typed, code)) is not None]
    return min(found, key=lambda entry: (entry[0], *_tie(typed, entry[1])), default=None)


def _tie(typed: str, code: str) -> tuple[bool, ...]:
    """A sort key for codes at the same distance from `typed`. The lowest is the best."""
    asked, have = parse(typed), parse(code)
    if not asked or not have or typed.lower() == code.lower():
        return ()
    is_usual, is_namesake = code == have.spelled(), _written(code) == _written(typed)
    home = have.territory and not asked.territory and _likely([have.language], have.script)[1]
    return (
        have.member != asked.member,  # NLLB has both Twi and Akan, its macrolanguage
        have.language != asked.language,  # `nb` and `no`
        _stand_in(code) != _stand_in(typed),  # `mol` comes first only for one who asks for it
        # If a stamp has both `zh` and `cmn`, then `zh` is the one that means `cmn_Hans`.
        not (is_namesake and (is_usual or have.names_script)),
        not have.names_script,  # OPUS-MT's plain `cmn` writes either script; `cmn_Hans` does not
        not is_usual,
        not is_namesake,  # `ara` is `ar` itself, and `arb` only its standard member
        bool(home) and have.territory != home,  # `fr-FR` before `fr-BE`
    )


def _written(code: str) -> str:
    """The language that a code itself names, in three letters: `ron` for `ro`, `mol` for `mo`."""
    from langcodes.data_dicts import LANGUAGE_ALPHA3

    name = re.split("[-_]", _without_models_own(code).lower())[0]
    if name == "zh":  # people mean Mandarin by it, and OPUS-MT has both `cmn` and `zho`
        return "cmn"
    return str(LANGUAGE_ALPHA3.get(name, name)) if len(name) == 2 else name


def _stand_in(code: str) -> str | None:
    """The language that the code names, if it is retired or is only read as another's.

    Moldavian, `mol`, is read as Romanian, and Serbo-Croatian, `hbs`, as Serbian.
    """
    written, read_as = _written(code), iso_code(_without_models_own(code)) or ""
    return None if written == _written(read_as) or read_as == "zh" else written


def spellings(code: str, offered: Sequence[str]) -> tuple[str, ...]:
    """The codes to list for `code`, which is one of a model's `offered`.

    An older stamp may hold a code that few people know, such as `cmn_Hans`, `pbt` or `pob`. The
    usual one, `zh`, `ps` or `pt-BR`, is then listed beside it. `deu` needs no `de` beside it.
    """
    language = code.replace("_", "-").partition("-")[0].lower()
    if len(language) != 3 or not (tag := parse(code)) or iso_code(language) == tag.language:
        return (code,)
    usual = tag.spelled()
    return (usual, code) if usual != code and closest(usual, offered) == (0, code) else (code,)


def standard_tag(code: str) -> str:
    """As a file states its language: `de-AT` for `DE_at`, and `de` for `deu_Latn`."""
    code = _without_models_own(code.strip())
    if re.fullmatch("[A-Za-z]{2}", code):
        return code.lower()
    import langcodes

    return langcodes.standardize_tag(code) if langcodes.tag_is_valid(code) else code


@functools.lru_cache(maxsize=1024)
def describe(code: str) -> Language | None:
    """None if the code is no language's, since a document cannot declare that."""
    import langcodes

    if not (tag := parse(code)):
        return None
    asked = langcodes.Language.get(_without_models_own(code))
    names = (asked.language or tag.language, tag.language)
    territory = tag.territory or _likely(names, tag.script)[1]
    country = territory if territory.isalpha() else ""
    usual_script = _likely(names, country)[0]
    # A script that routing assumes is the one that the model writes, so it comes first.
    script = tag.script or usual_script
    unusual_script = script if script != usual_script else ""
    return Language(
        asked.to_tag(),
        names[0],
        country,
        "-".join(filter(None, (names[0], unusual_script, country))),
        "asian" if script in _ASIAN else "complex" if script in _COMPLEX else "western",
        script in _RIGHT_TO_LEFT,
    )


def _likely(names: Sequence[str], subtag: str | None) -> tuple[str, str]:
    """The usual script and territory of a language, given one of the two. Both may be empty."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    keys = [key for name in names for key in (f"{name}-{subtag}", name)]
    found = [LIKELY_SUBTAGS[key] for key in keys if key in LIKELY_SUBTAGS]
    if not found:  # Babel's table has four times as many entries
        from babel.core import get_global

        table = get_global("likely_subtags")
        keys.append(get_global("language_aliases").get(names[0], ""))  # it has `ajp` as `apc`
        found = [table[name] for key in keys if (name := key.replace("-", "_")) in table]
    _, script, territory = re.split("[-_]", found[0]) if found else ("", "", "")
    return script, territory


@functools.lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    """The name in English. Babel has none for some of NLLB's languages, such as `acm`."""
    import langcodes  # its table of names takes 18 MB

    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code


@functools.cache
def language_names() -> frozenset[str]:
    """The English names of the languages that have a code of two letters."""
    import langcodes
    from langcodes.data_dicts import LANGUAGE_ALPHA3

    return frozenset(langcodes.Language.make(code).language_name() for code in LANGUAGE_ALPHA3)


def gettext_plural_forms(code: str) -> str:
    """The value of the `Plural-Forms` header, or an empty string if no rule is known."""
    # Not `get_plural`, which answers with the English rule for a language that it does not know.
    from babel.messages.plurals import PLURALS

    if not (tag := parse(code)):
        return ""
    for name in (f"{tag.language}-{tag.territory}", tag.language):
        for header, languages in _USUAL_IN_GETTEXT.items():
            if name in languages.split():
                return header
    if tag.language not in PLURALS:
        return ""
    count, rule = PLURALS[tag.language]
    return f"nplurals={count}; plural={rule};"


@functools.lru_cache(maxsize=256)
def plural_categories(code: str, is_ordinal: bool = False) -> Mapping[str, Sequence[int]]:
    """CLDR's categories, such as `few`, each with its numbers. Empty if no rule is known."""
    from babel import Locale
    from babel.messages.plurals import PLURALS

    # A locale with no rule of its own would answer `other` for every number.
    if (language := base(code)) not in PLURALS:
        return {}
    category_of = Locale(language).ordinal_form if is_ordinal else Locale(language).plural_form
    numbers: dict[str, list[int]] = {}
    for number in _EVERYDAY_NUMBERS:
        numbers.setdefault(category_of(number), []).append(number)
    return numbers
