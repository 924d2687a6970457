"""Whether a translation still fits its box on a slide, and by how much it must shrink if not.

The document's fonts are not at hand, so the size of a text is an estimate. A translation is always
allowed the room that its source took by the same estimate, so an error in that cancels out.
All lengths are in points.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor
from ct2serve.text.prose.styles import is_fixed_width_font
from ct2serve.text.stopping import check, stoppable

SMALLEST = 0.5  # of the size that its author saw. Smaller text could not be read.
_STEP = 0.025
_FONT_MARGIN = 1.1  # for fonts that we make smaller, since no program corrects our estimate of them
_LINE_HEIGHT = 1.2  # of the font's size
_MARGIN = 0.03  # of the slide, at each edge
_TOLERANCE = 2.0
_MOST_NEIGHBOURS = 2000
_LONG_LINE = 1000  # characters. A cancel is heard inside a longer one.

# The widths of characters in a font such as Arial, as shares of its size.
_WIDTHS = {
    **dict.fromkeys("ijl'’|", 0.23),
    **dict.fromkeys(" \u00a0.,:;!ftI/[]", 0.28),
    **dict.fromkeys("r-()", 0.34),
    **dict.fromkeys("cksvxyz", 0.5),
    **dict.fromkeys("mwMW%@", 0.83),
}
_SMALL_LETTER, _CAPITAL, _FIXED_WIDTH, _BOLD = 0.56, 0.69, 0.6, 1.07
_FONT_WIDTHS = {
    re.compile("(?i)narrow|condensed"): 0.82,
    re.compile("(?i)calibri|carlito|times|garamond|gill sans|candara|corbel"): 0.905,
    re.compile("(?i)verdana|dejavu|century gothic|lucida|montserrat|bookman|black"): 1.13,
}
_WORD = re.compile(r"[^ \-\u2e80-\ud7ff]*+[\-\u2e80-\ud7ff]? *+")  # a line may end after it

Side = Literal["start", "middle", "end"]
Overflow = Literal["grows", "spill", "closed"]
# The share of the free room around a box that its text may take. The picture behind a slide may
# have a footer, which is no shape, so text that spills gets only half.
_SHARE_OF_ROOM = {"grows": 1, "spill": 0.5, "closed": 0}


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def turned(self) -> "Rect":
        return Rect(self.top, self.left, self.height, self.width)


class Paragraph(NamedTuple):
    text: str  # with "\n" for a line break
    size: float
    font: str = ""
    is_bold: bool = False
    indent: float = 0
    spacing: float = 1  # of its lines
    gap: float = 0  # before and after it, together


class Box(NamedTuple):
    rect: Rect
    padding: tuple[float, float] = (0, 0)  # left and right together, and top and bottom together
    wraps: bool = True
    # "grows" with its text, lets it "spill" over an edge that nobody sees, or is "closed".
    overflow: Overflow = "closed"
    alignment: Side = "start"
    anchor: Side = "start"


class Slide(NamedTuple):
    rect: Rect
    shapes: Sequence[Rect]


def scale_to_fit(
    before: Sequence[Paragraph],
    after: Sequence[Paragraph],
    box: Box,
    slide: Slide,
    scale: float = 1,
) -> float | None:
    """The factor for the size of the translation, or None if it fits at the `scale` that it has.

    A factor below `SMALLEST * scale` means that it does not fit even at that size.
    """
    width = box.rect.width - box.padding[0]
    if width <= 0 or not _is_shown(box.rect, slide):
        return None

    def extent(paragraphs: Sequence[Paragraph], factor: float) -> float:
        if box.wraps:
            return height(paragraphs, width, factor)
        lines = ((line, each) for each in paragraphs for line in each.text.split("\n"))
        return max((p.indent + factor * _width(line, p) for line, p in lines), default=0)

    if box.wraps:
        spare = free_height(box.rect, box.anchor, slide) - box.rect.height
        room = box.rect.height + _SHARE_OF_ROOM[box.overflow] * spare
    else:
        turned = Slide(slide.rect.turned(), [*map(Rect.turned, slide.shapes[:_MOST_NEIGHBOURS])])
        room = free_height(box.rect.turned(), box.alignment, turned)
    room = max(room - box.padding[box.wraps], extent(before, scale))
    margin = 1 if box.wraps else _FONT_MARGIN
    return _largest(lambda factor: extent(after, factor) <= room + _TOLERANCE, scale, margin)


def scale_for_table(
    before: float, after: Callable[[float], float], rect: Rect, slide: Slide
) -> float | None:
    """As `scale_to_fit`. `before` is the table's height, and `after` gives it for each factor."""
    room = before + free_height(rect, "start", slide) - rect.height
    if not _is_shown(rect, slide):
        return None
    return _largest(lambda factor: after(factor) <= room + _TOLERANCE, 1, _FONT_MARGIN)


def _largest(fits: Callable[[float], bool], scale: float, margin: float) -> float | None:
    if fits(factor := scale):
        return None
    while factor >= SMALLEST * scale and not fits(factor * margin):
        factor = round(factor - _STEP * scale, 5)
    return factor


def _is_shown(rect: Rect, slide: Slide) -> bool:
    """Authors park text beside a slide. A file need not say how large its slides are."""
    x, y = rect.left + rect.width / 2, rect.top + rect.height / 2
    return not slide.rect.width or (0 <= x <= slide.rect.width and 0 <= y <= slide.rect.height)


def height(paragraphs: Iterable[Paragraph], width: float, scale: float = 1) -> float:
    """Empty paragraphs at the end take no room that anyone sees."""
    total = shown = 0.0
    for each in paragraphs:
        room = max(width - each.indent, each.size) / scale
        lines = sum(_lines(line, each, room) for line in each.text.split("\n"))
        total += lines * line_height(each.size * scale) * each.spacing + each.gap
        shown = total if each.text.strip() else shown
    return shown


def line_height(size: float) -> float:
    return size * _LINE_HEIGHT


def free_height(rect: Rect, anchor: Side, slide: Slide) -> float:
    """How high a shape may become before it meets another's edge or the margin of the slide."""
    check()
    top, bottom = rect.top, rect.top + rect.height
    margin = _MARGIN * slide.rect.height
    above, below = top - margin, slide.rect.height - margin - bottom
    for other in slide.shapes[:_MOST_NEIGHBOURS]:
        overlap = min(rect.left + rect.width, other.left + other.width) - max(rect.left, other.left)
        if other == rect or overlap <= _TOLERANCE:
            continue
        for edge in (other.top, other.top + other.height):
            if edge > (top + bottom) / 2:
                below = min(below, edge - bottom)
            else:
                above = min(above, top - edge)
    spare = {"start": below, "middle": 2 * min(above, below), "end": above}[anchor]
    return rect.height + max(spare, 0)


def warn_of_growth(editor: Editor, before: Iterable[Paragraph], share: float, what: str) -> None:
    """`what` is a text or a table, and `share` is its new size over its old."""
    start = quoted(" ".join(next((each.text for each in before if each.text.strip()), "").split()))
    if share < SMALLEST:
        outcome = "may not fit even at half its size. Shorten it, or give it more room."
    else:
        outcome = f"was set to shrink to about {share:.0%} of its size. Check how it looks."
    editor.warn_in_writing("text_grew", f"The {what} that begins with {start} grew, and {outcome}")


def _lines(text: str, paragraph: Paragraph, room: float) -> int:
    count, used = 1, 0.0
    for word in stoppable(_WORD.findall(text)):
        size = _width(word.rstrip(" "), paragraph)
        if used and size and used + size > room:
            count, used = count + 1, 0.0
        broken = max(math.ceil(size / room) - 1, 0)  # a word that is longer than a line
        count, used = count + broken, used + _width(word, paragraph) - broken * room
    return count


def _width(text: str, paragraph: Paragraph) -> float:
    if is_fixed_width_font(paragraph.font):
        return len(text) * _FIXED_WIDTH * paragraph.size
    factor = next((f for name, f in _FONT_WIDTHS.items() if name.search(paragraph.font)), 1.0)
    shares = sum(map(_character, stoppable(text) if len(text) > _LONG_LINE else text))
    return shares * paragraph.size * factor * (_BOLD if paragraph.is_bold else 1)


def _character(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return _WIDTHS.get(character, _CAPITAL if character.isupper() else _SMALL_LETTER)
