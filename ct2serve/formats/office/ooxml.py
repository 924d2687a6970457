"""What Word, PowerPoint and Excel files share: related parts, drawings, charts and properties."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats.office.editor import Editor, XmlPart
from ct2serve.formats.office.items import Atom, Item
from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import Package, resolve, too_large
from ct2serve.formats.office.runs import Run, paragraph_of
from ct2serve.formats.office.xmlstream import Rules, scan
from ct2serve.text.unit import Role

# The kinds of parts that hold drawings with text.
DRAWINGS = ("drawing", "chart", "chartEx", "chartUserShapes", "diagramData", "diagramDrawing")
_EMBEDDED = ("aFChunk", "package")
_MOST_RELATIONS = 200_000


class Relation(NamedTuple):
    id: str
    kind: str  # the last word of its type, such as slide
    part: str


def relations(package: Package, part: str) -> list[Relation]:
    """The parts that a part refers to. The package's own are those of the part ""."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    found: list[Relation] = []

    def add(node: Node) -> None:
        if node.get("TargetMode") == "External":
            return
        if (target := resolve(part, node.get("Target"))) in package:
            found.append(Relation(node.get("Id"), node.get("Type").rpartition("/")[2], target))
        if len(found) > _MOST_RELATIONS:
            raise too_large(
                f"The part {quoted(part)} of the file has more than {_MOST_RELATIONS:,} links to "
                "other parts, which is the limit. Split the document."
            )

    if listing in package:
        scan(package, listing, Rules(starts={"rel:Relationship": add}))
    return found


def main_part(package: Package, root: str) -> str:
    """The name of the document's main part, whose root element must be `root`."""

    class Found(Exception):
        """Ends the scan at the root, since the part may be long."""

    def stop(_: Node) -> None:
        raise Found

    for relation in relations(package, ""):
        if relation.kind == "officeDocument" and relation.part.endswith(".xml"):
            try:
                scan(package, relation.part, Rules(starts={root: stop}))
            except Found:
                return relation.part
    raise package.mislabelled()


def related(
    package: Package, part: str, kinds: Iterable[str], seen: set[str]
) -> Iterator[Relation]:
    """The parts of these kinds that `part` leads to, directly or not, except those in `seen`."""
    waiting = [part]
    for source in waiting:
        for relation in relations(package, source):
            if relation.kind in kinds and relation.part not in seen:
                seen.add(relation.part)
                waiting.append(relation.part)
                yield relation


def report_embedded(package: Package, part: str, editor: Editor, location: str) -> None:
    editor.location = location
    for relation in relations(package, part):
        if relation.kind in _EMBEDDED:
            name = package.file_name(relation.part)
            editor.left_untranslated(f"The embedded file {name} was not translated.")


def properties_part(package: Package, editor: Editor, rules: Rules) -> Iterator[XmlPart]:
    """The part with the document's title and language. A language that it declares is changed."""
    for relation in relations(package, ""):
        if relation.kind == "core-properties":
            declared: list[Node] = []
            scan(package, relation.part, Rules(starts={"dc:language": declared.append}))
            rules = Rules({"dc:language": editor.declare_language}) | rules
            needed = bool(declared) or "cp:coreProperties" in rules.blocks
            yield XmlPart(relation.part, "the document's properties", rules, needed)
            return


def drawing_rules(editor: Editor, cell_text: Callable[[str], str] | None = None) -> Rules:
    """For DrawingML, the text of slides, shapes, diagrams and charts.

    A chart keeps a copy of the cells that label it, which `cell_text` translates if it is given.
    """

    def paragraph(node: Node) -> None:
        items = [item for child in node.elements() for item in _drawing_items(child)]
        changed = editor.paragraph(node, paragraph_of(node, items))
        if not (language := editor.language):
            return
        for run in node.descendants("a:r"):
            run.ensure("a:rPr")
        for properties in node.descendants("a:rPr", "a:endParaRPr"):
            properties.set("lang", language.locale)
        layout = node.find("a:pPr")
        if changed and (language.right_to_left or (layout and layout.get("rtl"))):
            node.ensure("a:pPr").set("rtl", str(int(language.right_to_left)))

    def labels(node: Node) -> None:
        for value in node.descendants("c:v"):
            value.children = [(cell_text or editor.text)(value.text)]

    def series_name(node: Node) -> None:
        if value := node.find("c:v"):
            editor.element(value)
        rules.apply_inside(node)

    rules = Rules(
        blocks={
            "a:p": paragraph,
            "c:tx": series_name,
            **dict.fromkeys(("c:strCache", "c:strLit", "c:multiLvlStrCache"), labels),
        },
        starts=dict.fromkeys(
            ("wp:docPr", "p:cNvPr", "xdr:cNvPr"), editor.attributes("descr", "title")
        ),
    )
    return rules


def _drawing_items(node: Node) -> list[Item]:
    if node.name == "a:r" and (text := node.find("a:t")):
        return Run(node).items(text.text)
    roles = {"a:pPr": Role.BREAK, "a:endParaRPr": Role.BREAK, "a:br": Role.LINE_BREAK}
    return [Atom(roles.get(node.name, Role.WORD), [node])]
