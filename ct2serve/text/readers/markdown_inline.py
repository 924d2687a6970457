"""The inline syntax of one Markdown block, as the tokens of the HTML that it stands for."""

import functools
import re
from collections.abc import Iterator, Sequence

from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token as Parsed

from ct2serve.text.characters import RESERVED
from ct2serve.text.readers import markup
from ct2serve.text.readers.markdown_parser import References
from ct2serve.text.readers.tokens import Token, TokenKind, html_tokens
from ct2serve.text.stopping import stoppable

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_TEXT = re.compile(
    rf"(?P<escaped>\\{_PUNCTUATION})|(?P<reference>&(?:#\d{{1,7}}|#[xX][\da-fA-F]{{1,6}}|\w{{2,32}});)"
    rf"|(?P<space>[ \t\n]{{2,}}|[\t\n])|{RESERVED.pattern}"
)
# What CommonMark reads as text, and other programs as syntax.
_EXTENSIONS = re.compile(
    r"(?P<hr>^[ ]*+(?:\[![A-Za-z]++\]|\[TOC\]|(?::::|!!!|\?\?\?)[:+]*+ ?[\w-]*+|\{%.*%\}$)"
    r"|\{[#:.][^{}\n]*+\}\Z)"
    r"|(?P<code>\[\[[^\[\]\n]++\]\])"
    r"|(?<![\w\\\]])(?P<a>\[)[^\[\]\\]++(?P<label>\]\[[\w .-]++\])",  # defined in another text
    re.M,
)
_SYNTAX = re.compile(
    rf"`|\\(?={_PUNCTUATION}|$)|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~"
    r"|<(?=[A-Za-z/!?]|$)|&(?=#?\w+;)|^(?:>|[-+](?= |$)|#(?=#* ))|(?<= )#(?=#*$)"
)
_NUMBERED = re.compile(r"^(\d{1,9})(?=[.)] )")
_BRACKETED = re.compile(r"\[([^\[\]^][^\[\]]*+)\](?![(\[:])")
_BRACKET = re.compile(r"[\[\]]")
_SPACE = re.compile(r"[ \n]*+")
_WHOLE = {"code_inline": "code", "math_inline": "code", "link_close": "code", "image": "img"}


def dialect(references: References) -> markup.Dialect:
    escape = functools.partial(_escape, references=references)
    return markup.Dialect(True, _TEXT, escape, keeps_line_ends=True)


def _escape(text: str, references: References) -> str:
    """Put a backslash only where a sign would be syntax, since people read Markdown's source."""
    text = _NUMBERED.sub(r"\1\\", _SYNTAX.sub(r"\\\g<0>", text))
    harmless = _BRACKETED.sub(lambda m: "[" * (normalizeReference(m[1]) in references), text)
    return _BRACKET.sub(r"\\\g<0>", text) if _BRACKET.search(harmless) else text


def syntax_range(token: Parsed) -> tuple[int, int]:
    """Where a token was written. For `**`, the noted range has only one of the two signs."""
    start, end = token.meta["range"]
    return start - (token.type == "strong_open"), end + (token.type == "strong_close")


def tokens(content: str, parsed: Sequence[Parsed]) -> list[Token]:
    found: list[Token] = []
    done = 0
    for each in stoppable(parsed):
        if "range" in each.meta and each.type not in ("text", "text_special", "softbreak"):
            token = _token(content, each, done)
            found += [*_text_tokens(content, done, token.start), token]
            done = token.end
    return [*found, *_text_tokens(content, done, len(content))]


def _token(content: str, parsed: Parsed, done: int) -> Token:
    start, end = syntax_range(parsed)
    start = max(start, done)
    if parsed.type == "hardbreak":
        return Token(done + len(content[done:start].rstrip(" ")), end, TokenKind.EMPTY, "br")
    if parsed.type == "html_inline":
        token = next(html_tokens(content[start:end]))
        if token.name == "br" and (space := _SPACE.match(content, end)) and "  \n" not in space[0]:
            end = space.end()
        return token._replace(start=start, end=end)
    if parsed.type in _WHOLE and content[start] != "]":  # an autolink's range is on its last token
        return Token(start, end, TokenKind.EMPTY, _WHOLE[parsed.type])
    if parsed.nesting:
        return Token(
            start, end, TokenKind.START if parsed.nesting > 0 else TokenKind.END, parsed.tag
        )
    return Token(start, end, TokenKind.OTHER)  # a footnote's mark


def _text_tokens(content: str, start: int, end: int) -> Iterator[Token]:
    for found in _EXTENSIONS.finditer(content, start, end):
        yield Token(start, found.start(), TokenKind.TEXT)
        if found["a"]:
            yield Token(*found.span("a"), TokenKind.START, "a")
            yield Token(found.end("a"), found.start("label"), TokenKind.TEXT)
            yield Token(*found.span("label"), TokenKind.END, "a")
        else:
            yield Token(*found.span(), TokenKind.EMPTY, found.lastgroup or "")
        start = found.end()
    if start < end:
        yield Token(start, end, TokenKind.TEXT)
