"""Word documents."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.language_tags import Language
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office import ooxml
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.word_paragraph import read_paragraph
from ct2serve.formats.office.xmlstream import Rules
from ct2serve.text.unit import Role

_LOCATIONS = {
    "header": "a header",
    "footer": "a footer",
    "footnotes": "the footnotes",
    "endnotes": "the endnotes",
    "comments": "the comments",
    "numbering": "a list's numbering",
    **dict.fromkeys(ooxml.DRAWINGS, "a chart or diagram"),
}
_NOTES = ("footnote", "endnote", "comment")
_LIST_NUMBER = re.compile(r"(%\d(?:\W?%\d)*)")
_LANGUAGE_ATTRIBUTES = {"western": "w:val", "asian": "w:eastAsia", "complex": "w:bidi"}
# Word insists on the schema's order of properties. These follow the ones that we add.
_AFTER_LANG = (
    "w:eastAsianLayout", "w:specVanish", "w:oMath", "w:rPrChange", "?:glow", "?:shadow",
    "?:reflection", "?:textOutline", "?:textFill", "?:scene3d", "?:props3d", "?:ligatures",
    "?:numForm", "?:numSpacing", "?:stylisticSets", "?:cntxtAlts",
)  # fmt: skip
_AFTER_RTL = ("w:cs", "w:em", "w:lang", *_AFTER_LANG)
_AFTER_BIDI = (
    "w:adjustRightInd", "w:snapToGrid", "w:spacing", "w:ind", "w:contextualSpacing",
    "w:mirrorIndents", "w:suppressOverlap", "w:jc", "w:textDirection", "w:textAlignment",
    "w:textboxTightWrap", "w:outlineLvl", "w:divId", "w:cnfStyle", "w:rPr", "w:sectPr",
    "w:pPrChange",
)  # fmt: skip


def read(file: BinaryIO, options: FileOptions) -> Document:
    package = ZipPackage(file, ".docx", options)
    main = ooxml.main_part(package, "w:document")
    others = list(ooxml.related(package, main, (*_LOCATIONS, "styles"), {main}))
    has_styles = any(relation.kind == "styles" for relation in others)
    # A content control may show a property, such as the title, which Word then fills in again.
    shown_properties: set[str] = set()

    def note_property(binding: Node) -> None:
        for name in ("title", "subject", "description"):
            if "coreProperties" in binding.get("w:xpath") and name in binding.get("w:xpath"):
                shown_properties.add(f"dc:{name}")

    def parts(editor: Editor) -> Iterator[XmlPart]:
        binding = Rules(starts={"w:dataBinding": note_property})
        numbering = Rules(starts={"w:p": editor.numbering("paragraph")})
        ooxml.report_embedded(package, main, editor, "the document")
        yield XmlPart(main, "the document", _text_rules(editor, binding | numbering, has_styles))
        for _, kind, name in others:
            if kind == "styles":
                yield XmlPart(name, "the styles", _style_rules(editor), declares_language=True)
            else:
                ooxml.report_embedded(package, name, editor, _LOCATIONS[kind])
                yield XmlPart(name, _LOCATIONS[kind], _text_rules(editor, binding, has_styles))
        shown = Rules(dict.fromkeys(shown_properties, editor.element))
        yield from ooxml.properties_part(package, editor, shown)

    return read_package(package, parts)


def _text_rules(editor: Editor, more: Rules, has_styles: bool) -> Rules:
    def paragraph(node: Node) -> None:
        location = editor.location
        rules.apply_inside(node)  # text boxes, descriptions of pictures, and languages
        editor.location = location
        changed = editor.paragraph(node, read_paragraph(node))
        if editor.language and changed:
            _set_direction(node, editor.language.right_to_left)
        if editor.language and not has_styles:
            for run in node.descendants("w:r"):
                _set_language(run.ensure("w:rPr").ensure("w:lang", _AFTER_LANG), editor.language)

    def note(node: Node) -> None:
        if node.get("w:type") in ("", "normal"):  # the others are the lines above the notes
            numberings[node.name](node)

    def list_label(node: Node) -> None:
        """Such as "Chapter %1", where %1 is the number."""
        if label := node.get("w:val"):
            node.set("w:val", editor.text(label, _LIST_NUMBER, Role.WORD))

    numberings = {f"w:{kind}": editor.numbering(kind) for kind in _NOTES}
    watermark = editor.attributes("string")
    starts = {"w:lvlText": list_label, "v:textpath": watermark, **dict.fromkeys(numberings, note)}
    own = Rules({"w:p": paragraph}, starts)
    rules = ooxml.drawing_rules(editor) | _language_rules(editor) | own | more
    return rules


def _language_rules(editor: Editor) -> Rules:
    if not (language := editor.language):
        return Rules()
    return Rules(starts={"w:lang": lambda node: _set_language(node, language)})


def _style_rules(editor: Editor) -> Rules:
    """Make the target the default language, and that of every style that names one."""
    rules = _language_rules(editor)

    def styles(node: Node) -> None:
        defaults = node.ensure("w:docDefaults").ensure("w:rPrDefault").ensure("w:rPr")
        defaults.ensure("w:lang", _AFTER_LANG)
        rules.apply_inside(node)

    return Rules({"w:styles": styles})


def _set_language(node: Node, language: Language) -> None:
    node.set("w:val", language.locale)
    node.set(_LANGUAGE_ATTRIBUTES[language.script_class], language.locale)


def _set_direction(paragraph: Node, right_to_left: bool) -> None:
    if right_to_left:
        paragraph.ensure("w:pPr").ensure("w:bidi", _AFTER_BIDI).unset("w:val")
        for run in paragraph.descendants("w:r"):
            run.ensure("w:rPr").ensure("w:rtl", _AFTER_RTL).unset("w:val")
    else:
        for properties in paragraph.descendants("w:pPr", "w:rPr"):
            if marker := properties.find("w:bidi") or properties.find("w:rtl"):
                marker.set("w:val", "0")
