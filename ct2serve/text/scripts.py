"""What the pipeline knows about writing systems."""

import functools

import regex

# Character classes, for use inside a `regex.V1` pattern.
CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
UNSPACED = rf"[{CJK}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}]"

LETTER = regex.compile(r"\p{L}")


@functools.lru_cache(maxsize=1024)
def bare_code(language: str) -> str:
    """`de` for `de-AT` or `deu_Latn`. A name that is no language code is only lower-cased."""
    if len(language) == 2:
        return language.lower()
    import langcodes

    if not langcodes.tag_is_valid(language):
        return language.lower()
    return langcodes.get(language).prefer_macrolanguage().language or language.lower()


def spaces_sentences(language: str) -> bool:
    return bare_code(language) not in ("zh", "ja", "yue", "wuu", "lzh")


def joiner(space: str, source: str, target: str) -> str:
    """What goes between two translations, whose sources had `space` between them."""
    if spaces_sentences(target):
        return space or " "
    return "" if spaces_sentences(source) and space.isspace() else space
