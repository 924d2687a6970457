"""What a block of Markdown says, in one spelling, so that a formatter's work changes nothing."""

import re
from collections.abc import Iterator

from markdown_it.rules_block.table import escapedSplit

from ct2serve.text.readers.markdown import inline, parser

_SPACES = re.compile(r"[ \t\n]++")
_MAY_BE_RESPELLED = re.compile(r"[*_\\&`]|  \n")
_SIGNS = {"em": "*", "strong": "**", "br": "<br>"}
_NEEDS_ESCAPE = frozenset("\\`*~<$")  # without its backslash, each could be syntax


def of_words(content: str, names: parser.Names) -> str:
    if not _MAY_BE_RESPELLED.search(content):
        return _SPACES.sub(" ", content).strip(" ")
    return "".join(_respelled(content, names)).strip(" ")


def of_row(line: str, names: parser.Names) -> str:
    cells = (of_words(cell, names).replace("|", "\\|") for cell in _cells(line))
    return f"| {' | '.join(cells)} |"


def of_delimiter_row(line: str) -> str:
    return re.sub("-+", "-", "|".join(cell.strip() for cell in _cells(line)))


def _cells(line: str) -> list[str]:
    cells = escapedSplit(line.strip())
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def _respelled(content: str, names: parser.Names) -> Iterator[str]:
    def plain(start: int, end: int) -> str:
        return _SPACES.sub(" ", content[start:end]).replace("*", "\\*")

    done = 0
    for token in parser.inline_tokens(content, names):
        if "range" not in token.meta:
            continue
        if token.type == "text_special":
            new = "\\" * (token.content in _NEEDS_ESCAPE) + token.content
        elif token.type == "code_inline":
            new = f"`{token.content}`"
        elif token.tag in _SIGNS and token.type != "softbreak":
            new = _SIGNS[token.tag]
        else:
            continue
        start, end = inline.syntax_range(token)
        before = plain(done, start)
        yield from (before.rstrip(" ") if token.type == "hardbreak" else before, new)
        done = end
    yield plain(done, len(content))
