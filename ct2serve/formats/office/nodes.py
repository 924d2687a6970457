"""A small XML tree that is written back with the prefixes and declarations that it came with.

Code names elements and attributes by their usual prefix, such as `w:p`, whichever prefix the file
uses, and in both the transitional and the strict variety of Office's namespaces.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from ct2serve.text import stopping
from ct2serve.text.readers.elements import VOID

SEPARATOR = "\x01"  # between a name's namespace, local name and prefix. XML cannot hold it.
_OFFICE = "http://schemas.openxmlformats.org/{0}/2006/{1} http://purl.oclc.org/ooxml/{0}/{1}"
_ODF = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_NAMESPACES = {
    "w": _OFFICE.format("wordprocessingml", "main"),
    "p": _OFFICE.format("presentationml", "main"),
    "x": _OFFICE.format("spreadsheetml", "main"),
    "a": _OFFICE.format("drawingml", "main"),
    "c": _OFFICE.format("drawingml", "chart"),
    "wp": _OFFICE.format("drawingml", "wordprocessingDrawing"),
    "xdr": _OFFICE.format("drawingml", "spreadsheetDrawing"),
    "m": _OFFICE.format("officeDocument", "math"),
    "r": _OFFICE.format("officeDocument", "relationships"),
    "v": "urn:schemas-microsoft-com:vml",
    "rel": "http://schemas.openxmlformats.org/package/2006/relationships",
    "cp": "http://schemas.openxmlformats.org/package/2006/metadata/core-properties",
    "xm": "http://schemas.microsoft.com/office/excel/2006/main",
    "x14": "http://schemas.microsoft.com/office/spreadsheetml/2009/9/main",
    "xtc": "http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments",
    **{
        prefix: _ODF.format(prefix)
        for prefix in ("office", "text", "style", "table", "presentation", "manifest")
    },
    "draw": _ODF.format("drawing"),
    "fo": _ODF.format("xsl-fo-compatible"),
    "svg": _ODF.format("svg-compatible"),
    "officeooo": "http://openoffice.org/2009/office",
    "dc": "http://purl.org/dc/elements/1.1/",
    "h": "http://www.w3.org/1999/xhtml",
    "opf": "http://www.idpf.org/2007/opf",
    "ncx": "http://www.daisy.org/z3986/2005/ncx/",
    "ocf": "urn:oasis:names:tc:opendocument:xmlns:container",
    "enc": "http://www.w3.org/2001/04/xmlenc#",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
_PREFIXES = {uri: prefix for prefix, uris in _NAMESPACES.items() for uri in uris.split()}
_IN_ATTRIBUTES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


@functools.lru_cache(maxsize=4096)
def usual_name(full: str) -> str:
    """A name from the parser with its usual prefix, which is `?` for an unknown namespace."""
    uri, *rest = full.split(SEPARATOR)
    return f"{_PREFIXES.get(uri, '?')}:{rest[0]}" if rest else full


@functools.lru_cache(maxsize=4096)
def _written_name(full: str) -> str:
    return ":".join(full.split(SEPARATOR)[:0:-1]) or full


@dataclass(slots=True, eq=False)
class Node:
    """An element. A comment or instruction is a node with no name, whose one child is its XML."""

    full_name: str  # as the parser gives it, like the keys of `attributes`
    attributes: dict[str, str] = field(default_factory=dict)
    children: "Children" = field(default_factory=list)

    @property
    def name(self) -> str:
        stopping.check()  # every walk through a large paragraph or shape comes by here
        return usual_name(self.full_name)

    @property
    def text(self) -> str:
        """The text that stands directly in it."""
        return "".join(child for child in self.children if isinstance(child, str))

    def elements(self) -> list["Node"]:
        return [child for child in self.children if isinstance(child, Node) and child.full_name]

    def find(self, name: str) -> "Node | None":
        return next((child for child in self.elements() if child.name == name), None)

    def descendants(self, *names: str) -> Iterator["Node"]:
        for child in self.elements():
            if child.name in names:
                yield child
            yield from child.descendants(*names)

    def holding(self, children: "Children") -> "Node":
        """The same element with other content. The two share their attributes."""
        return Node(self.full_name, self.attributes, children)

    def copy(self) -> "Node":
        """A copy that shares nothing with it."""
        children = [child.copy() if isinstance(child, Node) else child for child in self.children]
        return Node(self.full_name, dict(self.attributes), children)

    def get(self, name: str) -> str:
        key = self._key(name)
        return self.attributes[key] if key else ""

    def set(self, name: str, value: str) -> None:
        if not (key := self._key(name)):
            key = self._spell(name, self.attributes, is_attribute=True) if ":" in name else name
        self.attributes[key] = value

    def unset(self, name: str) -> None:
        self.attributes.pop(self._key(name), None)

    def new(self, name: str, *children: "Node | str") -> "Node":
        """An element that may stand inside this one."""
        attributes: dict[str, str] = {}
        return Node(self._spell(name, attributes, is_attribute=False), attributes, list(children))

    def ensure(self, name: str, before: Iterable[str] | None = None) -> "Node":
        """The child of this name, which is added if there is none.

        It goes first, or with `before` ahead of the first child named there, or else last.
        """
        if found := self.find(name):
            return found
        later = (
            at
            for at, child in enumerate(self.children)
            if before is None or (isinstance(child, Node) and child.name in before)
        )
        self.children.insert(next(later, len(self.children)), child := self.new(name))
        return child

    def remove(self, *names: str) -> None:
        self.children = [c for c in self.children if isinstance(c, str) or c.name not in names]

    def _key(self, name: str) -> str:
        return next((key for key in self.attributes if usual_name(key) == name), "")

    def _spell(self, name: str, declarations: dict[str, str], is_attribute: bool) -> str:
        """The full name for a new element or attribute, whose prefix is declared if need be."""
        prefix, local = name.split(":")
        for known in (self.full_name, *self.attributes):
            uri, *rest = known.split(SEPARATOR)
            if _PREFIXES.get(uri) == prefix and (len(rest) == 2 or not is_attribute):
                return SEPARATOR.join([uri, local, *rest[1:]])
        uri = _NAMESPACES[prefix].split()[0]
        if prefix != "xml":
            declarations[f"xmlns:{prefix}"] = uri
        return SEPARATOR.join([uri, local, prefix])

    def start_tag(self) -> str:
        """The start tag without its `>`, since an empty element ends in `/>`."""
        tag = "<" + _written_name(self.full_name)
        for key, value in self.attributes.items():
            tag += f' {_written_name(key)}="{escape(value, _IN_ATTRIBUTES)}"'
        return tag

    def end_tag(self, is_empty: bool) -> str:
        """For an empty element, this also finishes the start tag."""
        # Some e-readers parse XHTML as HTML, in which only a void element may lack its end tag.
        if is_empty and (not self.name.startswith("h:") or self.name[2:] in VOID):
            return "/>"
        return f"{'>' * is_empty}</{_written_name(self.full_name)}>"


Children = list[Node | str]


def to_xml(item: Node | str) -> Iterator[str]:
    if isinstance(item, str):
        yield escape(item, {"\r": "&#13;"})
    elif not item.full_name:
        yield item.text
    else:
        stopping.check()
        yield item.start_tag() + ">" * bool(item.children)
        for child in item.children:
            yield from to_xml(child)
        yield item.end_tag(not item.children)
