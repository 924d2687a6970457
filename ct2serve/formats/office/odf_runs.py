"""The facts about the text of an OpenDocument paragraph: its styles, and what it stands in."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.odf_paragraph import CONTAINERS
from ct2serve.formats.office.odf_styles import OdfStyle, OdfStyles, Place
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.prose.styles import Run, Style, is_citation_field

FRAMES = ("draw:frame", "draw:custom-shape", "draw:rect", "draw:ellipse")
_KINDS = {"outline": "body", "date-time": "date", "page-number": "number"}
_CELL_STYLES = {
    "table:table-row": "table:default-cell-style-name",
    "table:table-cell": "table:style-name",
}
_MARKS = ("text:reference-mark-start", "text:reference-mark-end")
_WORDS_FIELD_MARKS = ("?:fieldmark-start", "?:fieldmark-end")  # in a file that came from Word
_FIRST_LEVEL = re.compile(r"(?<=outline)1$")


class Piece(NamedTuple):
    """Some text of a paragraph."""

    place: Place
    text: str
    styles: list[OdfStyle]  # those of the spans around it
    citation: str  # the name of the mark that it stands in, if it is one


class OdfRuns:
    """Reads the paragraphs of one part. `rules` must run over it, to follow what holds them."""

    def __init__(self, styles: OdfStyles, is_presentation: bool) -> None:
        self.styles, self._is_presentation = styles, is_presentation
        self._around: list[Node] = []

    def rules(self) -> Rules:
        names = ["text:section", "text:bibliography", "text:index-title"]
        if self._is_presentation:
            names += [*FRAMES, "presentation:notes", *_CELL_STYLES, "text:list"]
        ends = dict.fromkeys(names, lambda _: self._around.pop())
        return Rules({}, dict.fromkeys(names, self._around.append), ends)

    def names(self, paragraph: Node) -> list[str]:
        """Those of its named style. On a slide, the kind and the name of its frame."""
        if not self._is_presentation:
            chain = self.styles.chain("paragraph", paragraph.get("text:style-name") or "Standard")
            named = next((style for style in chain if style.facts.name), None)
            return [named.facts.name, named.key] if named else ["Standard"]
        around = [node.name for node in self._around]
        if "presentation:notes" in around:
            return ["notes"]
        frame = self._frame()
        kind = (
            "table" if "table:table-cell" in around else frame.get("presentation:class") or "shape"
        )
        return [_KINDS.get(kind, kind), frame.get("draw:name")]

    def inherited(self, paragraph: Node, holders: Sequence[Node] = ()) -> list[OdfStyle]:
        """The styles of a paragraph, and of its frame or cell. `holders` are the elements around
        it that the rules have not entered."""
        own = self.styles.chain("paragraph", paragraph.get("text:style-name"))
        if not self._is_presentation:
            return own + self.styles.default("paragraph")
        around = [*self._around, *holders]
        if cells := [
            node.get(_CELL_STYLES[node.name]) for node in around if node.name in _CELL_STYLES
        ]:
            key = next(filter(None, reversed(cells)), "")
            return own + self.styles.chain("table-cell", key) + self.styles.default("graphic")
        return own + self.of_frame(self._frame(), sum(node.name == "text:list" for node in around))

    def of_frame(self, frame: Node, depth: int = 0) -> list[OdfStyle]:
        chain = self.styles.chain(*frame_style(frame)[:2])
        for at, style in enumerate(chain if depth > 1 else ()):
            if (level := _FIRST_LEVEL.sub(str(depth), style.key)) != style.key:
                chain[at:] = self.styles.chain("presentation", level)
                break
        return chain + self.styles.default("graphic")

    def of(self, paragraph: Node) -> dict[Place, Run]:
        inherited = [style.facts for style in self.inherited(paragraph)]
        around = [node.name for node in self._around]
        if "text:index-title" not in around:
            fields = (n.get("text:name") for n in self._around if n.name == "text:section")
            inherited += [Style(field=field) for field in fields]
            inherited += [Style(field="bibliography")] * ("text:bibliography" in around)
        runs = {}
        for place, text, spans, citation in self.pieces(paragraph):
            marks = [Style(field=citation)] if citation else []
            runs[place] = Run(text, (*marks, *(style.facts for style in spans), *inherited))
        return runs

    def pieces(self, paragraph: Node) -> Iterator[Piece]:
        citation = ""

        def inside(parent: Node, spans: list[OdfStyle]) -> Iterator[Piece]:
            nonlocal citation
            for at, child in enumerate(parent.children):
                if isinstance(child, str):
                    yield Piece((parent, at), child, spans, citation)
                elif (name := child.name) in ("text:s", "text:tab", "text:line-break"):
                    yield Piece((parent, at), "\n" if "line" in name else " ", spans, citation)
                elif name in CONTAINERS:
                    own = self.styles.chain("text", child.get("text:style-name"))
                    yield from inside(child, own + spans)
                elif name in _MARKS and is_citation_field(mark := child.get("text:name")):
                    citation = mark if name.endswith("start") else ""
                elif name in _WORDS_FIELD_MARKS:
                    values = (parameter.get("?:value") for parameter in child.elements())
                    citation = next(filter(is_citation_field, values), "")

        return inside(paragraph, [])

    def _frame(self) -> Node:
        return next((node for node in reversed(self._around) if node.name in FRAMES), Node(""))


def frame_style(frame: Node) -> tuple[str, str, str]:
    """The family and the id of a frame's style, and the attribute that holds the id."""
    if key := frame.get("presentation:style-name"):
        return "presentation", key, "presentation:style-name"
    return "graphic", frame.get("draw:style-name"), "draw:style-name"
