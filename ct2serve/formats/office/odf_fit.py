"""Sets the text of a frame on an OpenDocument slide to shrink, if its translation has outgrown it.

The file only says that the text shrinks. The program that shows it decides by how much. A table,
or a line that does not wrap, gets smaller fonts instead.
"""

import functools
import itertools
import re
from collections.abc import Iterator

from ct2serve.formats.office import fitting
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.fitting import Box, Overflow, Paragraph, Rect, Side, Slide
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.odf_runs import FRAMES, OdfRuns, frame_style
from ct2serve.formats.office.odf_styles import AddedStyles, OdfStyle, value
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Rules, start_tags

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt|pc|px|%)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_USUAL_SIZE = 18
_LIST_INDENT = 27  # points for each level. The true one is in the style of the list.
_CELL_PADDING = 14  # points, at the left and right together
_FONT_SIZES = ("fo:font-size", "style:font-size-asian", "style:font-size-complex")
_SIDES: dict[str, Side] = {"center": "middle", "middle": "middle", "bottom": "end", "right": "end"}
_SHRINKING = {
    "style:shrink-to-fit": "true",
    "draw:fit-to-size": "false",
    "draw:auto-grow-height": "false",
    "draw:auto-grow-width": "false",
}


class FrameFitter:
    """For one run over the slides of a presentation."""

    def __init__(
        self, package: ZipPackage, editor: Editor, runs: OdfRuns, added: AddedStyles
    ) -> None:
        self._package, self._editor, self._runs, self._added = package, editor, runs, added
        self._slide, self._is_in_notes = -1, False

    def around(self, rules: Rules) -> Rules:
        """Rules that let `rules` translate each frame, and then see to it that its text fits."""

        def frame(node: Node) -> None:
            before = self._cells(node)
            rules.apply_inside(node)
            if not self._is_in_notes and (after := self._cells(node)) != before:
                self._fit(node, before, after)

        def enter(node: Node) -> None:
            rules.starts[node.name](node)
            self._slide += node.name == "draw:page"
            self._is_in_notes = node.name == "presentation:notes"

        def leave_notes(node: Node) -> None:
            rules.ends[node.name](node)
            self._is_in_notes = False

        starts = dict.fromkeys(("draw:page", "presentation:notes"), enter)
        return rules | Rules(
            dict.fromkeys(FRAMES, frame), starts, {"presentation:notes": leave_notes}
        )

    def _cells(self, frame: Node) -> list[list[Paragraph]]:
        """The paragraphs of each cell of a table. Any other frame is one cell."""
        if not (rows := [*frame.descendants("table:table-row")]):
            return [[*self._measured(frame)]]
        return [[*self._measured(cell, row, cell)] for row in rows for cell in row.elements()]

    def _measured(self, parent: Node, *around: Node) -> Iterator[Paragraph]:
        for node, holders in _paragraphs(parent, around):
            pieces, layout = [*self._runs.pieces(node)], self._runs.inherited(node, holders)
            longest = max(pieces, key=lambda piece: len(piece.text), default=None)
            look = (longest.styles if longest else []) + layout
            spacing = _LENGTH.fullmatch(value(layout, "fo:line-height"))
            yield Paragraph(
                "".join(piece.text for piece in pieces),
                _font_size(look),
                next(filter(None, (style.facts.font for style in look)), ""),
                value(look, "fo:font-weight") == "bold",
                _LIST_INDENT * sum(holder.name == "text:list" for holder in holders),
                float(spacing[1]) / 100 if spacing and spacing[2] == "%" else 1,
                _sum(layout, "fo:margin", "top", "bottom"),
            )

    def _fit(
        self, frame: Node, before: list[list[Paragraph]], after: list[list[Paragraph]]
    ) -> None:
        rect, slide = _rect(frame), self._slides[self._slide]
        box = _box(rect, chain := self._runs.of_frame(frame))
        if is_table := any(frame.descendants("table:table")):
            old, new = _table_height(frame, before), functools.partial(_table_height, frame, after)
            needed = fitting.scale_for_table(old, new, rect, slide)
        else:
            needed = fitting.scale_to_fit(before[0], after[0], box, slide)
        if needed is None:
            return
        what = "table" if is_table else "text"
        fitting.warn_of_growth(self._editor, itertools.chain(*before), needed, what)
        if is_table or not box.wraps:
            self._scale_fonts(frame, max(needed, fitting.SMALLEST))
        elif value(chain, "style:shrink-to-fit") != "true":
            family, key, attribute = frame_style(frame)
            if name := self._added.name(self._runs.styles, family, key, _SHRINKING):
                frame.set(attribute, name)

    def _scale_fonts(self, frame: Node, factor: float) -> None:
        for node, holders in _paragraphs(frame):
            layout = self._runs.inherited(node, holders)
            for piece in [*self._runs.pieces(node)]:
                size = f"{_font_size(piece.styles + layout) * factor:.1f}pt"
                self._added.apply(self._runs.styles, piece.place, dict.fromkeys(_FONT_SIZES, size))

    @functools.cached_property
    def _slides(self) -> list[Slide]:
        """With one more at the end, for a frame that is on no slide."""
        names = ("draw:page", "presentation:notes", *FRAMES)
        page, slides = self._page_size(), []
        shapes: list[Rect] = []
        for node in start_tags(self._package, "content.xml", *names):
            if node.name in FRAMES:
                shapes.append(_rect(node))
            else:
                shapes = []
                slides += [Slide(page, shapes)] * (node.name == "draw:page")
        return [*slides, Slide(page, [])]

    def _page_size(self) -> Rect:
        """That of the slides, which are wider than high, unlike the pages of notes."""
        has_styles, name = "styles.xml" in self._package, "style:page-layout-properties"
        pages = start_tags(self._package, "styles.xml", name) if has_styles else ()
        sizes = ((_length(p.get("fo:page-width")), _length(p.get("fo:page-height"))) for p in pages)
        return Rect(0, 0, *max(sizes, key=lambda size: size[0] - size[1], default=(0, 0)))


def _paragraphs(
    parent: Node, holders: tuple[Node, ...] = ()
) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each with the elements that hold it."""
    for node in parent.elements():
        if node.name in ("text:p", "text:h"):
            yield node, holders
        else:
            yield from _paragraphs(node, (*holders, node))


def _font_size(chain: list[OdfStyle]) -> float:
    sizes = (_length(style.properties.get("fo:font-size", "")) for style in chain)
    return next((size for size in sizes if size >= 1), _USUAL_SIZE)


def _table_height(frame: Node, cells: list[list[Paragraph]], scale: float = 1) -> float:
    """Its columns count as equally wide, and its rows as equally high at the least."""
    rows, rect = max(len([*frame.descendants("table:table-row")]), 1), _rect(frame)
    columns = max(len(cells) // rows, 1)
    heights = [fitting.height(cell, rect.width / columns - _CELL_PADDING, scale) for cell in cells]
    starts = range(0, len(cells), columns)
    return sum(max(rect.height / rows, *heights[at : at + columns]) for at in starts)


def _box(rect: Rect, chain: list[OdfStyle]) -> Box:
    is_drawn = {value(chain, "draw:fill"), value(chain, "draw:stroke")} - {"", "none"}
    overflow: Overflow = "closed"
    if value(chain, "style:shrink-to-fit") != "true":
        if value(chain, "draw:auto-grow-height") != "false":
            overflow = "grows"
        elif not is_drawn:
            overflow = "spill"
    widens = value(chain, "draw:auto-grow-width") == "true"
    return Box(
        rect,
        (_sum(chain, "fo:padding", "left", "right"), _sum(chain, "fo:padding", "top", "bottom")),
        value(chain, "fo:wrap-option") != "no-wrap" and not widens,
        overflow,
        _SIDES.get(value(chain, "draw:textarea-horizontal-align"), "start"),
        _SIDES.get(value(chain, "draw:textarea-vertical-align"), "start"),
    )


def _rect(frame: Node) -> Rect:
    return Rect(*(_length(frame.get(f"svg:{name}")) for name in ("x", "y", "width", "height")))


def _sum(chain: list[OdfStyle], name: str, *sides: str) -> float:
    return sum(_length(value(chain, f"{name}-{side}") or value(chain, name)) for side in sides)


def _length(written: str) -> float:
    """In points. A percentage, or anything else that is no length, gives 0."""
    found = _LENGTH.fullmatch(written)
    return float(found[1]) * _POINTS.get(found[2], 0) if found else 0
