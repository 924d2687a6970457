"""OpenDocument texts and presentations."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.language_tags import Language
from ct2serve.formats.document import Document, FileOptions
from ct2serve.formats.office.editor import Editor, XmlPart, read_package
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.odf_fit import FrameFitter
from ct2serve.formats.office.odf_paragraph import read_paragraph, spell_spaces
from ct2serve.formats.office.odf_runs import OdfRuns
from ct2serve.formats.office.odf_styles import (
    LANGUAGE_ATTRIBUTES,
    AddedStyles,
    OdfStyles,
    Place,
    common_styles,
    language_properties,
)
from ct2serve.formats.office.package import ZipPackage, encrypted, resolve
from ct2serve.formats.office.xmlstream import Rules, elements, scan, start_tags
from ct2serve.text.prose.runs import RunJudge, Treatment
from ct2serve.text.prose.styles import Run

_MANIFEST = "META-INF/manifest.xml"
_LOCATIONS = {
    "styles.xml": "a header, footer or master page",
    "meta.xml": "the document's properties",
}
_PARAGRAPHS = ("text:p", "text:h")
_PLAIN_TEXTS = (
    "svg:title", "svg:desc", "presentation:header-decl", "presentation:footer-decl",
    "text:index-title-template",
)  # fmt: skip


def read_text(file: BinaryIO, options: FileOptions) -> Document:
    return _read(ZipPackage(file, ".odt", options), "text", "paragraph")


def read_presentation(file: BinaryIO, options: FileOptions) -> Document:
    return _read(ZipPackage(file, ".odp", options), "presentation", "graphic")


def _read(package: ZipPackage, kind: str, style_family: str) -> Document:
    if not package.media_type().startswith(f"application/vnd.oasis.opendocument.{kind}"):
        raise package.mislabelled()
    if _MANIFEST in package:
        _check_manifest(package)
    common, is_presentation = common_styles(package), kind == "presentation"
    added: dict[str, AddedStyles] = defaultdict(AddedStyles)  # for each part

    def body() -> Iterator[list[Run]]:
        runs = OdfRuns(OdfStyles(common), is_presentation)
        for node in elements(package, "content.xml", "style:style", *_PARAGRAPHS):
            if node.name == "style:style":
                runs.styles.add(node)
            else:
                yield [*runs.of(node).values()]

    default = "".join(style.facts.languages.western for style in common.default(style_family))
    judge = RunJudge(body, package.options.source, default)

    def rules_for(editor: Editor, name: str) -> Rules:
        runs, more = (
            OdfRuns(OdfStyles(common), is_presentation),
            _language_rules(editor, style_family),
        )
        if name == "content.xml" and not is_presentation:
            more |= Rules(starts=dict.fromkeys(_PARAGRAPHS, editor.numbering("paragraph")))
        rules = _text_rules(editor, more, runs, judge, added[name])
        if name == "content.xml" and is_presentation and editor.is_writing:
            return FrameFitter(package, editor, runs, added[name]).around(rules)
        return rules

    def parts(editor: Editor) -> Iterator[XmlPart]:
        if is_presentation and editor.is_writing:  # a trial, to learn which frames need new styles
            scan(package, "content.xml", rules_for(editor, "content.xml"))
        yield XmlPart("content.xml", "the document", rules_for(editor, "content.xml"))
        for name in package.names:
            if name in _LOCATIONS:
                yield XmlPart(
                    name, _LOCATIONS[name], rules_for(editor, name), declares_language=True
                )
            elif posixpath.basename(name) == "content.xml" != name:
                yield XmlPart(name, "a chart or other object", rules_for(editor, name))

    return read_package(package, parts)


def _check_manifest(package: ZipPackage) -> None:
    for node in start_tags(package, _MANIFEST, "manifest:file-entry", "manifest:encryption-data"):
        if node.name == "manifest:encryption-data":
            raise encrypted()
        resolve("", node.get("manifest:full-path"))  # refuses a path that leads outside


def _text_rules(
    editor: Editor, more: Rules, odf_runs: OdfRuns, judge: RunJudge, added: AddedStyles
) -> Rules:
    styles = odf_runs.styles

    def paragraph(node: Node) -> None:
        with editor.naming(*odf_runs.names(node)):
            location = editor.location
            rules.apply_inside(node)  # footnotes, comments and frames
            editor.location, skipped, runs = location, editor.skipped, odf_runs.of(node)
            treatments = editor.treatments(runs, judge)
            for place in runs:
                if treatments[place] is Treatment.KEPT:
                    keep_language(place, runs[place])
            if editor.paragraph(node, read_paragraph(node, styles, treatments)):
                spell_spaces(node)
            for place in runs if editor.skipped > skipped else ():
                keep_language(place, runs[place])

    def keep_language(place: Place, run: Run) -> None:
        """Put the text in a span that states its language, since its styles get the target."""
        if editor.language and run.text.strip():
            script = editor.language.script_class
            if own := language_properties(script, getattr(run.languages, script)):
                added.apply(styles, place, own)

    def cell(node: Node) -> None:
        """A cell with a number or a formula shows a text that is computed from it."""
        if node.get("office:value-type") in ("", "string") and not node.get("table:formula"):
            editor.attributes("office:string-value")(node)
            rules.apply_inside(node)

    def style(node: Node) -> None:
        styles.add(node)
        rules.apply_inside(node)

    blocks = {
        **dict.fromkeys(_PARAGRAPHS, paragraph),
        "table:table-cell": cell,
        "text:tracked-changes": lambda _: None,  # it holds the text that was deleted
        "style:style": style,
        **dict.fromkeys(_PLAIN_TEXTS, editor.element),
    }
    starts, ends = (
        {"draw:page": editor.numbering("slide")},
        {"office:automatic-styles": added.write},
    )
    rules = more | odf_runs.rules() | Rules(blocks, starts, ends)
    return rules


def _language_rules(editor: Editor, family: str) -> Rules:
    """Make the target the default language, and that of every style that names one."""
    if not (language := editor.language):
        return Rules()

    def properties(node: Node) -> None:
        if node.get(LANGUAGE_ATTRIBUTES[language.script_class][0]) not in ("", "zxx", "none"):
            _set_language(node, language)

    def named_styles(node: Node) -> None:
        defaults = node.descendants("style:default-style")
        if not (default := next((d for d in defaults if d.get("style:family") == family), None)):
            node.children.insert(0, default := node.new("style:default-style"))
            default.set("style:family", family)
        if language.right_to_left:
            layout = default.ensure("style:paragraph-properties", ["style:text-properties"])
            layout.set("style:writing-mode", "rl-tb")
        _set_language(default.ensure("style:text-properties", before=()), language)
        rules.apply_inside(node)

    rules = Rules(
        {"office:styles": named_styles, "dc:language": editor.declare_language},
        {"style:text-properties": properties},
    )
    return rules


def _set_language(properties: Node, language: Language) -> None:
    code, country, *more_exact = LANGUAGE_ATTRIBUTES[language.script_class]
    properties.set(code, language.code)
    properties.set(country, language.country or "none")
    for name in more_exact:
        properties.unset(name)
