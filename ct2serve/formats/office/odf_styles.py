"""The styles of an OpenDocument file: what a text inherits, and the styles that we add."""

import re
from collections import ChainMap
from collections.abc import Mapping
from typing import NamedTuple

from ct2serve.formats.office.items import Look
from ct2serve.formats.office.nodes import Node, usual_name
from ct2serve.formats.office.package import ZipPackage
from ct2serve.formats.office.xmlstream import elements
from ct2serve.text.prose.styles import Languages, Style

LANGUAGE_ATTRIBUTES = {
    "western": ("fo:language", "fo:country", "fo:script", "style:rfc-language-tag"),
    **{
        kind: tuple(
            f"style:{n}-{kind}" for n in ("language", "country", "script", "rfc-language-tag")
        )
        for kind in ("asian", "complex")
    },
}
_ESCAPE = re.compile(r"_([0-7][0-9a-f])_")  # a style's id spells a space as _20_
_PROPERTIES = ("style:graphic-properties", "style:paragraph-properties", "style:text-properties")
# These bound the memory for styles. Past them, a style is known only by its name.
_MOST_STYLES = 10_000
_MOST_PROPERTIES = 120
_DEEPEST = 20

Place = tuple[Node, int]  # of some text: its element, and its index among that element's children


class OdfStyle(NamedTuple):
    key: str
    facts: Style  # an automatic style, which stands for direct formatting, has no name there
    properties: dict[str, str]
    parent: str = ""
    node: Node | None = None  # of an automatic style of a frame


class OdfStyles:
    """The styles that a part can use: the document's named ones, and its own automatic ones."""

    def __init__(self, common: "OdfStyles | None" = None) -> None:
        self._own: dict[tuple[str, str], OdfStyle] = {}  # by family and id. A default has no id.
        self._all = ChainMap(self._own, common._own if common else {})
        self._looks: dict[str, Look] = {}
        self._are_automatic = common is not None

    def add(self, node: Node) -> None:
        family, key = node.get("style:family"), node.get("style:name")
        groups = (child for child in node.elements() if child.name in _PROPERTIES)
        properties = {usual_name(k): v for each in groups for k, v in each.attributes.items()}
        is_too_much = len(self._own) >= _MOST_STYLES or len(properties) > _MOST_PROPERTIES
        if is_too_much or (family, key) in self:
            return
        name = node.get("style:display-name") or _display_name(key)
        facts, parent = _facts(name, properties), node.get("style:parent-style-name")
        is_copied = self._are_automatic and family in ("graphic", "presentation")
        if self._are_automatic:
            facts = facts._replace(name="")
        self._own[family, key] = OdfStyle(
            key, facts, properties, parent, node if is_copied else None
        )
        if self._are_automatic and family == "text":
            pairs = (*properties.items(), ("parent", parent))
            self._looks[key] = frozenset(p for p in pairs if p[1] and not _is_unseen(p[0]))

    def __contains__(self, family_and_key: tuple[str, str]) -> bool:
        return family_and_key in self._all

    def chain(self, family: str, key: str) -> list[OdfStyle]:
        """A style, and those that it inherits from."""
        chain: list[OdfStyle] = []
        while key and len(chain) < _DEEPEST:
            style = self._all.get((family, key)) or OdfStyle(key, Style(_display_name(key)), {})
            chain.append(style)
            key = style.parent
        return chain

    def default(self, family: str) -> list[OdfStyle]:
        return [style] if (style := self._all.get((family, ""))) else []

    def look(self, span: Node) -> Look:
        """LibreOffice gives the text of each editing session an automatic style of its own, and so
        cuts a sentence into spans that look the same."""
        name = span.get("text:style-name")
        by_name = {("name", name), ("classes", span.get("text:class-names"))}
        return self._looks.get(name, frozenset(by_name))


def common_styles(package: ZipPackage) -> OdfStyles:
    styles = OdfStyles()
    found = elements(package, "styles.xml", "office:styles") if "styles.xml" in package else ()
    for node in next(iter(found), Node("")).descendants("style:style", "style:default-style"):
        styles.add(node)
    return styles


def value(chain: list[OdfStyle], name: str) -> str:
    return next(filter(None, (style.properties.get(name) for style in chain)), "")


class AddedStyles:
    """The automatic styles that the text of a part needs.

    They stand before that text in the file, so one pass asks for them and the next writes them.
    """

    def __init__(self) -> None:
        self._wanted: dict[tuple[str, str, tuple[tuple[str, str], ...]], str] = {}
        self._bases: dict[str, Node | None] = {}
        self._has_place = False

    def name(self, styles: OdfStyles, family: str, base: str, changes: Mapping[str, str]) -> str:
        """Of a style like `base` but for these properties, or `base` if none can be added."""
        if (key := (family, base, tuple(changes.items()))) not in self._wanted:
            if not self._has_place or len(self._wanted) >= _MOST_STYLES:
                return base
            name = f"ct2serve{len(self._wanted) + 1}"
            while (family, name) in styles:  # the file may be a translation itself
                name += "a"
            self._wanted[key] = name
            self._bases[name] = next((style.node for style in styles.chain(family, base)), None)
        return self._wanted[key]

    def apply(self, styles: OdfStyles, place: Place, properties: Mapping[str, str]) -> None:
        """Put the text at this place in a span with these properties."""
        parent, at = place
        if isinstance(text := parent.children[at], str) and (
            name := self.name(styles, "text", "", properties)
        ):
            parent.children[at] = span = parent.new("text:span", text)
            span.set("text:style-name", name)

    def write(self, parent: Node) -> None:
        """A handler for the end of `office:automatic-styles`."""
        self._has_place = True
        for (family, base, changes), name in self._wanted.items():
            if automatic := self._bases[name]:  # no style can inherit from such a one
                style = automatic.copy()
            else:
                (style := parent.new("style:style")).set("style:family", family)
                if base:
                    style.set("style:parent-style-name", base)
            style.set("style:name", name)
            properties = style.ensure(
                f"style:{'text' if family == 'text' else 'graphic'}-properties"
            )
            for attribute, setting in changes:
                properties.set(attribute, setting)
            parent.children.append(style)


def language_properties(script: str, code: str) -> dict[str, str]:
    language, _, country = code.partition("-")
    names = LANGUAGE_ATTRIBUTES[script]
    return {names[0]: language, names[1]: country or "none"} if code else {}


def _facts(name: str, properties: dict[str, str]) -> Style:
    def language(script: str) -> str:
        code, country = (properties.get(each, "") for each in LANGUAGE_ATTRIBUTES[script][:2])
        return f"{code}-{country}" if code and country not in ("", "none") else code

    display = properties.get("text:display")
    return Style(
        name,
        properties.get("style:font-name") or properties.get("fo:font-family", ""),
        Languages(*map(language, Languages._fields)),
        display == "none" if display else None,
    )


def _display_name(key: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), key)


def _is_unseen(attribute: str) -> bool:
    return attribute.startswith(("officeooo:", "xmlns")) or any(
        word in attribute for word in ("language", "country")
    )
