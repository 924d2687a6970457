"""Apostrophes that the model writes, and that a program would read as syntax.

In an ICU or Java message, the apostrophe of `l'<b>image</b>` or `d'{name}` starts a quotation, in
which tags and placeholders are mere text. Nothing shows whether a string is such a message, so the
apostrophe is written as ’, which means the same in a message and outside one.
"""

import re

from ct2serve.text.characters import PRIVATE_USE

# A number between two private-use characters holds the place of a message: see `with_inner`.
_SYNTAX = rf"(?=[{{}}<>#]|({PRIVATE_USE.pattern})\d+\1)"
_KINDS = {
    "’": re.compile(rf"(?<=[^\s'(\[])(?<!\\)'{_SYNTAX}"),
    "‘": re.compile(rf"(?<![^\s(\[])'{_SYNTAX}"),
}


def without_new_quotes(source: str, output: str, following: str) -> str:
    """`following` is written after both. A source that has such a mark itself, as in
    `Open '{name}'`, either is no message or means it, so marks of that kind stay."""
    if "'" not in output:
        return output
    whole = output + following
    for mark, pattern in _KINDS.items():
        if not pattern.search(source + following):
            whole = pattern.sub(mark, whole)
    return whole[: len(output)]
