"""Sets the text of a frame on an OpenDocument slide to shrink, if its translation has outgrown it.

The file only says that the text shrinks. The program that shows it decides by how much.
"""

import functools
import re
from collections.abc import Iterator

from ct2serve.formats.office import fitting
from ct2serve.formats.office.editor import Editor
from ct2serve.formats.office.fitting import Box, Paragraph, Rect, Side, Slide
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.odf_runs import FRAMES, OdfRuns, frame_style
from ct2serve.formats.office.odf_styles import AddedStyles, OdfStyle, value
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Rules, start_tags

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt|pc|px|%)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_USUAL_SIZE = 18
_LIST_INDENT = 27  # points for each level. The true one is in the style of the list.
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
        cells = [*frame.descendants("table:table-cell", "table:covered-table-cell")]
        return [[*self._measured(cell, 0)] for cell in cells or [frame]]

    def _measured(self, parent: Node, depth: int) -> Iterator[Paragraph]:
        for node in parent.elements():
            if node.name not in ("text:p", "text:h"):
                yield from self._measured(node, depth + (node.name == "text:list"))
                continue
            pieces, layout = [*self._runs.pieces(node)], self._runs.inherited(node, depth)
            longest = max(pieces, key=lambda piece: len(piece.text), default=None)
            look = (longest.styles if longest else []) + layout
            sizes = (_length(style.properties.get("fo:font-size", "")) for style in look)
            spacing = _LENGTH.fullmatch(value(layout, "fo:line-height"))
            yield Paragraph(
                "".join(piece.text for piece in pieces),
                next((size for size in sizes if size >= 1), _USUAL_SIZE),
                next(filter(None, (style.facts.font for style in look)), ""),
                value(look, "fo:font-weight") == "bold",
                _LIST_INDENT * depth,
                float(spacing[1]) / 100 if spacing and spacing[2] == "%" else 1,
                _sum(layout, "fo:margin", "top", "bottom"),
            )

    def _fit(
        self, frame: Node, before: list[list[Paragraph]], after: list[list[Paragraph]]
    ) -> None:
        rect, slide = _rect(frame), self._slides[self._slide]
        if any(frame.descendants("table:table")):
            growth = self._table_height(frame, after) - self._table_height(frame, before)
            whole = [paragraph for cell in before for paragraph in cell]
            fitting.warn_if_table_grew(self._editor, whole, growth, rect, slide)
            return
        box = _box(rect, self._runs.of_frame(frame))
        if (needed := fitting.scale_to_fit(before[0], after[0], box, slide)) is None:
            return
        family, key, attribute = frame_style(frame)
        name = self._added.name(self._runs.styles, family, key, _SHRINKING) if box.wraps else key
        if name == key:
            outcome = "may now run off the slide, or over what is beside it."
        else:
            frame.set(attribute, name)
            outcome = fitting.outcome_of_shrinking(needed)
        fitting.warn_of_growth(self._editor, before[0], outcome)

    def _table_height(self, frame: Node, cells: list[list[Paragraph]]) -> float:
        """Its columns count as equally wide, and its rows as equally high at the least."""
        rows = [*frame.descendants("table:table-row")]
        columns, rect = max(len(cells) // max(len(rows), 1), 1), _rect(frame)
        heights = [fitting.height(cell, rect.width / columns) for cell in cells]
        least = rect.height / max(len(rows), 1)
        return sum(max(least, *heights[at : at + columns]) for at in range(0, len(cells), columns))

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


def _box(rect: Rect, chain: list[OdfStyle]) -> Box:
    return Box(
        rect,
        (_sum(chain, "fo:padding", "left", "right"), _sum(chain, "fo:padding", "top", "bottom")),
        value(chain, "fo:wrap-option") != "no-wrap"
        and value(chain, "draw:auto-grow-width") != "true",
        value(chain, "draw:auto-grow-height") != "false"
        and value(chain, "style:shrink-to-fit") != "true",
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
