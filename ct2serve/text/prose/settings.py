"""The values among a file's messages that a program reads, such as `"icon": "house"`."""

import re

from ct2serve.text.unit import KeyPath

# The last word of a key that names a setting, as in `icon`, `className` and `round_mode`.
_SETTING = re.compile(
    "align|alignment|class|classname|colou?r|component|dir|direction|encoding|format|href|icon|id"
    "|image|key|kind|layout|link|locale|mode|order|path|position|ref|rel|role|route|size|slug|src"
    "|style|target|template|theme|type|ur[il]|variant"
)
_WORD_OF_KEY = re.compile(r"[cC]lass_?[nN]ame|[A-Z]?[a-z]++|[A-Z]++(?![a-z])")
# One word in small letters. A label starts with a capital, or has several words.
_IDENTIFIER = re.compile(r"[#./]{0,3}[a-z][a-zA-Z\d]*+(?:[-_./:#][a-zA-Z\d]++)*+/?")
_CONSTANTS = ("true", "false", "null", "ltr", "rtl")


def is_setting(key: KeyPath, value: str) -> bool:
    """Both the key and the value must look like it, since `"type": "Type"` is a label."""
    if not _IDENTIFIER.fullmatch(value):
        return False
    name = next((each for each in reversed(key) if isinstance(each, str)), "")
    words = [word.lower().replace("_", "") for word in _WORD_OF_KEY.findall(name)]
    if value.lower() in words:  # `"color": "color"` and `"true": "true"` are labels
        return False
    return value in _CONSTANTS or bool(words and _SETTING.fullmatch(words[-1]))
