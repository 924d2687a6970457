"""XLIFF 1.2 and 2. Targets are filled and marked for review, and sources never change."""

from collections.abc import Iterator
from dataclasses import dataclass

from ct2serve.bundle.errors import quoted
from ct2serve.formats.codes import Message
from ct2serve.formats.document import FileOptions, TextDocument, Unit, malformed
from ct2serve.formats.edits import LINE_END, Edits
from ct2serve.formats.keys import key_location
from ct2serve.formats.locales import is_source, replaced_notice, same_language
from ct2serve.formats.xliff_inline import InlineReader, may_translate
from ct2serve.formats.xml_tree import (
    Element,
    content,
    escape_like,
    read_tree,
    set_attributes,
    with_attributes,
)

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


def parse(text: str, options: FileOptions) -> TextDocument:
    edits = Edits(text)
    root = read_tree(edits, "XLIFF")
    if root.name != "xliff":
        problem = f"begins the element {quoted(root.tag)}. Expected xliff. Is it an .xml file?"
        raise malformed("XLIFF", edits.line(root.start), problem)
    return translate(edits, root, options)


def translate(edits: Edits, root: Element, options: FileOptions) -> TextDocument:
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
        for unit in _units(holder, may_translate(holder, True), keep_space):
            _translate_unit(file, *unit)
    return edits.document()


def _keeps_space(element: Element, inherited: bool) -> bool:
    return {"preserve": True, "default": False}.get(element.get("xml:space"), inherited)


def _units(
    parent: Element, translate: bool, keep_space: bool
) -> Iterator[tuple[Element, bool, bool]]:
    """Each unit, whether it is to be translated, and whether its white space counts."""
    for child in parent.find("file", "body", "group", "trans-unit", "unit"):
        found = child, may_translate(child, translate), _keeps_space(child, keep_space)
        yield from [found] if child.name.endswith("unit") else _units(*found)


def _translate_unit(file: _File, unit: Element, translate: bool, keep_space: bool) -> None:
    text = file.edits.text
    location = key_location([unit.get("resname") or unit.get("name") or unit.get("id")])
    reader = InlineReader(text)
    for segment in unit.find("segment", "ignorable") if file.is_version_2 else [unit]:
        if not (sources := segment.find("source", "seg-source")):
            problem = f"begins a {segment.name} with no source. Add one."
            raise malformed("XLIFF", file.edits.line(segment.start), problem)
        source, target = sources[-1], next(iter(segment.find("target")), None)
        is_filled = target is not None and _has_content(text, target)
        original = target if target and is_filled and file.keyed else source
        message = reader.message(original, translate, _keeps_space(source, keep_space))
        is_wanted = segment.name != "ignorable" and (translate or message.has_words)
        if file.foreign and is_filled:
            if not file.keyed:
                file.edits.warn(location, replaced_notice(file.declared, file.target))
        elif not (
            is_wanted and _has_content(text, source) and _is_open(file, segment, source, target)
        ):
            if file.foreign and target and "xml:lang" in target.attributes:
                set_attributes(file.edits, target, {"xml:lang": file.target})
            continue
        if is_wanted and file.is_version_2:
            set_attributes(file.edits, segment, _REVIEW_2)
        elif is_wanted and unit.get("approved") == "yes":
            set_attributes(file.edits, unit, {"approved": "no"})
        marks = _REVIEW_1 if is_wanted and not file.is_version_2 else {}
        units = [Unit(message.text, "text", location)] if is_wanted and message.has_words else []
        _fill(file, source, target, original, message, units, marks)


def _inner(text: str, element: Element) -> str:
    return text[element.inner_start : element.inner_end]


def _has_content(text: str, element: Element) -> bool:
    """Tools leave white space, or empty marks for its segments, in a target that is still to do."""
    for part in content(text, element):
        if isinstance(part, Element):
            if part.name != "mrk" or _has_content(text, part):
                return True
        elif part.strip() if isinstance(part, str) else part.written.startswith("&"):
            return True
    return False


def _is_open(file: _File, segment: Element, source: Element, target: Element | None) -> bool:
    """Whether a segment waits for a translation. A copy of the source may stand in for one."""
    if target is None:
        return True
    text = file.edits.text
    state = (segment if file.is_version_2 else target).get("state")
    if not file.foreign and (state in _FINISHED or segment.get("approved") == "yes"):
        return False
    if not _has_content(text, target):
        return True
    is_copy = _inner(text, target).split() == _inner(text, source).split()
    return is_copy and (state in _WAITING or not (state or file.declared))


def _fill(
    file: _File,
    source: Element,
    target: Element | None,
    original: Element,
    message: Message,
    units: list[Unit],
    marks: dict[str, str],
) -> None:
    """Write the translation of `original` in the target, which is made if there is none."""
    edits, text = file.edits, file.edits.text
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
    copy = _inner(text, original)
    to_xml = escape_like(copy)

    def escape(new: str) -> str:
        return LINE_END.sub(edits.newline, to_xml(new))

    def write(new: str = message.text) -> str:
        return f"{opening}{copy if new == message.text else message.write(new, escape)}</{tag}>"

    edits.fill(start, end, units, write)
