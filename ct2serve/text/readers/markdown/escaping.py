"""Reading Markdown's text, and writing a model's words so that they cannot become syntax.

A sign is escaped only where it would be syntax, since people read Markdown's source.
"""

import re
from collections.abc import Sequence

from markdown_it.common.utils import normalizeReference

from ct2serve.text.characters import RESERVED
from ct2serve.text.readers import markup
from ct2serve.text.readers.markdown.masks import MASK
from ct2serve.text.readers.markdown.parser import Names
from ct2serve.text.readers.tokens import Token, TokenKind

_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_TEXT = re.compile(
    rf"(?P<escaped>\\{_PUNCTUATION})|(?P<reference>&(?:#\d{{1,7}}|#[xX][\da-fA-F]{{1,6}}|\w{{2,32}});)"
    rf"|(?P<space>[ \t\n]{{2,}}|[\t\n])|{RESERVED.pattern}"
)
_SYNTAX = (
    rf"`|\\(?={_PUNCTUATION}|$)|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~"
    r"|<(?=[A-Za-z/!?]|$)|&(?=#?\w+;)|^(?:>|[-+](?= |$)|#(?=#* ))|(?<= )#(?=#*$)"
    r"|(?<![\w+])\+(?=\+\w)|(?<![\w=])=(?==\w)|(?<![\w^])\^(?=\^\w)"
)
_SYNTAX_OF_MDX = r"\{|<(?! )"
_BARE_SIGN = re.compile(rf"(?<!\\)(?:{_SYNTAX_OF_MDX})")
# In a text that is certainly not MDX, only the braces of a template are syntax.
_PATTERNS = {
    True: re.compile(rf"{_SYNTAX}|{_SYNTAX_OF_MDX}"),
    False: re.compile(rf"{_SYNTAX}|\{{(?=[{{%#!*/:.])|(?<=\{{)\{{"),
}
_SIGNS_OF_EXTENSIONS = "$@#%^~"  # where the source escapes one, its generator may read it
# MkDocs shows the backslash before any other sign.
_ESCAPABLE = "\\`*_{}[]()>#+-.!"
_ENTITIES = {"<": "&lt;", "&": "&amp;"}
_NUMBERED = re.compile(r"^(\d{1,9})(?=[.)] )")
_BRACKETED = re.compile(r"\[([^\[\]^][^\[\]]*+)\](?![(\[:])")
_BRACKET = re.compile(r"[\[\]]")
_BRACE = re.compile(rf"(?!{MASK.pattern})\{{")
_BARE_ADDRESS = re.compile(r"(?<![^\s(])(?<!\]\()(?:@|https?://|www\.)[\w./#?=&%~-]*[\w/]")
_SOFT_LINE_END = re.compile(r"(?<!  )(?<!\\)\n[ \t]*+")

read_text = markup.Dialect(True, _TEXT, str, keeps_line_ends=True).read_text


def dialect(content: str, tokens: Sequence[Token], names: Names, is_mdx: bool) -> markup.Dialect:
    """How to read and write one block. Docusaurus compiles any page as MDX, if it can be that."""
    texts = (token for token in tokens if token.kind is TokenKind.TEXT)
    syntax = _PATTERNS[is_mdx or not any(_BARE_SIGN.search(content, *each[:2]) for each in texts)]

    escaped = set(re.findall(r"\\(.)", content))
    if of_extensions := escaped.intersection(_SIGNS_OF_EXTENSIONS):
        syntax = re.compile("|".join([syntax.pattern, *map(re.escape, sorted(of_extensions))]))

    def spelled(sign: re.Match[str]) -> str:
        return f"\\{sign[0]}" if sign[0] in escaped else _escaped(sign[0])

    def escape(text: str) -> str:
        text = _NUMBERED.sub(r"\1\\", syntax.sub(spelled, text))
        harmless = _BRACKETED.sub(
            lambda m: "[" * (normalizeReference(m[1]) in names.references), text
        )
        return _BRACKET.sub(r"\\\g<0>", text) if _BRACKET.search(harmless) else text

    return markup.Dialect(True, _TEXT, escape, keeps_line_ends=True)


def _escaped(sign: str) -> str:
    return f"\\{sign}" if sign in _ESCAPABLE else _ENTITIES.get(sign, f"&#{ord(sign)};")


def without_new_braces(html: str, source: str) -> str:
    """In MDX, a brace opens an expression inside HTML too."""
    return html if _BRACE.search(source) else _BRACE.sub("&#123;", html)


def with_whole_addresses(output: str, source: str) -> str:
    """A bare address or a mention becomes a link, and must not grow as in `@name-Konto`."""
    addresses = set(_BARE_ADDRESS.findall(source))

    def parted(found: re.Match[str]) -> str:
        address, _, word = found[0].rpartition("-")
        return (
            f"{address} {word}" if address in addresses and found[0] not in addresses else found[0]
        )

    return _BARE_ADDRESS.sub(parted, output) if addresses else output


def _first_escaped(text: str) -> str:
    return _escaped(text[0]) + text[1:] if text and text[0] not in "\\&{" else text


def _unwrapped(text: str) -> str:
    return _SOFT_LINE_END.sub(" ", text)


# What to try on a paragraph whose translation has a line that starts another kind of block.
REPAIRS = (_unwrapped, _first_escaped, lambda text: _first_escaped(_unwrapped(text)))
