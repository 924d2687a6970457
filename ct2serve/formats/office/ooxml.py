"""What Word, PowerPoint and Excel files share: related parts, drawings, charts and properties."""

import itertools
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor, XmlPart
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage, resolve, too_large
from ct2serve.formats.office.runs import read_runs
from ct2serve.formats.office.xmlstream import Rules, elements, start_tags
from ct2serve.text.prose.runs import RunJudge, Treatment
from ct2serve.text.prose.styles import Run
from ct2serve.text.unit import Role

# The kinds of parts that hold drawings with text.
DRAWINGS = ("drawing", "chart", "chartEx", "chartUserShapes", "diagramData", "diagramDrawing")
_EMBEDDED = ("aFChunk", "package")
_MOST_RELATIONS = 200_000


class Relation(NamedTuple):
    id: str
    kind: str  # the last word of its type, such as slide
    part: str


def relations(package: ZipPackage, part: str) -> list[Relation]:
    """The parts that a part refers to. The part "" stands for the package itself."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    found: list[Relation] = []
    for node in start_tags(package, listing, "rel:Relationship") if listing in package else ():
        if node.get("TargetMode") == "External":
            continue
        if (target := resolve(part, node.get("Target"))) in package:
            found.append(Relation(node.get("Id"), node.get("Type").rpartition("/")[2], target))
        if len(found) > _MOST_RELATIONS:
            raise too_large(
                f"The part {quoted(part)} of the file has more than {_MOST_RELATIONS:,} links to "
                "other parts, which is the limit. Split the document."
            )
    return found


def main_part(package: ZipPackage, root: str) -> str:
    """The name of the document's main part, whose root element must be `root`."""
    for _, kind, name in relations(package, ""):
        is_main = kind == "officeDocument" and name.endswith(".xml")
        if is_main and any(start_tags(package, name, root)):
            return name
    raise package.mislabelled()


def related(
    package: ZipPackage, part: str, kinds: Iterable[str], seen: set[str]
) -> Iterator[Relation]:
    """The parts of these kinds that `part` leads to, directly or not, except those in `seen`."""
    waiting = [part]
    for source in waiting:
        for relation in relations(package, source):
            if relation.kind in kinds and relation.part not in seen:
                seen.add(relation.part)
                waiting.append(relation.part)
                yield relation


def report_embedded(package: ZipPackage, part: str, editor: Editor, location: str) -> None:
    editor.location = location
    for relation in relations(package, part):
        if relation.kind in _EMBEDDED:
            name = package.file_name(relation.part)
            editor.left_untranslated(f"The embedded file {name} was not translated.")


def properties_part(package: ZipPackage, editor: Editor, rules: Rules) -> Iterator[XmlPart]:
    """The part with the document's title and language. A language that it declares is changed."""
    for relation in relations(package, ""):
        if relation.kind == "core-properties":
            declares = any(start_tags(package, relation.part, "dc:language"))
            rules = Rules({"dc:language": editor.declare_language}) | rules
            needed = declares or "cp:coreProperties" in rules.blocks
            yield XmlPart(relation.part, "the document's properties", rules, needed)
            return


def theme_fonts(package: ZipPackage, part: str) -> dict[str, str]:
    """The fonts of a part's theme: `major` for headings, and `minor` for other text."""
    themes = [relation.part for relation in relations(package, part) if relation.kind == "theme"]
    fonts = elements(package, themes[0], "a:majorFont", "a:minorFont") if themes else ()
    return {
        font.name.removeprefix("a:").removesuffix("Font"): latin.get("typeface")
        for font in itertools.islice(fonts, 2)
        if (latin := font.find("a:latin"))
    }


def drawing_paragraph(
    editor: Editor, node: Node, runs: Mapping[Node, Run], judge: RunJudge | None
) -> None:
    """Translate a paragraph of DrawingML. What is kept or skipped stays in its own language."""
    treatments, skipped = editor.treatments(runs, judge) if judge else {}, editor.skipped
    kept = {
        run.ensure("a:rPr"): runs[run].language
        for run, treatment in treatments.items()
        if treatment is Treatment.KEPT
    }
    changed = editor.paragraph(node, read_runs(node, Role.WORD, treatments))
    if editor.skipped > skipped:
        kept = {run.ensure("a:rPr"): facts.language for run, facts in runs.items()}
    for properties in filter(kept.get, kept):
        properties.set("lang", kept[properties])
    if editor.skipped > skipped or not (language := editor.language):
        return
    for run in node.descendants("a:r"):
        run.ensure("a:rPr")
    for properties in node.descendants("a:rPr", "a:endParaRPr"):
        if properties not in kept:
            properties.set("lang", language.locale)
    layout = node.find("a:pPr")
    if changed and (language.right_to_left or (layout and layout.get("rtl"))):
        node.ensure("a:pPr").set("rtl", str(int(language.right_to_left)))


def drawing_rules(editor: Editor, cell_text: Callable[[str], str] | None = None) -> Rules:
    """For DrawingML, the text of slides, shapes, diagrams and charts.

    A chart keeps a copy of the cells that label it, which `cell_text` translates if it is given.
    """

    def labels(node: Node) -> None:
        for value in node.descendants("c:v"):
            value.children = [(cell_text or editor.text)(value.text)]

    def series_name(node: Node) -> None:
        if value := node.find("c:v"):
            editor.element(value)
        rules.apply_inside(node)

    rules = Rules(
        blocks={
            "a:p": lambda node: drawing_paragraph(editor, node, {}, None),
            "c:tx": series_name,
            **dict.fromkeys(("c:strCache", "c:strLit", "c:multiLvlStrCache"), labels),
        },
        starts=dict.fromkeys(
            ("wp:docPr", "p:cNvPr", "xdr:cNvPr"), editor.attributes("descr", "title")
        ),
    )
    return rules
