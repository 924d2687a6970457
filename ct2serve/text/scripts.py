"""What the pipeline knows about writing systems."""

import regex

from ct2serve.bundle.language_tags import base

# Character classes, for use inside a `regex.V1` pattern.
CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3001-\u303f\uff01-\uff60]"
UNSPACED = rf"[{CJK}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}]"
IN_WORD = rf"[\w--{UNSPACED}]"  # a part of a word, in a script that puts spaces between words

LETTER = regex.compile(r"\p{L}")
CJK_CHARACTER = regex.compile(CJK, regex.V1)
WORD_CHARACTER = regex.compile(IN_WORD, regex.V1)

_NO_SPACE_BETWEEN_SENTENCES = ("zh", "ja", "yue", "wuu", "lzh")


def joiner(space: str, source: str, target: str) -> str:
    """What goes between two translations, whose sources had `space` between them."""
    if base(target) not in _NO_SPACE_BETWEEN_SENTENCES:
        return space or " "
    return "" if space.isspace() and base(source) not in _NO_SPACE_BETWEEN_SENTENCES else space
