"""Links whose address is defined elsewhere, and found by a label."""

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence

from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token as Parsed

from ct2serve.text.ranges import Edit

FOOTNOTE_MARK = re.compile(r"\[\^[^\s\[\]`]++\]")
_INDEX = re.compile(r"(?<=[\]!])|(?<=\w)\[[^\s\[\]]*+\]")  # as in rows[i][j]
_LABEL = re.compile(r"\](?P<line_end>\n *+)?\[(?P<label>[\w .-]++)\](?!\(|\[(?!\^))")
_DOTTED = re.compile(r"\w++(?:\.\w++)++")
_LABELLED = re.compile(r"\[[^\[\]]++\](?=\[(?!\^))")
_OWN_LABEL = re.compile(r"(?<![\]\\])(\[[^\[\]]++\])\1(?! ?[(:\[])")
_WITH_DOLLARS = re.compile(r"\[[^\[\]`]++\](?=\[[^\[\]$]*+\$)")


def lenient_link(state: StateInline, silent: bool) -> bool:
    """markdown-it's rule, and the links that MkDocs sees and it does not: `[guide]` before a
    footnote's mark, and `[words][label]` with the label in another text or on the next line."""
    start, limit, references = state.pos, state.posMax, state.env["references"]
    if link(state, silent):
        return True
    if silent or state.src[start] != "[" or _INDEX.match(state.src, start):
        return False
    end = state.md.helpers.parseLinkLabel(state, start, True)
    if end <= start + 1:
        return False
    if found := _LABEL.match(state.src, end, limit):
        is_known = normalizeReference(found["label"]) in references
        if found["line_end"] and not (is_known or _DOTTED.fullmatch(found["label"])):
            return False
        words = normalizeReference(state.src[start + 1 : end])
        state.env["references"] = ChainMap(
            {words: {"href": found["label"], "title": ""}}, references
        )
    elif not FOOTNOTE_MARK.match(state.src, end + 1, limit):
        return False
    state.posMax = end + 1  # so that it is read as `[words]` alone
    is_link = link(state, silent)
    state.posMax, state.env["references"] = limit, references
    if is_link and found:
        state.pos = found.end()
    return is_link


def with_labels(text: str, parsed: Sequence[Parsed]) -> Iterator[Edit]:
    """In `[guide]`, the words are also the label. As `[guide][guide]`, they are free to change."""
    for token in parsed:
        if "label_end" in token.meta and "label" in token.meta:
            first, last = token.meta["label_start"], token.meta["label_end"]
            end = token.meta["range"][1]
            if text[last:end] in ("]", "][]"):
                yield last, end, f"][{' '.join(text[first:last].split())}]"


def tidied(output: str, source: str) -> str:
    """Take back each added label that was not needed, and keep the others from doing harm."""
    labelled = set(_LABELLED.findall(source))
    output = _OWN_LABEL.sub(lambda each: each[0] if each[1] in labelled else each[1], output)
    # The two signs of `[$5 im Monat][$5 a month]` would enclose a formula.
    return _WITH_DOLLARS.sub(lambda words: re.sub(r"(?<!\\)\$", r"\\$", words[0]), output)
