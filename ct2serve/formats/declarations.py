"""Where a file names its own encoding: in an XML declaration, a `<meta>` tag or a gettext header.

Each function takes the start of a file and yields its declarations, of which the first counts. They
are written in ASCII, so the start may be the file's text, or its bytes read as Latin-1.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ct2serve.text.readers.tokens import TokenKind, html_attributes, html_tokens

HEAD = 1 << 16  # how far into a file a declaration is looked for

# A template's placeholder, such as `{{ charset }}` or `$charset`, is no name and declares nothing.
_NAME = r"([A-Za-z0-9][A-Za-z0-9_.:-]*+)"
_XML = re.compile(rf"""\s*+<\?xml\s[^>]*?encoding\s*+=\s*+["']{_NAME}["']""", re.I)
_META_CHARSET = re.compile(rf"""["']?\s*+{_NAME}\s*+/?["']?""")
_CHARSET = re.compile(rf"""\bcharset\s*+=\s*+["']?{_NAME}""", re.I)
_PO_HEADER = re.compile(r'(?<![^\r\n])[ \t]*+msgid\s*+""\s*+msgstr(?:\s*+"[^\r\n]*+)++')


class Declaration(NamedTuple):
    """The name of an encoding as a file writes it, and where."""

    label: str
    start: int
    is_for_browsers: bool = False  # to which latin1, for example, means windows-1252
    utf8: str = "UTF-8"  # how UTF-8 is spelt in its place


Declarations = Callable[[str], Iterator[Declaration]]


def in_xml(head: str) -> Iterator[Declaration]:
    if found := _XML.match(head):
        yield Declaration(found[1], found.start(1))


def in_html(head: str) -> Iterator[Declaration]:
    yield from _in_meta_tags(head)
    yield from (each._replace(is_for_browsers=True) for each in in_xml(head))


def in_xhtml(head: str) -> Iterator[Declaration]:
    return iter(sorted(in_html(head), key=lambda each: each.start))


def in_po(head: str) -> Iterator[Declaration]:
    header = _PO_HEADER.search(head)
    if header and (found := _CHARSET.search(head, *header.span())) and found[1] != "CHARSET":
        yield Declaration(found[1], found.start(1))


def declaring_utf8(text: str, declarations: Declarations) -> str:
    """The text, in which each declaration names UTF-8."""
    head = text[:HEAD]
    for each in sorted(declarations(head), key=lambda each: -each.start):
        if each.label.lower() != "utf-8":
            head = head[: each.start] + each.utf8 + head[each.start + len(each.label) :]
    return head + text[HEAD:]


def _in_meta_tags(head: str) -> Iterator[Declaration]:
    for tag in html_tokens(head):
        if tag.name != "meta" or tag.kind is TokenKind.END:
            continue
        found, attributes = None, html_attributes(head, tag)
        header, content = attributes.get("http-equiv"), attributes.get("content")
        if charset := attributes.get("charset"):
            found = _META_CHARSET.fullmatch(head, charset.start, charset.end)
        elif header and content and header.value.lower() == "content-type":
            found = _CHARSET.search(head, content.start, content.end)
        if found:
            yield Declaration(found[1], found.start(1), True, "utf-8")
