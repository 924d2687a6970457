"""Characters that would hide a word from the model: soft hyphens, and escaped quotation marks."""

import dataclasses
import re

import regex

from ct2serve.text.passage import Passage, Span

_INVISIBLE = re.compile("[\u00ad\u2060]")  # the soft hyphen and the word joiner
_BEFORE_INVISIBLE = regex.compile(r"[\p{L}\p{M}][\u00ad\u2060]++")
_BACKSLASHED = re.compile(r"\\.|['\"]")


def without_soft_hyphens(passage: Passage) -> Passage:
    """Read a word whole. It keeps its soft hyphens only if its sentence comes back unchanged."""
    if not _INVISIBLE.search(passage.reading):
        return passage
    found = _BEFORE_INVISIBLE.finditer(passage.reading)
    return passage.replace(Span(*each.span(), each[0][0]) for each in found)


def unescaped(passage: Passage) -> Passage:
    r"""Read `\'` and `\"` as plain marks.

    If a text escapes every mark of a kind, so does its translation. If it has bare ones too, the
    backslash may be the end of a path, so only one inside a word is taken for an escape.
    """
    text = passage.reading
    if "\\'" not in text and '\\"' not in text:
        return passage
    found = list(_BACKSLASHED.finditer(text))
    typed = {each[0] for each in found}
    marks = [mark for mark in "'\"" if f"\\{mark}" in typed and mark not in typed]
    escapes = str.maketrans({mark: f"\\{mark}" for mark in marks})
    spans = (
        Span(*each.span(), each[0][1])
        for each in found
        if each[0][1:] in marks
        or (each[0] == "\\'" and text[each.end() : each.end() + 1].isalpha())
    )
    escape = passage.escape
    return dataclasses.replace(
        passage.replace(spans), escape=lambda new: escape(new).translate(escapes)
    )
