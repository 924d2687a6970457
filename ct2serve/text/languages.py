"""Language codes, as the server needs them. bundle/language_tags.py says what a code means."""

from collections.abc import Sequence

from ct2serve.bundle.language_tags import LONGEST_CODE, base, closest, distance, parse

__all__ = ["LONGEST_CODE", "UNSTATED", "base", "closest", "distance", "spellings"]

UNSTATED = "und"  # the language of a model that does not say


def spellings(code: str, offered: Sequence[str]) -> tuple[str, ...]:
    """The codes to list for `code`, which is one of a model's `offered`.

    An older stamp may hold a code that few people know, such as `cmn_Hans`, `pbt` or `pob`. The
    usual one, `zh`, `ps` or `pt-BR`, is then listed beside it.
    """
    language = code.replace("_", "-").partition("-")[0].lower()
    if len(language) != 3 or not (tag := parse(code)) or _is_iso_synonym(language, tag.language):
        return (code,)
    usual = tag.spelled()
    return (usual, code) if usual != code and closest(usual, offered) == (0, code) else (code,)


def _is_iso_synonym(written: str, language: str) -> bool:
    """Whether the code is the language's own, as `deu` is for `de`, and `cmn` is not for `zh`."""
    import langcodes

    return langcodes.tag_is_valid(written) and langcodes.get(written).language == language
