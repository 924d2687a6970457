"""The facts about the runs of a Word document: their styles, and the fields that they stand in."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

from ct2serve.formats.office.nodes import Node
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import Rules, elements
from ct2serve.text.prose.styles import Languages, Run, Style

LANGUAGE_ATTRIBUTES = Languages("w:val", "w:eastAsia", "w:bidi")
_OFF = ("0", "false", "off")
_MOST_STYLES = 10_000
_DEEPEST = 20  # styles that are based on one another, and fields inside one another
_LONGEST_INSTRUCTION = 200  # what follows is a citation's data


class WordStyles:
    """The named styles of a document. `part` holds them, and is empty if there is no such part."""

    def __init__(self, package: ZipPackage, part: str, theme_fonts: dict[str, str]) -> None:
        self._theme_fonts = theme_fonts
        self._styles: dict[str, tuple[Style, str]] = {}  # by id, with the id that it is based on
        self._usual_paragraph = ""
        self.default = Style()
        self._chain = functools.lru_cache(maxsize=1024)(self._with_ancestors)
        for node in elements(package, part, "w:rPrDefault", "w:style") if part else ():
            style = self._style(node.find("w:rPr"))
            if node.name == "w:rPrDefault":
                self.default = style
            elif len(self._styles) < _MOST_STYLES:
                key = node.get("w:styleId")
                named = style._replace(name=_value(node, "w:name") or key)
                self._styles[key] = named, _value(node, "w:basedOn")
                if node.get("w:type") == "paragraph" and node.get("w:default") in ("1", "true"):
                    self._usual_paragraph = key

    def names(self, paragraph: Node) -> tuple[str, str]:
        """The name of a paragraph's style as Word shows it, and its id."""
        key = _value(paragraph.find("w:pPr"), "w:pStyle") or self._usual_paragraph or "Normal"
        return self._chain(key)[0].name, key

    def of_paragraph(self, paragraph: Node) -> tuple[Style, ...]:
        return self._chain(self.names(paragraph)[1])

    def of_run(self, run: Node) -> tuple[Style, ...]:
        if not (properties := run.find("w:rPr")):
            return ()
        return self._style(properties), *self._chain(_value(properties, "w:rStyle"))

    def _with_ancestors(self, key: str) -> tuple[Style, ...]:
        chain: list[Style] = []
        while key and len(chain) < _DEEPEST:
            style, key = self._styles.get(key, (Style(key), ""))
            chain.append(style)
        return tuple(chain)

    def _style(self, properties: Node | None) -> Style:
        font, languages, is_hidden = "", Languages(), None
        for child in properties.elements() if properties else ():
            if (name := child.name) == "w:rFonts":
                of_theme = child.get("w:asciiTheme")[: len("major")]
                font = self._theme_fonts.get(of_theme, of_theme) or child.get("w:ascii")
            elif name == "w:lang":
                languages = Languages(*map(child.get, LANGUAGE_ATTRIBUTES))
            elif name == "w:vanish":
                is_hidden = child.get("w:val") not in _OFF
        return Style("", font, languages, is_hidden)


@dataclass
class _Field:
    instruction: str = ""


class WordRuns:
    """Reads the paragraphs of one part in their order, since a field may hold several."""

    def __init__(self, styles: WordStyles) -> None:
        self._styles = styles
        self._fields: list[_Field] = []
        self._controls: list[_Field] = []  # the content controls around the next paragraph

    def rules(self) -> Rules:
        """These follow the content controls that hold whole paragraphs."""

        def name_control(node: Node) -> None:
            if self._controls and (name := _control_name(node)):
                self._controls[-1].instruction = name

        starts = dict.fromkeys(("w:tag", "w:bibliography"), name_control)
        return Rules(
            starts={**starts, "w:sdt": lambda _: self._controls.append(_Field())},
            ends={"w:sdt": lambda _: self._controls.pop()},
        )

    def of(self, paragraph: Node) -> dict[Node, Run]:
        """The paragraph's own runs that have text, without those of a text box in it."""
        runs, inherited = {}, self._styles.of_paragraph(paragraph)
        around = tuple(control.instruction for control in self._controls)
        for node, holders in own_runs(paragraph, around):
            fields = (*holders, *(field.instruction for field in self._fields[:_DEEPEST]))
            if text := self._text(node):
                in_fields = (Style(field=field) for field in fields if field)
                styles = (*self._styles.of_run(node), *inherited, *in_fields, self._styles.default)
                runs[node] = Run(text, styles)
        return runs

    def _text(self, run: Node) -> str:
        """This also notes the fields that start or end in the run."""
        text = ""
        for child in run.elements():
            if (name := child.name) == "w:t":
                text += child.text
            elif name == "w:instrText" and self._fields:
                field = self._fields[-1]
                field.instruction = (field.instruction + child.text)[:_LONGEST_INSTRUCTION]
            elif name == "w:fldChar" and child.get("w:fldCharType") == "begin":
                self._fields.append(_Field())
            elif name == "w:fldChar" and child.get("w:fldCharType") == "end":
                del self._fields[-1:]
        return text


def own_runs(parent: Node, holders: tuple[str, ...] = ()) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """Each run, with the names of the simple fields and content controls that hold it."""
    for child in parent.elements():
        if (name := child.name) == "w:r":
            yield child, holders
        elif name == "w:fldSimple":
            yield from own_runs(child, (*holders, child.get("w:instr")))
        elif name == "w:sdt":
            settings = (child.find("w:sdtPr") or Node("")).elements()
            yield from own_runs(child, (*holders, *filter(None, map(_control_name, settings))))
        elif name != "w:pPr":
            yield from own_runs(child, holders)


def _control_name(setting: Node) -> str:
    if setting.name in ("w:bibliography", "w:citation"):
        return setting.name.removeprefix("w:")
    return setting.get("w:val") if setting.name == "w:tag" else ""


def _value(parent: Node | None, name: str) -> str:
    child = parent.find(name) if parent else None
    return child.get("w:val") if child else ""
