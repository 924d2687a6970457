"""Word documents."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.language_tags import Language
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office import drop_caps, ooxml
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.word_paragraph import read_paragraph
from ct2serve.formats.office.word_styles import LANGUAGE_ATTRIBUTES, WordRuns, WordStyles, own_runs
from ct2serve.formats.office.xmlstream import WAIT, Rules, elements
from ct2serve.text.prose.runs import RunJudge, Treatment
from ct2serve.text.prose.shapes import is_prose
from ct2serve.text.prose.styles import Run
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
    styles_part = next((relation.part for relation in others if relation.kind == "styles"), "")
    styles = WordStyles(package, styles_part, ooxml.theme_fonts(package, main))

    def body() -> Iterator[list[Run]]:
        runs = WordRuns(styles)
        for outer in elements(package, main, "w:p"):
            yield from ([*runs.of(node).values()] for node in (outer, *outer.descendants("w:p")))

    judge = RunJudge(body, options.source, styles.default.languages.western)
    # A content control may show a property, such as the title, which Word then fills in again.
    shown_properties: set[str] = set()

    def note_property(binding: Node) -> None:
        for name in ("title", "subject", "description"):
            if "coreProperties" in binding.get("w:xpath") and name in binding.get("w:xpath"):
                shown_properties.add(f"dc:{name}")

    def parts(editor: Editor) -> Iterator[XmlPart]:
        def text_rules(more: Rules) -> Rules:
            return _text_rules(editor, more, styles, judge, has_styles=bool(styles_part))

        binding = Rules(starts={"w:dataBinding": note_property})
        numbering = Rules(starts={"w:p": editor.numbering("paragraph")})
        ooxml.report_embedded(package, main, editor, "the document")
        yield XmlPart(main, "the document", text_rules(binding | numbering))
        for _, kind, name in others:
            if kind == "styles":
                yield XmlPart(name, "the styles", _style_rules(editor), declares_language=True)
            else:
                ooxml.report_embedded(package, name, editor, _LOCATIONS[kind])
                yield XmlPart(name, _LOCATIONS[kind], text_rules(binding))
        shown = Rules(dict.fromkeys(shown_properties, editor.element))
        yield from ooxml.properties_part(package, editor, shown)

    return read_package(package, parts)


def _text_rules(
    editor: Editor, more: Rules, styles: WordStyles, judge: RunJudge, has_styles: bool
) -> Rules:
    word_runs = WordRuns(styles)
    caps: list[Node] = []  # a drop cap that waits for the rest of its paragraph

    def paragraph(node: Node) -> object:
        cap = caps.pop() if caps else None
        if drop_caps.is_drop_cap(node):
            rules.apply_inside(node)
            caps.append(node)
            return WAIT
        with drop_caps.joined(cap, node), editor.naming(*styles.names(node)):
            translate(node)
        return None

    def translate(node: Node) -> None:
        location, runs = editor.location, word_runs.of(node)
        treatments = editor.treatments(runs, judge)
        rules.apply_inside(node)  # text boxes, descriptions of pictures, and languages
        editor.location, skipped = location, editor.skipped
        caps.clear()  # one that ends a text box has no paragraph
        kept = {
            _keep_language(run, runs[run], editor.language)
            for run, treatment in treatments.items()
            if treatment is Treatment.KEPT
        }
        changed = editor.paragraph(node, read_paragraph(node, treatments))
        if editor.skipped > skipped:
            for run, facts in runs.items():
                _keep_language(run, facts, editor.language)
        elif editor.language:
            own = [run for run, _ in own_runs(node) if run.find("w:rPr") not in kept]
            if changed:
                _set_direction(node, own, editor.language.right_to_left)
            for run in () if has_styles else own:
                _set_language(run.ensure("w:rPr").ensure("w:lang", _AFTER_LANG), editor.language)

    def note(node: Node) -> None:
        if node.get("w:type") in ("", "normal"):  # the others are the lines above the notes
            numberings[node.name](node)

    def list_label(node: Node) -> None:
        """Such as "Chapter %1", where %1 is the number."""
        if (label := node.get("w:val")) and is_prose(label):  # a bullet may be the letter o
            node.set("w:val", editor.text(label, _LIST_NUMBER, Role.WORD))

    numberings = {f"w:{kind}": editor.numbering(kind) for kind in _NOTES}
    watermark = editor.attributes("string")
    starts = {"w:lvlText": list_label, "v:textpath": watermark, **dict.fromkeys(numberings, note)}
    own = Rules({"w:p": paragraph}, starts)
    rules = ooxml.drawing_rules(editor) | _language_rules(editor) | word_runs.rules() | own | more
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
    node.set(getattr(LANGUAGE_ATTRIBUTES, language.script_class), language.locale)


def _keep_language(run: Node, facts: Run, target: Language | None) -> Node:
    """State the run's languages, since its styles get the target. This returns its properties."""
    properties = run.ensure("w:rPr")
    for script in dict.fromkeys(("western", target.script_class)) if target else ():
        name = getattr(LANGUAGE_ATTRIBUTES, script)
        if code := getattr(facts.languages, script):
            properties.ensure("w:lang", _AFTER_LANG).set(name, code)
        elif mark := properties.find("w:lang"):
            mark.unset(name)
    return properties


def _set_direction(paragraph: Node, runs: list[Node], right_to_left: bool) -> None:
    if right_to_left:
        paragraph.ensure("w:pPr").ensure("w:bidi", _AFTER_BIDI).unset("w:val")
        for run in runs:
            run.ensure("w:rPr").ensure("w:rtl", _AFTER_RTL).unset("w:val")
    else:
        layout = paragraph.find("w:pPr") or Node("")
        for properties in filter(None, (layout, *(each.find("w:rPr") for each in (layout, *runs)))):
            if marker := properties.find("w:bidi") or properties.find("w:rtl"):
                marker.set("w:val", "0")
