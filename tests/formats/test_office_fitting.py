"""Text that outgrows its box on a slide is set to shrink, with a warning."""

import io

import pptx
import pytest
from pptx.enum.text import MSO_AUTO_SIZE
from pptx.util import Cm, Pt

from support.office_reading import parts, read, tree
from support.office_samples import odf_file, saved

LINE = "The dog sleeps in the garden"
LONGER = "Der alte Hund schläft den ganzen Tag lang in unserem Garten"


def grown(data, suffix, translation=LONGER):
    """The file with this translation of `LINE`, and the location and message of each warning."""
    document, output = read(data, suffix), io.BytesIO()
    contents = [translation if unit.text == LINE else unit.content for unit in document.units]
    warnings = document.write(contents, output)
    assert {each.notice.code for each in warnings} <= {"text_grew"}
    return output.getvalue(), [(each.location, each.notice.message) for each in warnings]


def deck_with_a_box(size=MSO_AUTO_SIZE.NONE, wraps=True, top=5, is_filled=True, neighbour=None):
    """The box is on the second slide, and holds `LINE` with little room to spare."""
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    box = shapes.add_textbox(Cm(1), Cm(top), Cm(12), Cm(1.1))
    box.text_frame.text, box.text_frame.auto_size, box.text_frame.word_wrap = LINE, size, wraps
    if is_filled:
        box.fill.solid()
    if neighbour:
        shapes.add_shape(1, *map(Cm, neighbour), Cm(3), Cm(3))
    return saved(deck)


def shape(data, slide=1):
    return pptx.Presentation(io.BytesIO(data)).slides[slide].shapes[0]


def scale(text_shape):
    (fit,) = text_shape.text_frame._bodyPr
    assert text_shape.text_frame.auto_size == MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
    return int(fit.get("fontScale")) / 100_000


@pytest.mark.parametrize(
    "box",
    [
        {},
        {"size": MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE},
        {"size": MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT, "neighbour": (2, 6.2)},
        {"size": MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT, "top": 17.5},
        {"is_filled": False, "neighbour": (2, 6.2)},
    ],
    ids=["fixed", "shrinking", "grows into a shape", "grows off the slide", "spills on a shape"],
)
def test_the_file_states_the_scale_since_powerpoint_computes_none_on_opening(box):
    data, ((location, message),) = grown(deck_with_a_box(**box), ".pptx")
    assert 0.6 < scale(shape(data)) < 0.75
    assert location == "slide 2"
    assert f"'{LINE}' grew" in message and f"{scale(shape(data)):.0%}" in message


@pytest.mark.parametrize(
    ("box", "translation"),
    [
        ({}, "Der Hund schläft in dem Garten"),
        ({"size": MSO_AUTO_SIZE.SHAPE_TO_FIT_TEXT, "neighbour": (15, 6.2)}, LONGER),
        ({"is_filled": False}, LONGER),
        ({"wraps": False}, LONGER),
        ({"top": 30}, LONGER),
    ],
    ids=["it fits", "room below", "no edge shows", "room beside", "off the slide"],
)
def test_nothing_happens_where_there_is_room(box, translation):
    source = deck_with_a_box(**box)
    data, warnings = grown(source, ".pptx", translation)
    assert not warnings
    assert shape(data).text_frame._bodyPr.xml == shape(source).text_frame._bodyPr.xml
    assert shape(data).text_frame.paragraphs[0].runs[0].font.size is None


def test_text_shrinks_to_half_at_most():
    data, ((_, message),) = grown(deck_with_a_box(), ".pptx", " ".join([LONGER] * 9))
    assert scale(shape(data)) == 0.5
    assert "may not fit" in message


def test_a_placeholder_has_the_place_and_size_of_its_master():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = slide.placeholders[1].text = LINE
    slide.notes_slide.notes_text_frame.text = LINE
    data, warnings = grown(saved(deck), ".pptx")
    title, body = pptx.Presentation(io.BytesIO(data)).slides[0].shapes
    assert len(warnings) == 1 and 0.7 < scale(title) < 0.85
    assert body.text_frame.auto_size is None


def test_a_box_has_the_scale_of_its_group():
    deck = pptx.Presentation(io.BytesIO(deck_with_a_box()))
    shapes = deck.slides[1].shapes
    shapes.add_group_shape([shapes[0]]).width = Cm(22)
    assert not grown(saved(deck), ".pptx")[1]


def test_a_line_that_does_not_wrap_gets_a_smaller_font():
    data, warnings = grown(deck_with_a_box(wraps=False, neighbour=(14, 4)), ".pptx")
    assert len(warnings) == 1
    assert Pt(11) < shape(data).text_frame.paragraphs[0].runs[0].font.size < Pt(14)


@pytest.mark.parametrize(("top", "shrinks"), [(2, False), (16, True)])
def test_a_table_gets_smaller_fonts_if_it_would_run_off_the_slide(top, shrinks):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for cell in shapes.add_table(2, 1, Cm(1), Cm(top), Cm(12), Cm(2.2)).table.iter_cells():
        cell.text = LINE
    data, warnings = grown(saved(deck), ".pptx")
    size = shape(data, 0).table.cell(1, 0).text_frame.paragraphs[0].runs[0].font.size
    assert [message.startswith("The table") for _, message in warnings] == [True] * shrinks
    assert size < Pt(14) if shrinks else size is None


def impress_deck(properties, content=f"<draw:text-box><text:p>{LINE}</text:p></draw:text-box>"):
    """Two frames share a style. The second, at the foot of the slide, holds the content."""

    def frame(top, inner):
        place = f'svg:x="1cm" svg:y="{top}cm" svg:width="12cm" svg:height="1.1cm"'
        return f'<draw:frame draw:style-name="gr1" {place}>{inner}</draw:frame>'

    short = frame(1, "<draw:text-box><text:p>Short</text:p></draw:text-box>")
    style = (
        '<style:style style:name="gr1" style:family="graphic">'
        f'<style:graphic-properties draw:fill="solid" {properties}/></style:style>'
    )
    body = f"<draw:page/><draw:page>{short}{frame(19.3, content)}</draw:page>"
    return odf_file(body, style, kind="presentation")


def test_an_opendocument_frame_gets_a_style_of_its_own_that_shrinks():
    data, warnings = grown(impress_deck('draw:auto-grow-height="false"'), ".odp")
    root = tree(parts(data)["content.xml"])
    assert [location for location, _ in warnings] == ["slide 2"]
    shrinking = '//style:style[*/@style:shrink-to-fit = "true"][*/@draw:fill = "solid"]/@style:name'
    shrunk = root.xpath(f"//draw:frame[@draw:style-name = {shrinking}]", namespaces=root.nsmap)
    assert ["".join(frame.itertext()) for frame in shrunk] == [LONGER]


def test_an_opendocument_table_gets_smaller_fonts():
    cell = f"<table:table-cell><text:p>{LINE}</text:p></table:table-cell>"
    table = f"<table:table><table:table-row>{cell}</table:table-row></table:table>"
    data, warnings = grown(impress_deck("", table), ".odp")
    root = tree(parts(data)["content.xml"])
    of_span = "//style:style[@style:name = //text:span/@text:style-name]/*/@fo:font-size"
    (size,) = root.xpath(of_span, namespaces=root.nsmap)
    assert len(warnings) == 1 and 10 < float(size.removesuffix("pt")) < 14
