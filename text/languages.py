"""When two language codes mean the same."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

UNSTATED = "und"  # the language of a model that does not say
LONGEST_CODE = 35

_SAME = {"nb": "no"}


class _Parts(NamedTuple):
    language: str
    written: str | None  # the language, before it was widened to its macrolanguage
    script: str | None  # written, or implied by the rest
    territory: str | None
    bare: bool  # the code names only a language


@functools.lru_cache(maxsize=4096)
def _parts(code: str) -> _Parts | None:
    import langcodes  # a tenth of a second, which a server that is sent exact codes never spends

    if len(code) > LONGEST_CODE or not langcodes.tag_is_valid(code):
        return None
    written = langcodes.Language.get(code)
    parsed = written.prefer_macrolanguage()
    if not parsed.language:
        return None
    language = _SAME.get(parsed.language, parsed.language)
    bare = not parsed.script and not parsed.territory
    return _Parts(language, written.language, parsed.maximize().script, parsed.territory, bare)


def distance(typed: str, offered: str) -> int | None:
    """0 for the same, more for another variety, and None for another language or script.

    langcodes' own matching is too loose: it would serve Catalan with a Spanish model.
    """
    if typed.lower() == offered.lower():
        return 0
    asked, have = _parts(typed), _parts(offered)
    if not asked or not have or asked.language != have.language:
        return None
    if asked.script != have.script:
        return 3 if asked.bare else None
    if asked.territory == have.territory:
        return 0
    return 2 if asked.territory and have.territory else 1


def closest(typed: str, offered: Iterable[str]) -> tuple[int, str] | None:
    """The distance to the best of `offered`, and that code."""
    if typed in (offered := tuple(offered)):
        return 0, typed
    found = [(gap, code) for code in offered if (gap := distance(typed, code)) is not None]
    # NLLB has both Twi and Akan, its macrolanguage.
    return min(found, key=lambda e: (e[0], _written(e[1]) != _written(typed)), default=None)


def _written(code: str) -> str | None:
    parts = _parts(code)
    return parts and parts.written


def base(code: str) -> str:
    """The language alone, by its shortest code: `zh` for `cmn_Hant`."""
    parts = _parts(code)
    return parts.language if parts else code.lower()
