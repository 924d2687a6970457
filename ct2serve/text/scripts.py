"""What the pipeline knows about writing systems."""

import regex

from ct2serve.bundle.language_tags import base

# Character classes, for use inside a `regex.V1` pattern.
CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
UNSPACED = rf"[{CJK}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}]"

LETTER = regex.compile(r"\p{L}")


def spaces_sentences(language: str) -> bool:
    return base(language) not in ("zh", "ja", "yue", "wuu", "lzh")


def joiner(space: str, source: str, target: str) -> str:
    """What goes between two translations, whose sources had `space` between them."""
    if spaces_sentences(target):
        return space or " "
    return "" if spaces_sentences(source) and space.isspace() else space
