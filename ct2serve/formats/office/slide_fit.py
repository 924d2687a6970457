"""Sets the text of a PowerPoint shape to shrink, if its translation has outgrown the shape.

PowerPoint shows the scale that the file states, and computes one only when the text is edited.
LibreOffice computes its own. A table, or a line that does not wrap, gets smaller fonts instead.
"""

import functools
import itertools
import math
from collections.abc import Iterator

from ct2serve.formats.office import fitting
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.fitting import Box, Overflow, Paragraph, Rect, Side, Slide
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.slide_styles import (
    ShapeStyles,
    SlideStyles,
    first,
    kind_of,
    number,
    path,
    texts,
)
from ct2serve.formats.office.xmlstream import Rules, scan

POINT = 12_700  # in the file's unit of length
_WHOLE = 100_000  # 100 per cent
_USUAL_SIZE = 1800  # hundredths of a point
_PADDING = {"l": 91_440, "r": 91_440, "t": 45_720, "b": 45_720}
_SIDES: dict[str, Side] = {"ctr": "middle", "b": "end", "r": "end"}
_FITS = ("a:noAutofit", "a:normAutofit", "a:spAutoFit")
_FILLS = ("a:solidFill", "a:gradFill", "a:blipFill", "a:pattFill", "a:grpFill")
_AFTER_FIT = ("a:scene3d", "a:sp3d", "a:flatTx", "a:extLst")


class _Groups:
    """Follows the groups around a shape, each of which has coordinates of its own."""

    def __init__(self) -> None:
        self._open: list[Node | None] = []

    def rules(self) -> Rules:
        def enter(properties: Node) -> None:
            self._open[-1:] = [properties.find("a:xfrm")] * bool(self._open)

        return Rules(
            {"p:grpSpPr": enter},
            {"p:grpSp": lambda _: self._open.append(None)},
            {"p:grpSp": lambda _: self._open.pop()},
        )

    def rect(self, shapes: list[Node]) -> Rect | None:
        """Where on the slide the first of these shapes that has a place lies."""
        places = (path(each, "p:spPr", "a:xfrm") or each.find("p:xfrm") for each in shapes)
        if not (place := next(filter(None, places), None)):
            return None
        rect = _rect(place, "a:off", "a:ext")
        for group in filter(None, reversed(self._open)):
            outer, inner = _rect(group, "a:off", "a:ext"), _rect(group, "a:chOff", "a:chExt")
            x = outer.width / inner.width if inner.width else 1
            y = outer.height / inner.height if inner.height else 1
            left, top = (rect.left - inner.left) * x, (rect.top - inner.top) * y
            rect = Rect(outer.left + left, outer.top + top, rect.width * x, rect.height * y)
        return rect if all(map(math.isfinite, rect)) else None


class SlideFitter:
    """For one slide. `rules` must run over it, so that the fitter knows which group it is in."""

    def __init__(
        self, package: ZipPackage, part: str, size: Rect, styles: SlideStyles, editor: Editor
    ) -> None:
        self._package, self._part, self._size = package, part, size
        self._styles, self._editor = styles, editor
        self._groups = _Groups()
        self.rules = self._groups.rules()

    def fit_shape(self, styles: ShapeStyles, before: list[Paragraph]) -> None:
        body, rect = styles.shapes[0].find("p:txBody"), self._groups.rect(styles.shapes)
        if not body or not rect or (after := measured(body, styles)) == before:
            return
        settings = [*filter(None, (path(each, "p:txBody", "a:bodyPr") for each in styles.shapes))]
        fit = next((fit for each in settings for fit in each.descendants(*_FITS)), Node(""))
        scale = number([fit], "fontScale", _WHOLE) / _WHOLE
        layout = styles.of_paragraph(body.find("a:p") or Node(""))
        box = _box(rect, settings, _overflow(fit, styles.shapes), first(layout, "algn"))
        if not 0.01 <= scale <= 1:
            scale = 1
        if (needed := fitting.scale_to_fit(before, after, box, self._slide, scale)) is None:
            return
        fitting.warn_of_growth(self._editor, before, needed / scale, "text")
        needed = max(needed, fitting.SMALLEST * scale)
        if not box.wraps:
            _scale_fonts(body, styles, needed / scale)
            return
        own = body.ensure("a:bodyPr")
        own.remove("a:noAutofit", "a:spAutoFit")
        shrinking = own.ensure("a:normAutofit", _AFTER_FIT)
        shrinking.set("fontScale", str(round(needed * 1000) * _WHOLE // 1000))
        if reduction := fit.get("lnSpcReduction"):
            shrinking.set("lnSpcReduction", reduction)

    def fit_table(self, frame: Node, before: list[list[Paragraph]]) -> None:
        """`before` is what `cells` gave before the translation."""
        if (after := self.cells(frame)) == before or not (rect := self._groups.rect([frame])):
            return
        old, new = _table_height(frame, before), functools.partial(_table_height, frame, after)
        if needed := fitting.scale_for_table(old, new, rect, self._slide):
            fitting.warn_of_growth(self._editor, itertools.chain(*before), needed, "table")
            _scale_fonts(frame, self._styles.of(self._part, frame), max(needed, fitting.SMALLEST))

    def cells(self, frame: Node) -> list[list[Paragraph]]:
        styles = self._styles.of(self._part, frame)
        return [measured(cell, styles) for cell in frame.descendants("a:tc")]

    @functools.cached_property
    def _slide(self) -> Slide:
        """With the places of its shapes, and of the pictures and lines that its templates show."""
        rects: list[Rect | None] = []
        groups = _Groups()

        def own(shape: Node) -> None:
            rects.append(groups.rect(self._styles.of(self._part, shape).shapes))

        def of_template(shape: Node) -> None:
            rects.append(None if kind_of(shape) else groups.rect([shape]))

        templates = (template.part for template in self._styles.templates(self._part))
        for part, handler in {self._part: own, **dict.fromkeys(templates, of_template)}.items():
            shapes = dict.fromkeys(("p:sp", "p:pic", "p:graphicFrame", "p:cxnSp"), handler)
            scan(self._package, part, groups.rules() | Rules(shapes))
        return Slide(self._size, [*filter(None, rects)])


def measured(body: Node, styles: ShapeStyles) -> list[Paragraph]:
    """The paragraphs inside a node. Each counts as set in the font of its longest run."""
    paragraphs = []
    for node in body.descendants("a:p"):
        pieces, layout = dict(texts(node)), styles.of_paragraph(node)
        look = styles.of_run(max(pieces, key=lambda run: len(pieces[run]), default=None), layout)
        if not pieces:
            look = [*filter(None, [node.find("a:endParaRPr")]), *look]
        size, text = max(number(look, "sz", _USUAL_SIZE), 100) / 100, "".join(pieces.values())
        paragraphs.append(
            Paragraph(
                text.upper() if first(look, "cap") == "all" else text,
                size,
                styles.font(look),
                first(look, "b") in ("1", "true"),
                number(layout, "marL") / POINT,
                _spacing(layout, "a:lnSpc", size) or 1,
                fitting.line_height(size)
                * (_spacing(layout, "a:spcBef", size) + _spacing(layout, "a:spcAft", size)),
            )
        )
    return paragraphs


def _spacing(layout: list[Node], name: str, size: float) -> float:
    """In lines."""
    setting = next(filter(None, (each.find(name) for each in layout)), None)
    if points := path(setting, "a:spcPts"):
        return number([points], "val") / 100 / fitting.line_height(size)
    return number([path(setting, "a:spcPct")], "val") / _WHOLE


def _box(rect: Rect, settings: list[Node], overflow: Overflow, alignment: str) -> Box:
    left, right, top, bottom = (number(settings, f"{s}Ins", p) / POINT for s, p in _PADDING.items())
    if first(settings, "vert") not in ("", "horz"):
        rect, overflow = rect._replace(width=rect.height, height=rect.width), "closed"
    if (columns := number(settings, "numCol", 1)) > 1:
        rect = rect._replace(width=rect.width / columns, height=rect.height * columns)
    wraps = first(settings, "wrap") != "none"
    sides = (_SIDES.get(each, "start") for each in (alignment, first(settings, "anchor")))
    return Box(rect, (left + right, top + bottom), wraps, overflow, *sides)


def _overflow(fit: Node, shapes: list[Node]) -> Overflow:
    if fit.name == "a:spAutoFit":
        return "grows"
    looks = filter(None, (each.find("p:spPr") for each in shapes))
    is_drawn = shapes[0].find("p:style") or any(any(each.descendants(*_FILLS)) for each in looks)
    return "closed" if is_drawn or fit.name == "a:normAutofit" else "spill"


def _scale_fonts(body: Node, styles: ShapeStyles, factor: float) -> None:
    for paragraph in body.descendants("a:p"):
        layout = styles.of_paragraph(paragraph)
        for run, _ in texts(paragraph):
            size = number(styles.of_run(run, layout), "sz", _USUAL_SIZE)
            run.ensure("a:rPr").set("sz", str(max(int(size * factor) // 10 * 10, 100)))


def _table_height(frame: Node, cells: list[list[Paragraph]], scale: float = 1) -> float:
    widths = [number([column], "w") / POINT for column in frame.descendants("a:gridCol")]
    remaining = iter(cells)

    def heights(row: Node) -> Iterator[float]:
        yield number([row], "h") / POINT
        for at, (cell, paragraphs) in enumerate(
            zip(row.descendants("a:tc"), remaining, strict=False)
        ):
            margins = [cell.find("a:tcPr")]
            left, right, top, bottom = (
                number(margins, f"mar{side.upper()}", usual) / POINT
                for side, usual in _PADDING.items()
            )
            width = sum(widths[at : at + int(number([cell], "gridSpan", 1))]) - left - right
            rows = max(number([cell], "rowSpan", 1), 1)
            yield (fitting.height(paragraphs, width, scale) + top + bottom) / rows

    return sum(max(heights(row)) for row in frame.descendants("a:tr"))


def _rect(place: Node, corner: str, size: str) -> Rect:
    values = zip((corner, corner, size, size), ("x", "y", "cx", "cy"), strict=True)
    return Rect(*(number([place.find(name)], attribute) / POINT for name, attribute in values))
