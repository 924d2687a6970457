"""The elements of a well-formed XML file as a tree, for the formats that are built on XML.

The pipeline's own reader finds the tags, and expat only judges the file. No entity is expanded,
and nothing is fetched.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import Edits
from ct2serve.text.characters import LINE_END
from ct2serve.text.readers.tokens import CDATA, Token, TokenKind, attributes, xml_tokens
from ct2serve.text.unit import (
    Code,
    Pair,
    Role,
    content_of,
    joined,
)

MAX_DEPTH = 256

_OWN_ENTITY = r"&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.:-]*+;"
_IN_TEXT = re.compile(
    rf"<!\[CDATA\[(.*?)\]\]>|(<!--.*?-->|<\?.*?\?>|{_OWN_ENTITY})|&#(\w+);|&\w+;|[^<&]+", re.S
)
_ENCODING = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!utf-8["'])([^"']*)""", re.I)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class Element:
    """`text[start:end]` is the whole element, and `text[inner_start:inner_end]` its content."""

    tag: str  # with its prefix, if it has one
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, default)

    def find(self, *names: str) -> list["Element"]:
        """The children with one of these names, and with the same prefix as this element."""
        prefix = self.tag.removesuffix(self.name)
        return [child for child in self.children if child.tag in [prefix + name for name in names]]


def declare_utf8(edits: Edits) -> None:
    """Translations are written in UTF-8, so a file must not go on declaring another encoding."""
    if declared := _ENCODING.match(edits.text):
        edits.replace(*declared.span(1), "UTF-8")


def read_tree(edits: Edits, kind: str) -> Element:
    """The root of a well-formed file. The file's declaration is changed to name UTF-8."""
    text = edits.text
    if not text.strip():
        raise BadRequest("invalid_document", f"The {kind} file is empty. Expected a root element.")
    declare_utf8(edits)
    stack = [top := Element("", {}, 0, 0)]
    doctype = None
    for tag in xml_tokens(text):
        if tag.kind is TokenKind.OTHER and text.startswith("<!DOCTYPE", tag.start):
            doctype = doctype or (None if top.children else tag)
        elif tag.kind is TokenKind.END and len(stack) > 1:
            closed = stack.pop()
            closed.inner_end, closed.end = tag.start, tag.end
        elif tag.kind in (TokenKind.START, TokenKind.EMPTY) and tag.name != CDATA:
            values = {name: html.unescape(a.value) for name, a in attributes(text, tag).items()}
            stack[-1].children.append(
                Element(tag.name, values, tag.start, tag.end, tag.end, tag.end)
            )
            stack += stack[-1].children[-1:] if tag.kind is TokenKind.START else []
            if len(stack) > MAX_DEPTH + 1:
                problem = f"is nested more than {MAX_DEPTH} elements deep, which is the limit."
                raise malformed(kind, edits.line(tag.start), problem)
    _check_well_formed(_without(doctype, text) if doctype and top.children else text, kind)
    return top.children[0] if top.children else top


def _without(doctype: Token, text: str) -> str:
    """A copy with the same lines, but no DOCTYPE and no reference to what that may declare."""
    start, end, *_ = doctype
    rest = re.sub(_OWN_ENTITY, lambda entity: "_" + entity[0][1:], text[end:])
    return text[:start] + re.sub(r"[^\r\n]", " ", text[start:end]) + rest


def _check_well_formed(text: str, kind: str) -> None:
    def refuse(*_: object) -> None:
        raise malformed(kind, parser.CurrentLineNumber, "has a DOCTYPE that is cut or misplaced.")

    parser = expat.ParserCreate("utf-8")
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(text.encode(errors="replace"), True)
    except expat.ExpatError as error:
        cause = f"at column {error.offset + 1}: {expat.ErrorString(error.code)}"
        raise malformed(kind, error.lineno, f"is not well-formed {cause}. Correct it.") from None


def children(text: str, element: Element) -> Iterator[str | Code | Element]:
    """An element's runs of text and its children, with a code for each comment or own entity."""
    done = element.inner_start
    for child in [*element.children, None]:
        found = _IN_TEXT.finditer(text, done, child.start if child else element.inner_end)
        yield from joined(map(_decoded, found))
        if child:
            yield child
            done = child.end


def _decoded(found: re.Match[str]) -> str | Code:
    if found[2]:
        return Code(Role.WORD, found[2])
    if number := found[3]:
        return chr(int(number[1:], 16) if number[0] == "x" else int(number.lstrip("0")))
    if found[0][0] == "&":
        return html.unescape(found[0])
    return LINE_END.sub("\n", found[0] if found[1] is None else found[1])


def as_pair(text: str, element: Element, items: Iterable[str | Code | Pair]) -> Pair:
    """The element's two tags around this content."""
    opening, closing = (
        text[element.start : element.inner_start],
        text[element.inner_end : element.end],
    )
    return Pair(content_of(items), opening, closing)


def escape(text: str) -> str:
    """Text as XML spells it. Control characters that XML cannot hold become spaces."""
    return html.escape(_FORBIDDEN.sub(" ", text), quote=False).replace("\r", "&#13;")


def escape_like(written: str) -> Callable[[str], str]:
    """How to escape new text: as CDATA if what was written is one CDATA section."""
    if re.fullmatch(r"\s*<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>\s*", written, re.S):
        return lambda new: (
            f"<![CDATA[{_FORBIDDEN.sub(' ', new).replace(']]>', ']]]]><![CDATA[>')}]]>"
        )
    return escape


def with_attributes(start_tag: str, values: dict[str, str]) -> str:
    """A start tag in which these attributes are set. New ones go last."""
    found = attributes(start_tag, Token(0, len(start_tag), TokenKind.START))
    changed = start_tag
    for start, end, name in sorted(
        ((*found[n][:2], n) for n in values if n in found), reverse=True
    ):
        changed = changed[: start + 1] + html.escape(values[name]) + changed[end - 1 :]
    missing = {name: html.escape(value) for name, value in values.items() if name not in found}
    head = changed.removesuffix(">").removesuffix("/").rstrip()
    added = "".join(f' {name}="{value}"' for name, value in missing.items())
    return head + added + changed[len(head) :]


def set_attributes(edits: Edits, element: Element, values: dict[str, str]) -> None:
    start_tag = edits.text[element.start : element.inner_start]
    edits.replace(element.start, element.inner_start, with_attributes(start_tag, values))
