"""XLIFF 1.2 and 2. Targets are filled and marked for review, and sources never change."""

from collections.abc import Iterator
from dataclasses import dataclass

from ct2serve.bundle.errors import quoted
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import key_location
from ct2serve.formats.locales import is_source, replaced_notice, same_language
from ct2serve.formats.xliff_inline import InlineReader, may_translate
from ct2serve.formats.xml_tree import (
    Element,
    children,
    escape_like,
    read_tree,
    set_attributes,
    with_attributes,
)
from ct2serve.text.characters import LINE_END
from ct2serve.text.unit import Content, Unit, spelled, words

# What marks new work: on the target in version 1, and on the segment in version 2.
_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_REVIEW_2 = {"state": "translated", "subState": "ct2serve:needs-review"}
_WAITING = ("new", "needs-translation", "initial")
_FINISHED = ("final", "signed-off", "reviewed")


@dataclass(frozen=True)
class _File:
    """What holds for all units of one `<file>`."""

    edits: Edits
    target: str
    is_version_2: bool
    declared: str  # the language of the targets that it has, if it says so
    foreign: bool  # those targets are in another language than the one asked for
    keyed: bool  # they are in the source language, so the sources may be mere keys


@dataclass(frozen=True)
class _SourceAndTarget:
    """A source and its target: a `<trans-unit>` in version 1, and a `<segment>` in version 2."""

    element: Element
    source: Element
    target: Element | None
    is_filled: bool  # the target has content
    original: Element  # what to translate from: the source, or in a keyed file the target


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text)
    root = read_tree(edits, "XLIFF")
    if root.name != "xliff":
        problem = f"begins the element {quoted(root.tag)}. Expected xliff. Is it an .xml file?"
        raise malformed("XLIFF", edits.line(root.start), problem)
    return read_units(edits, root, options)


def read_units(edits: Edits, root: Element, options: FileOptions) -> Document:
    is_version_2 = root.get("version").startswith("2") or "srcLang" in root.attributes
    names = ("srcLang", "trgLang") if is_version_2 else ("source-language", "target-language")
    for holder in [root] if is_version_2 else root.find("file"):
        source, declared = map(holder.get, names)
        foreign = bool(declared) and not same_language(declared, options.target)
        keyed = foreign and (same_language(declared, source) or is_source(declared, options))
        file = _File(
            edits,
            declared if declared and not foreign else options.target,
            is_version_2,
            declared,
            foreign,
            keyed,
        )
        set_attributes(edits, holder, {names[1]: file.target})
        keep_space = _keeps_space(holder, _keeps_space(root, False))
        for unit in _units(holder, may_translate(holder, True), keep_space, _file_name(holder)):
            _translate_unit(file, *unit)
    return edits.document()


def _keeps_space(element: Element, inherited: bool) -> bool:
    return {"preserve": True, "default": False}.get(element.get("xml:space"), inherited)


def _file_name(element: Element) -> str:
    """The id of a unit is unique only within its `<file>`."""
    return (element.get("original") or element.get("id")) if element.name == "file" else ""


def _units(
    parent: Element, translate: bool, keep_space: bool, file_name: str
) -> Iterator[tuple[Element, bool, bool, str]]:
    """Each unit, whether it is to be translated, whether its white space counts, and its file."""
    for child in parent.find("file", "body", "group", "trans-unit", "unit"):
        name = _file_name(child) or file_name
        found = child, may_translate(child, translate), _keeps_space(child, keep_space), name
        yield from [found] if child.name.endswith("unit") else _units(*found)


def _translate_unit(
    file: _File, unit: Element, translate: bool, keep_space: bool, file_name: str
) -> None:
    edits = file.edits
    location = key_location([unit.get("resname") or unit.get("name") or unit.get("id")])
    reader = InlineReader(edits.text)
    elements = unit.find("segment", "ignorable") if file.is_version_2 else [unit]
    for number, element in enumerate(elements):
        segment = _segment(file, element)
        keeps_space = _keeps_space(segment.source, keep_space)
        content = reader.content(segment.original, translate, keeps_space)
        has_words = any(map(str.isalpha, words(content)))
        is_wanted = element.name != "ignorable" and (translate or has_words)
        # A target in another language cannot stay, even where nothing is to be translated.
        must_go = file.foreign and segment.is_filled
        if must_go and not file.keyed:
            edits.warn(location, replaced_notice(file.declared, file.target))
        if is_wanted and (must_go or _is_open(file, segment)):
            source = Unit(content, "text", location, (file_name, unit.get("id"), number))
            _fill(file, segment, source if has_words else None, _mark_for_review(file, element))
        elif must_go:
            _fill(file, segment, None, {})
        elif file.foreign and segment.target and "xml:lang" in segment.target.attributes:
            set_attributes(edits, segment.target, {"xml:lang": file.target})


def _segment(file: _File, element: Element) -> _SourceAndTarget:
    if not (sources := element.find("source", "seg-source")):
        problem = f"begins a {element.name} with no source. Add one."
        raise malformed("XLIFF", file.edits.line(element.start), problem)
    source, target = sources[-1], next(iter(element.find("target")), None)
    is_filled = target is not None and _has_content(file.edits.text, target)
    original = target if target and is_filled and file.keyed else source
    return _SourceAndTarget(element, source, target, is_filled, original)


def _mark_for_review(file: _File, element: Element) -> dict[str, str]:
    """Mark a segment as new work. Returns the attributes that its target needs for that."""
    if file.is_version_2:
        set_attributes(file.edits, element, _REVIEW_2)
        return {}
    if element.get("approved") == "yes":
        set_attributes(file.edits, element, {"approved": "no"})
    return _REVIEW_1


def _inner(text: str, element: Element) -> str:
    return text[element.inner_start : element.inner_end]


def _has_content(text: str, element: Element) -> bool:
    """Tools leave white space, or empty marks for its segments, in a target that is still to do."""
    for part in children(text, element):
        if isinstance(part, Element):
            if part.name != "mrk" or _has_content(text, part):
                return True
        elif part.strip() if isinstance(part, str) else part.written.startswith("&"):
            return True
    return False


def _is_open(file: _File, segment: _SourceAndTarget) -> bool:
    """Whether a segment waits for a translation. A copy of the source may stand in for one."""
    text, target = file.edits.text, segment.target
    if not _has_content(text, segment.source):
        return False
    if target is None or file.foreign:
        return True
    state = (segment.element if file.is_version_2 else target).get("state")
    if state in _FINISHED or segment.element.get("approved") == "yes":
        return False
    is_copy = _inner(text, target).split() == _inner(text, segment.source).split()
    return not segment.is_filled or (
        is_copy and (state in _WAITING or not (state or file.declared))
    )


def _fill(file: _File, segment: _SourceAndTarget, unit: Unit | None, marks: dict[str, str]) -> None:
    """Write the target, which is made if there is none. With no unit, it is a copy."""
    edits, text, source, target = file.edits, file.edits.text, segment.source, segment.target
    tag = source.tag.removesuffix(source.name) + "target"
    values = {
        name: value
        for name, value in source.attributes.items()
        if name.startswith(("xmlns", "xml:space"))
    }
    if "xml:lang" in (target or source).attributes:
        values["xml:lang"] = file.target
    if target:
        start, end, opening = target.start, target.end, text[target.start : target.inner_start]
        if opening.endswith("/>"):
            opening = opening[:-2].rstrip() + ">"
    else:
        start = end = source.end
        indent = text[max(edits.line_start(source.start), source.start - 200) : source.start]
        opening = ("" if indent.strip() else edits.newline + indent) + f"<{tag}>"
    opening = with_attributes(opening, values | marks)
    copy = _inner(text, segment.original)
    to_xml = escape_like(copy)

    def escape(new: str) -> str:
        return LINE_END.sub(edits.newline, to_xml(new))

    def write(new: Content = "") -> str:
        inner = spelled(new, escape) if unit and new != unit.content else copy
        return f"{opening}{inner}</{tag}>"

    edits.fill(start, end, [unit] if unit else [], write)
