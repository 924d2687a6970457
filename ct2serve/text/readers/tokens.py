"""Where the tags of HTML and XML are. Tokens are ranges, since a parser would respell them."""

import enum
import itertools
import re
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import turbohtml
from turbohtml import TokenType

from ct2serve.text.characters import LINE_END
from ct2serve.text.prose.styles import is_bibliography_entry
from ct2serve.text.stopping import stoppable

_RAW_TEXT = (
    "iframe", "noembed", "noframes", "plaintext", "script", "style", "textarea", "title", "xmp",
)  # fmt: skip
_ATTRIBUTE = re.compile(
    r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++))?""", re.ASCII
)
# What HTML's tokenizer drops from text without a token: `</>`, and a last tag that never ends.
_DROPPED = re.compile(r"</>|</?[A-Za-z].*", re.S)
_COMMENT_OR_INSTRUCTION = r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)"
_LITERAL = r"""(?:"[^"]*+"?|'[^']*+'?)"""
_INTERNAL_SUBSET = rf"\[(?:{_COMMENT_OR_INSTRUCTION}|{_LITERAL}|[^\]])*+\]?"
_XML = re.compile(
    rf"{_COMMENT_OR_INSTRUCTION}|(?P<cdata><!\[CDATA\[.*?(?:\]\]>|\Z))"
    rf"|<!DOCTYPE(?:{_LITERAL}|{_INTERNAL_SUBSET}|[^<>])*+>?|<![^<>]*+>?"
    r"""|<(?P<slash>/?)(?P<name>[^\W\d][\w:.-]*+)(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>""",
    re.S,
)
_NO_TRANSLATION = re.compile(r"""\btranslate\s*=\s*["']no["']""")
# Icon fonts draw a picture in place of a word such as "delete".
_ICON_CLASS = re.compile(r"(?:material|google)-(?:icons|symbols)\b")
# Sphinx and DocBook write some code as a <span>.
_CODE_CLASSES = frozenset({"command", "filename", "pre", "refentrytitle"})
_DROP_CAP_CLASS = re.compile(r"drop[-_]?cap|first[-_]?letter|lettrine|^initial$")
CDATA = "#cdata"  # the name of a CDATA section's token


class TokenKind(enum.Enum):
    TEXT = enum.auto()
    START = enum.auto()
    END = enum.auto()
    EMPTY = enum.auto()  # a tag that closes itself
    OTHER = enum.auto()  # a comment, a doctype or an instruction


class Token(NamedTuple):
    """A tag or a run of text, as a range of what was written."""

    start: int
    end: int
    kind: TokenKind
    name: str = ""
    untouched: bool = False  # its attributes ask that it not be translated
    is_icon: bool = False
    is_note: bool = False  # it is marked as the link to a footnote
    is_drop_cap: bool = False
    language: str = ""  # the one that it is marked with


Tokenizer = Callable[[str], Iterator[Token]]


class Attribute(NamedTuple):
    """Where an attribute's value is written, with its quotation marks if it has any."""

    start: int
    end: int
    value: str  # without the marks


def attributes(text: str, tag: Token) -> dict[str, Attribute]:
    """A start tag's attributes, by their names as written. A missing value is an empty range."""
    found: dict[str, Attribute] = {}
    matches = _ATTRIBUTE.finditer(text, tag.start + 1, tag.end)
    for each in stoppable(itertools.islice(matches, 1, None)):
        written = each[2] or ""
        value = written[1:-1] if written.startswith(("'", '"')) else written
        found.setdefault(each[1], Attribute(each.end() - len(written), each.end(), value))
    return found


def html_attributes(text: str, tag: Token) -> dict[str, Attribute]:
    """In HTML, a name's case is ignored, and of two attributes with one name the first counts."""
    found: dict[str, Attribute] = {}
    for name, attribute in attributes(text, tag).items():
        found.setdefault(name.lower(), attribute)
    return found


class _LineStarts:
    """The offset of each line, by its number from 1. It is asked in order, and reads no further."""

    def __init__(self, text: str) -> None:
        self._ends, self._line, self._start = LINE_END.finditer(text), 1, 0

    def of(self, line: int) -> int:
        if line > self._line:
            self._start = next(itertools.islice(self._ends, line - self._line - 1, None)).end()
            self._line = line
        return self._start


def html_tokens(text: str) -> Iterator[Token]:
    lines, done, name = _LineStarts(text), 0, ""
    for found in itertools.chain(stoppable(turbohtml.tokenize(text, capture_source=True)), [None]):
        if found and found.type is TokenType.TEXT:
            continue
        start = lines.of(found.line) + found.col if found else len(text)
        if name not in _RAW_TEXT:
            for dropped in stoppable(_DROPPED.finditer(text, done, start)):
                yield Token(done, dropped.start(), TokenKind.TEXT)
                # It is read as a block, so that no words move across it.
                yield Token(*dropped.span(), TokenKind.EMPTY, "hr")
                done = dropped.end()
        if done < start:
            yield Token(done, start, TokenKind.TEXT)
        if not found:
            return
        # Its source has LF for CRLF, so only the last line's length can be trusted.
        *above, last = (found.source or "").split("\n")
        done, name = (lines.of(found.line + len(above)) if above else start) + len(last), ""
        if found.type is TokenType.START_TAG:
            name = sys.intern(found.tag or "")  # a long page has few names, and many tags
            is_empty = found.self_closing and name not in _RAW_TEXT
            kind = TokenKind.EMPTY if is_empty else TokenKind.START
            yield _with_meaning(Token(start, done, kind, name), found.attr)
        elif found.type is TokenType.END_TAG:
            yield Token(start, done, TokenKind.END, sys.intern(found.tag or ""))
        else:
            yield Token(start, done, TokenKind.OTHER)


def xhtml_tokens(text: str) -> Iterator[Token]:
    """XHTML has the syntax of XML, with prefixes as in `<m:math>`, and the elements of HTML."""
    for token in xml_tokens(text):
        token = token._replace(name=sys.intern(token.name.rpartition(":")[2].lower()))
        if token.name == CDATA:  # it has no attributes, whatever a script in it looks like
            yield token._replace(kind=TokenKind.OTHER)
        elif token.kind in (TokenKind.START, TokenKind.EMPTY):
            values = {name: each.value for name, each in html_attributes(text, token).items()}
            yield _with_meaning(token, values.get)
        else:
            yield token


def _with_meaning(tag: Token, value_of: Callable[[str], str | None]) -> Token:
    """A start tag of HTML, with what its attributes say about translating it."""
    name, classes = tag.name, (value_of("class") or "").lower().split()
    untouched = (value_of("translate") or "").lower() == "no" or "notranslate" in classes
    untouched = untouched or (name == "span" and not _CODE_CLASSES.isdisjoint(classes))
    roles = f"{value_of('epub:type') or ''} {value_of('role') or ''}".split()
    untouched = untouched or is_bibliography_entry([*classes, *roles])
    is_icon = any(map(_ICON_CLASS.match, classes)) or (name == "i" and "icon" in classes)
    is_note = name == "a" and "noteref" in (value_of("epub:type") or value_of("role") or "")
    is_drop_cap = any(map(_DROP_CAP_CLASS.search, classes))
    language = (value_of("lang") or value_of("xml:lang") or "").strip()
    return Token(
        tag.start, tag.end, tag.kind, name, untouched, is_icon, is_note, is_drop_cap, language
    )


def next_xml_tag(text: str, start: int) -> Token | None:
    """The next start or end tag, without what its attributes mean."""
    for found in stoppable(_XML.finditer(text, start)):
        if name := found["name"]:
            return Token(*found.span(), _kind_of_xml_tag(found), name)
    return None


def _kind_of_xml_tag(found: re.Match[str]) -> TokenKind:
    if found["slash"]:
        return TokenKind.END
    return TokenKind.EMPTY if found.string[found.end() - 2] == "/" else TokenKind.START


def xml_tokens(text: str) -> Iterator[Token]:
    done = 0
    for found in stoppable(_XML.finditer(text)):
        if done < found.start():
            yield Token(done, found.start(), TokenKind.TEXT)
        done = found.end()
        if name := found["name"]:
            kind = _kind_of_xml_tag(found)
            token = Token(
                *found.span(), kind, sys.intern(name), bool(_NO_TRANSLATION.search(found[0]))
            )
            marked = attributes(text, token).get("xml:lang") if "xml:lang" in found[0] else None
            yield token._replace(language=marked.value.strip()) if marked else token
        elif found["cdata"]:
            yield Token(*found.span(), TokenKind.EMPTY, CDATA)
        else:
            yield Token(*found.span(), TokenKind.OTHER)
    if done < len(text):
        yield Token(done, len(text), TokenKind.TEXT)
