"""What a language code means, and which of a model's codes serves the one that a person typed.

The converter uses this to name a model's languages, and the server to route a request.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_CODE = 35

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


@functools.lru_cache(maxsize=4096)
def parse(code: str) -> LanguageTag | None:
    """The parts of a code, or None if it is not a language's code."""
    # Imported late: it takes a tenth of a second, and requests with exact codes never need it.
    import langcodes
    from langcodes.data_dicts import MACROLANGUAGES

    code = _MODELS_OWN.get(code.lower().replace("_", "-"), code)
    if len(code) > LONGEST_CODE or not langcodes.tag_is_valid(code):
        return None
    written = langcodes.Language.get(code)
    if not written.language:
        return None
    language, member = written.prefer_macrolanguage().language or written.language, None
    if (macrolanguage := MACROLANGUAGES.get(written.language)) in _WITHOUT_A_STANDARD:
        language, member = macrolanguage, written.language
    script = written.script or _likely_script(language, written.territory)
    language = _MEMBER_BY_SCRIPT.get((language, script or ""), language)
    script = script and _SAME_SCRIPT.get(script, script)
    return LanguageTag(language, member, script, written.territory, bool(written.script))


def _likely_script(language: str, territory: str | None) -> str | None:
    """The language's usual script, or None if that is unknown.

    langcodes' `maximize` is not used, because it answers Latin for every language that it has no
    data on.
    """
    from langcodes.data_dicts import LIKELY_SUBTAGS

    likely = LIKELY_SUBTAGS.get(f"{language}-{territory}") or LIKELY_SUBTAGS.get(language)
    return likely.split("-")[1] if likely else None


def base(code: str) -> str:
    """The language alone, by its shortest code: `zh` for `cmn_Hant`. Bokmål is `no`."""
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
    return (
        have.member != asked.member,  # NLLB has both Twi and Akan, its macrolanguage
        have.language != asked.language,  # `nb` and `no`
        not have.names_script,  # OPUS-MT's plain `cmn` writes either script; `cmn_Hans` does not
        # If a stamp has both `zh` and `cmn`, then `zh` is the one that means `cmn_Hans`.
        code != have.spelled(),
    )
