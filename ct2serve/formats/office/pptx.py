"""PowerPoint presentations."""

from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.fitting import Rect
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.slide_fit import POINT, SlideFitter
from ct2serve.formats.office.slide_styles import SlideStyles, number
from ct2serve.formats.office.slide_text import SlideText, paragraphs_of
from ct2serve.formats.office.xmlstream import Rules, start_tags
from ct2serve.text.prose.runs import RunJudge

_OF_A_SLIDE = {
    "notesSlide": "the notes of {}",
    "comments": "the comments on {}",
    **dict.fromkeys(ooxml.DRAWINGS, "{}"),
}
_NAMES = {
    "notesSlide": "notes",
    "comments": "comments",
    **{kind: "chart" if "chart" in kind else "diagram" for kind in ooxml.DRAWINGS},
}
_TEMPLATES = ("slideMaster", "slideLayout", "notesMaster", "handoutMaster")


def read(file: BinaryIO, options: FileOptions) -> Document:
    package = ZipPackage(file, ".pptx", options)
    main = ooxml.main_part(package, "p:presentation")
    slides, styles = _slides(package, main), SlideStyles(package, main)
    judge = RunJudge(lambda: paragraphs_of(package, slides, styles), options.source)
    stated = [next(start_tags(package, main, "p:sldSz"), None)]
    size = Rect(0, 0, number(stated, "cx") / POINT, number(stated, "cy") / POINT)

    def parts(editor: Editor) -> Iterator[XmlPart]:
        rules = ooxml.drawing_rules(editor) | Rules({"p:text": editor.element})
        text, seen = SlideText(editor, styles, judge), {main, *slides}
        for count, slide in enumerate(slides, 1):
            location = f"slide {count}"
            ooxml.report_embedded(package, slide, editor, location)
            fitter = SlideFitter(package, slide, size, styles, editor)
            yield XmlPart(slide, location, text.slide_rules(slide, fitter))
            for _, kind, name in ooxml.related(package, slide, _OF_A_SLIDE, seen):
                ooxml.report_embedded(package, name, editor, location)
                own = text.notes_rules(name) if kind == "notesSlide" else rules
                yield XmlPart(name, _OF_A_SLIDE[kind].format(location), own, names=(_NAMES[kind],))
        for relation in ooxml.related(package, main, (*_TEMPLATES, *ooxml.DRAWINGS), seen):
            yield XmlPart(
                relation.part,
                "a slide master or layout",
                _without_prompts(rules),
                names=("master",),
            )
        yield XmlPart(main, "the presentation", _language_rules(editor), declares_language=True)
        yield from ooxml.properties_part(package, editor, Rules())

    return read_package(package, parts)


def _slides(package: ZipPackage, main: str) -> list[str]:
    """The slides' parts, in the order in which they are shown."""
    by_id = {r.id: r.part for r in ooxml.relations(package, main) if r.kind == "slide"}
    ids = (node.get("r:id") for node in start_tags(package, main, "p:sldId"))
    listed = [by_id.pop(each) for each in ids if each in by_id]
    return list(dict.fromkeys([*listed, *by_id.values()]))


def _without_prompts(rules: Rules) -> Rules:
    """Skip prompts such as "Click to add a title", since no slide shows them."""

    def shape(node: Node) -> None:
        placeholder = next(node.descendants("p:ph"), None)
        if not placeholder or placeholder.get("type") in ("ftr", "hdr"):
            rules.apply_inside(node)

    return rules | Rules({"p:sp": shape})


def _language_rules(editor: Editor) -> Rules:
    """Set the language of text that is typed later."""

    def default_style(node: Node) -> None:
        if editor.language:
            defaults = node.ensure("a:defPPr").ensure("a:defRPr", before=["a:extLst"])
            defaults.set("lang", editor.language.locale)

    return Rules({"p:defaultTextStyle": default_style})
