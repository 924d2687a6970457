"""The finished entries of XLIFF 1.2 and 2, read as a stream.

An entry is a `<trans-unit>`, each segment of one that has a `<seg-source>`, or a `<segment>` of
version 2. Its target must have text, and is finished if:

- its state is `translated`, `reviewed`, `signed-off` or `final`, except that in version 2
  `translated` does not count while ct2serve's `subState` asks for a review.
- it has `approved="yes"`, and its state is not `new` or one that begins with `needs-`.
- it has no state, and is no copy of its source, has no `approved="no"`, and has no
  `state-qualifier` that calls it a suggestion, an inexact match or rejected.

Whatever has `translate="no"` is left out, as are `<alt-trans>` and other proposals. So are the
plural forms that gettext's converters and Xcode export, since one source has several of them. Of
other translations of one source, the later wins. Tags are matched between languages by their ids.
"""

import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import Element

from ct2serve.formats.document import malformed
from ct2serve.formats.memories import limits, xml_stream
from ct2serve.formats.memories.inline import Flat, Tag, entry_of, has_content
from ct2serve.formats.xliff import FINISHED, REVIEW_2
from ct2serve.formats.xliff_inline import WRAPPED
from ct2serve.text.memory import MemoryEntry
from ct2serve.text.unit import joined

USABLE = (
    "a target in another language than its source, whose state is translated, reviewed, "
    "signed-off or final. ct2serve's own translations count once they have been reviewed"
)

_KIND = "XLIFF"
_LANGUAGES_1, _LANGUAGES_2 = ("source-language", "target-language"), ("srcLang", "trgLang")
_INHERITED = (*_LANGUAGES_1, *_LANGUAGES_2, "translate", "restype", "xml:space")
_PROPOSED = re.compile(r"(?:mt|tm)-suggestion|leveraged-mt|fuzzy-match|id-match|rejected-.*")
_XCODE_PLURAL = re.compile(r"(?::dict/|plural\.)(?:zero|one|two|few|many|other)(?::dict/:string)?$")
_CODE_POINT = re.compile(r"0*(?:10|[0-9A-Fa-f])?[0-9A-Fa-f]{1,4}")


class _Segment(NamedTuple):
    source: Element
    target: Element
    marks: Mapping[str, str]  # the attributes that say how far the work on it is


def read(file: BinaryIO, tally: limits.Tally) -> Iterator[MemoryEntry]:
    for unit, line, around in xml_stream.records(file, _KIND, ("trans-unit", "unit"), _INHERITED):
        settings, is_version_2 = {**around, **unit.attrib}, unit.tag == "unit"
        holders = unit.findall("segment") if is_version_2 else [unit]
        data = {each.get("id"): _text(each) for each in unit.iter("data")}
        for holder in holders:
            tally.count(_KIND, line)
            if holder.find("source") is None:
                problem = f"begins a {unit.tag} that lacks a source. Add one."
                raise malformed(_KIND, line, problem)
            if settings.get("translate") == "no" or _is_plural_form(unit, around):
                continue
            for number, segment in enumerate(_segments(holder)):
                if number:
                    tally.count(_KIND, line)
                keep_space = segment.source.get("xml:space", settings.get("xml:space"))
                source, target = (
                    list(joined(_flat(each, data, keep_space == "preserve")))
                    for each in (segment.source, segment.target)
                )
                if _is_finished(source, target, segment.marks):
                    names = _LANGUAGES_2 if is_version_2 else _LANGUAGES_1
                    one, other = _languages(holder, names, settings, tally, line)
                    if one.lower() != other.lower():
                        yield entry_of({one: source, other: target}, _KIND, line)


def _is_plural_form(unit: Element, around: Mapping[str, str]) -> bool:
    name = unit.get("id", "")
    is_from_xcode = "|==|" in name or ":dict/" in name
    return around.get("restype") == "x-gettext-plurals" or (
        is_from_xcode and _XCODE_PLURAL.search(name) is not None
    )


def _segments(holder: Element) -> Iterator[_Segment]:
    source, target = holder.find("source"), holder.find("target")
    if source is None or target is None:
        return
    marks, segmented = {**holder.attrib, **target.attrib}, holder.find("seg-source")
    if segmented is None or not (targets := _marked_segments(target)):
        yield _Segment(source, target, marks)
        return
    for name, part in _marked_segments(segmented).items():
        if name in targets:
            yield _Segment(part, targets[name], marks)


def _marked_segments(parent: Element) -> dict[str | None, Element]:
    return {mark.get("mid"): mark for mark in parent.iter("mrk") if mark.get("mtype") == "seg"}


def _is_finished(source: Flat, target: Flat, marks: Mapping[str, str]) -> bool:
    if not has_content(source) or not has_content(target):
        return False
    if (state := marks.get("state", "")) == "new" or state.startswith("needs-"):
        return False
    if state in FINISHED or marks.get("approved") == "yes":
        return True
    if state:
        return state == "translated" and marks.get("subState") != REVIEW_2["subState"]
    is_proposed = _PROPOSED.fullmatch(marks.get("state-qualifier", ""))
    return not (is_proposed or marks.get("approved") == "no" or _words(source) == _words(target))


def _words(text: Flat) -> list[str]:
    return "".join(item for item in text if isinstance(item, str)).split()


def _languages(
    holder: Element,
    names: tuple[str, str],
    settings: Mapping[str, str],
    tally: limits.Tally,
    line: int,
) -> Iterator[str]:
    """The language of the source, and that of the target."""
    for side, name in zip(("source", "target"), names, strict=True):
        if not (written := settings.get(name) or next(holder.iterfind(side)).get("xml:lang")):
            place = "xliff" if name in _LANGUAGES_2 else "file"
            problem = f"begins an entry whose {side} has no language. Add {name} to <{place}>."
            raise malformed(_KIND, line, problem)
        yield tally.language(written, _KIND, line)


def _flat(parent: Element, data: Mapping[str | None, str], keep_space: bool) -> Iterator[str | Tag]:
    """`data` has the native spellings that version 2 keeps apart from the text, by their ids."""

    def unwrapped(text: str | None) -> str:
        return (text or "") if keep_space else WRAPPED.sub(" ", text or "")

    yield unwrapped(parent.text)
    for child in parent:
        name = child.get("id", "")
        if child.tag in ("g", "pc"):
            opening, closing = (_spelling(child, data, side) for side in ("Start", "End"))
            yield Tag("opening", opening, f"around {name}", name)
            yield from _flat(child, data, keep_space)
            yield Tag("closing", closing, f"around {name}")
        elif child.tag == "mrk":  # an annotation, which is no part of the text
            yield from _flat(child, data, keep_space)
        elif child.tag == "cp":
            yield _character(child)
        elif child.tag not in ("sm", "em"):
            yield _tag(child, _text(child) or _spelling(child, data))
        yield unwrapped(child.tail)


def _tag(code: Element, written: str) -> Tag:
    name = code.get("id", "")
    link = code.get("startRef") or code.get("rid") or name
    # Angular writes both halves of a pair as <x>, and tells them apart by their ids.
    if code.tag == "x" and (half := re.fullmatch(r"(START|CLOSE)_(.+?)(?:_\d+)?", name)):
        return Tag("opening" if half[1] == "START" else "closing", written, half[2], name)
    if code.tag in ("bpt", "bx", "sc"):
        return Tag("opening", written, link, name)
    if code.tag in ("ept", "ex", "ec"):
        return Tag("closing", written, link, name or link)
    return Tag("alone", written, "", name)


def _spelling(code: Element, data: Mapping[str | None, str], side: str = "") -> str:
    """`equiv` and `disp` of version 2 are not used, since they only stand in for a tag."""
    reference = code.get(f"dataRef{side}")
    return data.get(reference, "") if reference else "" if side else code.get("equiv-text", "")


def _text(element: Element) -> str:
    inner = (
        (_character(child) if child.tag == "cp" else _text(child)) + (child.tail or "")
        for child in element
    )
    return (element.text or "") + "".join(inner)


def _character(code_point: Element) -> str:
    """What a `<cp>` stands for: a character that XML cannot hold."""
    digits = code_point.get("hex", "")
    number = int(digits, 16) if _CODE_POINT.fullmatch(digits) else 0xFFFD
    return "\ufffd" if 0xD800 <= number <= 0xDFFF else chr(number)
