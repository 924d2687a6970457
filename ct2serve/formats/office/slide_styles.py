"""What the text of a PowerPoint shape inherits from its layout, master and presentation."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ct2serve.formats.office import ooxml
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import elements
from ct2serve.text.prose.styles import Languages, Run, Style

# The names by which a pattern chooses a placeholder, where they differ from its type.
_KINDS = {
    "": "body", "obj": "body", "ctrTitle": "title", "subTitle": "subtitle",
    "ftr": "footer", "hdr": "header", "dt": "date", "sldNum": "number",
}  # fmt: skip
_MASTERS_STYLES = {"title": "p:titleStyle", "body": "p:bodyStyle", "subtitle": "p:bodyStyle"}
_THEME_FONTS = {"+mj-lt": "major", "+mn-lt": "minor"}
_MOST_PLACEHOLDERS = 200


class Template(NamedTuple):
    """A layout or a master."""

    part: str
    placeholders: list[Node]
    text_styles: Node


class SlideStyles:
    """The templates of a presentation, each of which is read when a slide first needs it."""

    def __init__(self, package: ZipPackage, main: str) -> None:
        self._package = package
        self._default = next(elements(package, main, "p:defaultTextStyle"), None)
        self.templates = functools.lru_cache(maxsize=64)(self._templates)
        self._template = functools.lru_cache(maxsize=64)(self._read_template)
        self._fonts = functools.lru_cache(maxsize=64)(functools.partial(ooxml.theme_fonts, package))

    def of(self, part: str, shape: Node) -> "ShapeStyles":
        """For a shape of a slide or a page of notes, or for a table's cell."""
        templates = self.templates(part)
        shapes = [shape]
        for template in templates:
            if found := _inherited(shapes[-1], template):
                shapes.append(found)
        lists = [path(each, "p:txBody", "a:lstStyle") for each in shapes]
        if templates and (name := _MASTERS_STYLES.get(kind_of(shape))):
            lists.append(templates[-1].text_styles.find(name))
        fonts = self._fonts(templates[-1].part) if templates else {}
        return ShapeStyles(shapes, [*filter(None, [*lists, self._default])], fonts)

    def _templates(self, part: str) -> list[Template]:
        found = []
        for kinds in (("slideLayout",), ("slideMaster", "notesMaster")):
            if parts := [r.part for r in ooxml.relations(self._package, part) if r.kind in kinds]:
                found.append(self._template(part := parts[0]))
        return found

    def _read_template(self, part: str) -> Template:
        placeholders: list[Node] = []
        text_styles = Node("")
        for node in elements(self._package, part, "p:sp", "p:txStyles"):
            if node.name == "p:txStyles":
                text_styles = node
            elif kind_of(node) and len(placeholders) < _MOST_PLACEHOLDERS:
                placeholders.append(node)
        return Template(part, placeholders, text_styles)


class ShapeStyles(NamedTuple):
    """In each list, an item overrides those after it."""

    shapes: list[Node]  # the shape, and the placeholders that it inherits from
    lists: list[Node]  # each has the properties of paragraphs at every level of indentation
    theme_fonts: dict[str, str]

    def of_paragraph(self, paragraph: Node) -> list[Node]:
        own = paragraph.find("a:pPr") or Node("")
        level = f"a:lvl{int(number([own], 'lvl')) + 1}pPr"
        inherited = (each.find(name) for name in (level, "a:defPPr") for each in self.lists)
        return [own, *filter(None, inherited)]

    def of_run(self, run: Node | None, of_paragraph: list[Node]) -> list[Node]:
        inherited = (each.find("a:defRPr") for each in of_paragraph[1:])
        return [*filter(None, (run.find("a:rPr") if run else None, *inherited))]

    def font(self, of_run: list[Node]) -> str:
        named = first([*filter(None, (each.find("a:latin") for each in of_run))], "typeface")
        return self.theme_fonts.get(_THEME_FONTS.get(named or "+mn-lt", ""), named)

    def runs(self, paragraph: Node) -> dict[Node, Run]:
        runs, of_paragraph = {}, self.of_paragraph(paragraph)
        for node, text in texts(paragraph):
            if node.name == "a:r" and text:
                of_run = self.of_run(node, of_paragraph)
                languages = Languages(*[first(of_run, "lang")] * len(Languages._fields))
                runs[node] = Run(text, (Style("", self.font(of_run), languages),))
        return runs


def texts(paragraph: Node) -> Iterator[tuple[Node, str]]:
    """The runs, fields and line breaks of a paragraph, each with its text."""
    for child in paragraph.elements():
        if holder := child.find("a:t"):
            yield child, holder.text
        elif child.name == "a:br":
            yield child, "\n"


def kind_of(shape: Node) -> str:
    """Such as title or body for a placeholder, and the empty string for any other shape."""
    if not (placeholder := _placeholder(shape)):
        return ""
    return _KINDS.get(placeholder.get("type"), placeholder.get("type"))


def path(node: Node | None, *names: str) -> Node | None:
    for name in names:
        node = node.find(name) if node else None
    return node


def first(nodes: Sequence[Node | None], attribute: str) -> str:
    return next(filter(None, (node.get(attribute) for node in nodes if node)), "")


def number(nodes: Sequence[Node | None], attribute: str, default: float = 0) -> float:
    """The strict variety of the format writes 90000 as 90%."""
    written = first(nodes, attribute)
    try:
        value = float(written.removesuffix("%")) * (1000 if written.endswith("%") else 1)
    except ValueError:
        return default
    return value if abs(value) < 2**45 else default


def _placeholder(shape: Node) -> Node | None:
    return path(shape, "p:nvSpPr", "p:nvPr", "p:ph")


def _inherited(shape: Node, template: Template) -> Node | None:
    """A layout's placeholder has the same index, and a master's is of the same kind."""
    if not (kind := kind_of(shape)):
        return None
    index, candidates = first([_placeholder(shape)], "idx"), template.placeholders
    is_layout = not template.text_styles.full_name
    by_index = [c for c in candidates if is_layout and first([_placeholder(c)], "idx") == index]
    by_kind = (
        c for k in (kind, "body" * (kind == "subtitle")) for c in candidates if kind_of(c) == k
    )
    return by_index[0] if index and by_index else next(by_kind, None)
