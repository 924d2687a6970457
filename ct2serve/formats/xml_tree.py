"""Where the elements of an XML file are written. No entity is expanded, and nothing is fetched."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.codes import Code
from ct2serve.formats.document import malformed
from ct2serve.formats.edits import LINE_END, Edits

MAX_DEPTH = 256

_QUOTED = r""""[^"]*+"|'[^']*+'"""
_ASIDE = r"<!--.*?-->|<\?.*?\?>"
_DOCTYPE = re.compile(
    rf"(?:\s++|{_ASIDE})*+"
    rf"""(<!DOCTYPE(?:[^\["'>]++|{_QUOTED}|\[(?:{_ASIDE}|{_QUOTED}|<(?!!--|\?)|[^\]"'<]++)*+\])*+>)""",
    re.S,
)
_OWN_ENTITY = r"&(?!(?:amp|lt|gt|quot|apos);)[^\W\d][\w.:-]*+;"
_TAG = re.compile(rf"""<(?:[^"'>]++|{_QUOTED})*+>""")
_ATTRIBUTE = re.compile(rf"""\s([^\s=]++)\s*+=\s*+({_QUOTED})""")
_IN_TEXT = re.compile(
    rf"<!\[CDATA\[(.*?)\]\]>|({_ASIDE}|{_OWN_ENTITY})|&#(\w+);|&\w+;|[^<&]+", re.S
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
    data = _without_doctype(text).encode(errors="replace")
    parser = expat.ParserCreate("utf-8")
    stack = [top := Element("", {}, 0, 0)]
    bytes_read = offset = 0

    def here() -> int:
        nonlocal bytes_read, offset
        offset += len(data[bytes_read : parser.CurrentByteIndex].decode())
        bytes_read = parser.CurrentByteIndex
        return offset

    def start(tag: str, attributes: dict[str, str]) -> None:
        at = here()
        stack[-1].children.append(element := Element(tag, attributes, at, _tag_end(text, at)))
        stack.append(element)
        if len(stack) > MAX_DEPTH + 1:
            problem = f"is nested more than {MAX_DEPTH} elements deep, which is the limit."
            raise malformed(kind, edits.line(at), problem)

    def end(tag: str) -> None:
        element = stack.pop()
        if text[element.inner_start - 2] == "/":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end = here()
            element.end = _tag_end(text, element.inner_end)

    def doctype(*_: object) -> None:
        raise malformed(kind, parser.CurrentLineNumber, "has a DOCTYPE that is cut or misplaced.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        problem = (
            f"is not well-formed at column {error.offset + 1}: {expat.ErrorString(error.code)}."
        )
        raise malformed(kind, error.lineno, f"{problem} Correct it.") from None
    return top.children[0]


def _without_doctype(text: str) -> str:
    """A copy of the same length, with no DOCTYPE and no reference to what it may declare."""
    if not (found := _DOCTYPE.match(text)):
        return text
    rest = re.sub(_OWN_ENTITY, lambda entity: "_" + entity[0][1:], text[found.end() :])
    return text[: found.start(1)] + re.sub(r"[^\r\n]", " ", found[1]) + rest


def _tag_end(text: str, start: int) -> int:
    found = _TAG.match(text, start)
    assert found
    return found.end()


def content(text: str, element: Element) -> Iterator[str | Code | Element]:
    """An element's children and its text, with a code for each comment or undefined entity."""
    done = element.inner_start
    for child in [*element.children, None]:
        for found in _IN_TEXT.finditer(text, done, child.start if child else element.inner_end):
            if found[2]:
                yield Code(found[2])
            elif number := found[3]:
                yield chr(int(number[1:], 16) if number[0] == "x" else int(number.lstrip("0")))
            elif found[0][0] == "&":
                yield html.unescape(found[0])
            else:
                yield LINE_END.sub("\n", found[0] if found[1] is None else found[1])
        if child:
            yield child
            done = child.end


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
    missing = {name: html.escape(value) for name, value in values.items()}

    def change(found: re.Match[str]) -> str:
        if found[1] not in missing:
            return found[0]
        quote = found[2][0]
        return found[0].removesuffix(found[2]) + quote + missing.pop(found[1]) + quote

    changed = _ATTRIBUTE.sub(change, start_tag)
    head = changed.removesuffix(">").removesuffix("/").rstrip()
    added = "".join(f' {name}="{value}"' for name, value in missing.items())
    return head + added + changed[len(head) :]


def set_attributes(edits: Edits, element: Element, values: dict[str, str]) -> None:
    start_tag = edits.text[element.start : element.inner_start]
    edits.replace(element.start, element.inner_start, with_attributes(start_tag, values))
