"""What a block of Markdown says, in one spelling, so that a formatter's work changes nothing."""

import re
from collections.abc import Iterator, Sequence

from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from ct2serve.text.ranges import Edit
from ct2serve.text.readers.markdown import inline, links, parser

_SPACES = re.compile(r"[ \t\n]++")
_MAY_BE_RESPELLED = re.compile(r"[*_\\&`\]]|  \n")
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
    """`[guide]` gets its label once that is defined, since it is then translated differently."""

    def plain(start: int, end: int) -> str:
        return _SPACES.sub(" ", content[start:end]).replace("*", "\\*")

    parsed, done = parser.inline_tokens(content, names), 0
    for start, end, new in sorted([*_syntax(parsed), *links.with_labels(content, parsed)]):
        before = plain(done, start)
        yield from (before.rstrip(" ") if new == _SIGNS["br"] else before, new)
        done = end
    yield plain(done, len(content))


def _syntax(parsed: Sequence[Token]) -> Iterator[Edit]:
    for token in (each for each in parsed if "range" in each.meta):
        if token.type == "text_special":
            escape = "\\" * (token.content in _NEEDS_ESCAPE)
            yield *inline.syntax_range(token), escape + token.content
        elif token.type == "code_inline":
            yield *inline.syntax_range(token), f"`{token.content}`"
        elif token.tag in _SIGNS and token.type != "softbreak":
            yield *inline.syntax_range(token), _SIGNS[token.tag]
