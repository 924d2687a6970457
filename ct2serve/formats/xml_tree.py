"""The elements of a well-formed XML file as a tree, for the formats that are built on XML.

The pipeline's tokenizer finds the tags, and expat only checks that the file is well-formed. No
entity is expanded, and nothing is fetched. An element's content is read when it is first asked for,
so a reader that goes through `each_child` holds one entry at a time, and can stop at any.
"""

import html
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from xml.parsers import expat

from ct2serve.formats.document import invalid, malformed
from ct2serve.formats.edits import Edits
from ct2serve.text.characters import LINE_END
from ct2serve.text.ranges import Range
from ct2serve.text.readers.tokens import (
    Attribute,
    Token,
    TokenKind,
    attributes,
    next_xml_tag,
    xml_tokens,
)
from ct2serve.text.stopping import stoppable
from ct2serve.text.unit import Code, Pair, Role, content_of, joined, spelled

MAX_DEPTH = 256
_CHECKED_AT_ONCE = 2**20  # characters
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_OWN_NAME = r"(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.:-]*+;"  # of an entity that a file declares
_IN_TEXT = re.compile(
    rf"<!\[CDATA\[(.*?)\]\]>|(<!--.*?-->|<\?.*?\?>|&{_OWN_NAME})|&#(\w+);|&\w+;|[^<&]+", re.S
)
_ENCODING = re.compile(r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!utf-8["'])([^"']*)""", re.I)


class Element:
    """`text[start:end]` is the whole element, and `text[inner_start:inner_end]` its content."""

    __slots__ = (
        "_attributes", "_children", "_depth", "_end_tag", "_kind", "inner_start", "start", "tag",
        "text",
    )  # fmt: skip

    def __init__(self, text: str, kind: str, start_tag: Token, depth: int) -> None:
        """`text` is the whole file, and `kind` is what an error calls it."""
        self.text, self._kind, self._depth = text, kind, depth
        self.start, self.inner_start = start_tag.start, start_tag.end
        self.tag = start_tag.name  # with its prefix, if it has one
        is_empty = start_tag.kind is TokenKind.EMPTY
        self._attributes: dict[str, str] | None = None
        self._children: list[Element] | None = [] if is_empty else None
        self._end_tag: Range | None = (start_tag.end, start_tag.end) if is_empty else None
        if depth + (not is_empty) > MAX_DEPTH + 1:
            problem = f"is nested more than {MAX_DEPTH} elements deep, which is the limit."
            raise malformed(kind, len(LINE_END.findall(text, 0, self.start)) + 1, problem)

    @property
    def attributes(self) -> dict[str, str]:
        """As they are written."""
        if self._attributes is None:
            found = attributes(self.text, Token(self.start, self.inner_start, TokenKind.START))
            self._attributes = {name: each.value for name, each in found.items()}
        return self._attributes

    @property
    def children(self) -> list["Element"]:
        """All of its content is read, and stays in memory."""
        if self._children is None:
            self._children = []
            for child in self._read_children():
                self._children.append(child)
                _ = child.children
        return self._children

    def each_child(self) -> Iterator["Element"]:
        """Its children, each read only when it is taken. The element does not hold on to them."""
        return self._read_children() if self._children is None else iter(self._children)

    def pass_over(self) -> None:
        """Read to its end and hold nothing. That refuses elements that are nested too deep."""
        for _ in self._read_children() if self._end_tag is None else ():
            pass

    def _read_children(self) -> Iterator["Element"]:
        at = self.inner_start
        while (tag := next_xml_tag(self.text, at)) and tag.kind is not TokenKind.END:
            yield (child := Element(self.text, self._kind, tag, self._depth + 1))
            child.pass_over()
            at = child.end
        self._end_tag = (tag.start, tag.end) if tag else (len(self.text), len(self.text))

    def _found_end_tag(self) -> Range:
        if self._end_tag is None:
            _ = self.children
        assert self._end_tag
        return self._end_tag

    @property
    def inner_end(self) -> int:
        return self._found_end_tag()[0]

    @property
    def end(self) -> int:
        return self._found_end_tag()[1]

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        """With its colon, or the empty string."""
        return self.tag.removesuffix(self.name)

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
        if "&" not in value:
            return value
        return spelled(tuple(map(_decoded, stoppable(_IN_TEXT.finditer(value)))))

    def find(self, *names: str) -> list["Element"]:
        """The children with one of these names, and with the same prefix as this element."""
        return list(self._named(self.children, names))

    def find_each(self, *names: str) -> Iterator["Element"]:
        """As `find`, in the way of `each_child`."""
        return self._named(self.each_child(), names)

    def _named(self, children: Iterable["Element"], names: Iterable[str]) -> Iterator["Element"]:
        tags = [self.prefix + name for name in names]
        return (child for child in children if child.tag in tags)

    def content(self) -> Iterator["str | Code | Element"]:
        """Its text and its children in order. A comment or a declared entity is a code."""
        done = self.inner_start
        for child in stoppable([*self.children, None]):
            found = _IN_TEXT.finditer(self.text, done, child.start if child else self.inner_end)
            yield from joined(map(_decoded, stoppable(found)))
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
    root = next_xml_tag(text, 0)
    doctype = _doctype(text, root.start) if root else None
    _check_well_formed(_without(doctype, text) if doctype else text, kind)
    if not root:
        raise invalid(f"The {kind} file has no element. Expected a root element.")
    return Element(text, kind, root, 1)


def fragment(text: str, kind: str = "XML") -> Element:
    """An element without tags around a part of a file that is known to be well-formed."""
    return Element(text, kind, Token(0, 0, TokenKind.START), 0)


def _doctype(text: str, root_start: int) -> Token | None:
    prolog = itertools.takewhile(lambda token: token.start < root_start, xml_tokens(text))
    whole = (token for token in prolog if text[token.end - 1] == ">")
    return next((token for token in whole if text.startswith("<!DOCTYPE", token.start)), None)


def _without(doctype: Token, text: str) -> str:
    """The text with its DOCTYPE and the references to its entities blanked out. No line moves."""
    start, end, *_ = doctype
    rest = re.sub(f"&(?={_OWN_NAME})", "_", text[end:])
    return text[:start] + re.sub(r"[^\r\n]", " ", text[start:end]) + rest


def _check_well_formed(text: str, kind: str) -> None:
    def refuse(*_: object) -> None:
        raise malformed(kind, parser.CurrentLineNumber, "has a DOCTYPE that is cut or misplaced.")

    parser = expat.ParserCreate("utf-8")
    parser.StartDoctypeDeclHandler = refuse
    try:
        for start in stoppable(range(0, len(text), _CHECKED_AT_ONCE)):
            parser.Parse(text[start : start + _CHECKED_AT_ONCE].encode(errors="replace"))
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        fragment(text, kind).pass_over()  # nesting without end is the better explanation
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
