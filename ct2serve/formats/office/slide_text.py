"""The shapes and tables of a slide: their names, what is kept in them, and whether they fit."""

from collections.abc import Iterator

from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.slide_fit import SlideFitter, measured
from ct2serve.formats.office.slide_styles import ShapeStyles, SlideStyles, first, kind_of
from ct2serve.formats.office.xmlstream import Rules, elements
from ct2serve.text.prose.runs import RunJudge
from ct2serve.text.prose.styles import Run

_WITH_TEXT = ("p:sp", "p:graphicFrame")


def paragraphs_of(
    package: ZipPackage, slides: list[str], styles: SlideStyles
) -> Iterator[list[Run]]:
    for slide in slides:
        for shape in elements(package, slide, *_WITH_TEXT):
            inherited = styles.of(slide, shape)
            yield from ([*inherited.runs(each).values()] for each in shape.descendants("a:p"))


class SlideText:
    """The rules for the slides of a presentation and their notes, in one pass."""

    def __init__(self, editor: Editor, styles: SlideStyles, judge: RunJudge) -> None:
        self._editor, self._styles, self._judge = editor, styles, judge
        self._drawing = ooxml.drawing_rules(editor)

    def slide_rules(self, part: str, fitter: SlideFitter) -> Rules:
        editor = self._editor

        def shape(node: Node) -> None:
            styles = self._styles.of(part, node)
            before = measured(node, styles) if editor.is_writing else []
            self._translate(styles, kind_of(node) or "shape", _name(node))
            if before:
                fitter.fit_shape(styles, before)

        def frame(node: Node) -> None:
            before = fitter.cells(node) if editor.is_writing else []
            kind = "table" if any(node.descendants("a:tbl")) else "shape"
            self._translate(self._styles.of(part, node), kind, _name(node))
            if before:
                fitter.fit_table(node, before)

        return self._drawing | fitter.rules | Rules({"p:sp": shape, "p:graphicFrame": frame})

    def notes_rules(self, part: str) -> Rules:
        def shape(node: Node) -> None:
            self._translate(self._styles.of(part, node), "notes")

        return self._drawing | Rules(dict.fromkeys(_WITH_TEXT, shape))

    def _translate(self, styles: ShapeStyles, *names: str) -> None:
        def paragraph(node: Node) -> None:
            ooxml.drawing_paragraph(self._editor, node, styles.runs(node), self._judge)

        with self._editor.naming(*names):
            (self._drawing | Rules({"a:p": paragraph})).apply_inside(styles.shapes[0])


def _name(shape: Node) -> str:
    """As the selection pane shows it."""
    return first([next(shape.descendants("p:cNvPr"), None)], "name")
