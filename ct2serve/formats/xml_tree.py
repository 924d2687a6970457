"""The elements of a well-formed XML file as a tree, for the formats that are built on XML.

The pipeline's tokenizer finds the tags, and expat only checks that the file is well-formed. No
entity is expanded, and nothing is fetched.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from ct2serve.formats.document import invalid, malformed
from ct2serve.formats.edits import Edits
from ct2serve.text.characters import LINE_END
from ct2serve.text.readers.tokens import CDATA, Attribute, Token, TokenKind, attributes, xml_tokens
from ct2serve.text.unit import Code, Pair, Role, content_of, joined, spelled

MAX_DEPTH = 256
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_OWN_ENTITY = r"&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.:-]*+;"
_IN_TEXT = re.compile(
    rf"<!\[CDATA\[(.*?)\]\]>|(<!--.*?-->|<\?.*?\?>|{_OWN_ENTITY})|&#(\w+);|&\w+;|[^<&]+", re.S
)
_ENCODING = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!utf-8["'])([^"']*)""", re.I)


@dataclass(slots=True, eq=False)
class Element:
    """`text[start:end]` is the whole element, and `text[inner_start:inner_end]` its content."""

    text: str  # of the whole file
    tag: str  # with its prefix, if it has one
    attributes: dict[str, str]  # as they are written
    start: int
    inner_start: int
    inner_end: int
    end: int
    children: list["Element"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def written(self) -> str:
        return self.text[self.start : self.end]

    @property
    def start_tag(self) -> str:
        return self.text[self.start : self.inner_start]

    @property
    def inner(self) -> str:
        return self.text[self.inner_start : self.inner_end]

    def get(self, attribute: str) -> str:
        value = self.attributes.get(attribute, "")
        return spelled(tuple(map(_decoded, _IN_TEXT.finditer(value)))) if "&" in value else value

    def find(self, *names: str) -> list["Element"]:
        """The children with one of these names, and with the same prefix as this element."""
        prefix = self.tag.removesuffix(self.name)
        return [child for child in self.children if child.tag in [prefix + name for name in names]]

    def content(self) -> Iterator["str | Code | Element"]:
        """Its text and its children in order. A comment or a declared entity is a code."""
        done = self.inner_start
        for child in [*self.children, None]:
            found = _IN_TEXT.finditer(self.text, done, child.start if child else self.inner_end)
            yield from joined(map(_decoded, found))
            if child:
                yield child
                done = child.end

    def as_pair(self, items: Iterable[str | Code | Pair]) -> Pair:
        return Pair(content_of(items), self.start_tag, self.text[self.inner_end : self.end])


def declare_utf8(edits: Edits) -> None:
    """Translations are written in UTF-8, so a file must not go on declaring another encoding."""
    if declared := _ENCODING.match(edits.text):
        edits.replace(*declared.span(1), "UTF-8")


def read_tree(edits: Edits, kind: str) -> Element:
    """The root of a well-formed file. The file's declaration is changed to name UTF-8."""
    text = edits.text
    if not text.strip():
        raise invalid(f"The {kind} file is empty. Expected a root element.")
    declare_utf8(edits)
    top, doctype = _read_tags(edits, kind)
    _check_well_formed(_without(doctype, text) if doctype and top.children else text, kind)
    return top.children[0] if top.children else top


def fragment(text: str) -> Element:
    """An element without tags around a part of a file that is known to be well-formed."""
    top, _ = _read_tags(Edits(text), "XML")
    top.inner_end = top.end = len(text)
    return top


def _read_tags(edits: Edits, kind: str) -> tuple[Element, Token | None]:
    """An element that holds the outermost ones, and the DOCTYPE."""
    text = edits.text
    stack = [top := Element(text, "", {}, 0, 0, 0, 0)]
    doctype = None
    for tag in xml_tokens(text):
        if text.startswith("<!DOCTYPE", tag.start) and text[tag.end - 1] == ">":
            doctype = doctype or (None if top.children else tag)
        elif tag.kind is TokenKind.END and len(stack) > 1:
            closed = stack.pop()
            closed.inner_end, closed.end = tag.start, tag.end
        elif tag.kind in (TokenKind.START, TokenKind.EMPTY) and tag.name != CDATA:
            values = {name: each.value for name, each in attributes(text, tag).items()}
            element = Element(text, tag.name, values, tag.start, tag.end, tag.end, tag.end)
            stack[-1].children.append(element)
            if tag.kind is TokenKind.START:
                stack.append(element)
            if len(stack) > MAX_DEPTH + 1:
                problem = f"is nested more than {MAX_DEPTH} elements deep, which is the limit."
                raise malformed(kind, edits.line(tag.start), problem)
    return top, doctype


def _without(doctype: Token, text: str) -> str:
    """The text with its DOCTYPE and the references to its entities blanked out. No line moves."""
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


def _decoded(found: re.Match[str]) -> str | Code:
    if found[2]:
        return Code(Role.WORD, found[2])
    if number := found[3]:
        return chr(int(number[1:], 16) if number[0] == "x" else int(number.lstrip("0")))
    if found[0][0] == "&":
        return html.unescape(found[0])
    return LINE_END.sub("\n", found[0] if found[1] is None else found[1])


def escape(text: str) -> str:
    """Text as XML spells it. Control characters that XML cannot hold become spaces."""
    return html.escape(NOT_IN_XML.sub(" ", text), quote=False).replace("\r", "&#13;")


def escape_like(written: str) -> Callable[[str], str]:
    """How to escape new text: as CDATA if what was written is one CDATA section."""
    if re.fullmatch(r"\s*<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>\s*", written, re.S):
        return lambda new: (
            f"<![CDATA[{NOT_IN_XML.sub(' ', new).replace(']]>', ']]]]><![CDATA[>')}]]>"
        )
    return escape


def line_break_before(edits: Edits, element: Element) -> str:
    """The line end and indentation for a sibling, or nothing if the element begins no line."""
    indent = edits.text[max(edits.line_start(element.start), element.start - 200) : element.start]
    return "" if indent.strip() else edits.newline + indent


def set_value(edits: Edits, attribute: Attribute, value: str) -> None:
    """The attribute keeps its quotation marks. In HTML it may have none, or no value either."""
    start, end, old = attribute
    marks, new = (end - start - len(old)) // 2, html.escape(value)
    edits.replace(start + marks, end - marks, new if start < end else f'="{new}"')


def with_attributes(start_tag: str, values: dict[str, str]) -> str:
    """A start tag in which these attributes are set. New ones go last."""
    edits = Edits(start_tag)
    found = attributes(start_tag, Token(0, len(start_tag), TokenKind.START))
    last = len(start_tag.removesuffix(">").removesuffix("/").rstrip())
    for name, value in values.items():
        if name in found:
            set_value(edits, found[name], value)
        else:
            edits.replace(last, last, f' {name}="{html.escape(value)}"')
    return edits.render([])


def set_attributes(edits: Edits, element: Element, values: dict[str, str]) -> None:
    edits.replace(element.start, element.inner_start, with_attributes(element.start_tag, values))
