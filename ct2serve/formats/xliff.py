"""XLIFF 1.2 and 2. Targets are filled and marked for review, and sources never change."""

from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats import xliff_notes, xml_tree
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.keys import key_location
from ct2serve.formats.locales import is_source, replaced_notice, same_language
from ct2serve.formats.xliff_inline import may_translate, read_inline
from ct2serve.formats.xml_tree import Element, read_tree, set_attributes
from ct2serve.text.characters import LINE_END
from ct2serve.text.unit import Content, Unit, content_of, spelled, words

# What marks new work: on the target in version 1, and on the segment in version 2.
_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "ct2serve:needs-review"}
_WAITING = ("new", "needs-translation", "initial")
FINISHED = ("final", "signed-off", "reviewed")
KEEPS_SPACE = {"preserve": True, "default": False}
_COPIED = ("xmlns", "xml:space")  # the attributes that a target takes from its source

_Marks = dict[str, str]


class _Inherited(NamedTuple):
    """What an element takes from the elements around it, unless it says otherwise."""

    translate: bool = True
    keep_space: bool = False
    file_name: str = ""  # the id of a unit is unique only within its `<file>`

    def inside(self, element: Element) -> "_Inherited":
        name = (element.get("original") or element.get("id")) if element.name == "file" else ""
        translate = may_translate(element, self.translate)
        keep_space = KEEPS_SPACE.get(element.get("xml:space"), self.keep_space)
        return _Inherited(translate, keep_space, name or self.file_name)


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    return read_units(edits, read_root(edits), options)


def read_root(edits: Edits) -> Element:
    root = read_tree(edits, "XLIFF")
    if root.name != "xliff":
        problem = f"begins the element {quoted(root.tag)}. Expected xliff. Is it an .xml file?"
        raise malformed("XLIFF", edits.line(root.start), problem)
    return root


def has_version_2(root: Element) -> bool:
    return root.get("version").startswith("2") or "srcLang" in root.attributes


def read_units(edits: Edits, root: Element, options: FileOptions) -> Document:
    is_version_2 = has_version_2(root)
    for holder in [root] if is_version_2 else root.find_each("file"):
        _Targets(edits, holder, is_version_2, options).add(holder, _Inherited().inside(root))
    return edits.document()


class _Targets:
    """Fills the targets under the element that names their language.

    That is each `<file>` in version 1, and the root in version 2. A segment is the element around
    one source and its target: a `<trans-unit>` in version 1, and a `<segment>` in version 2.
    """

    def __init__(self, edits: Edits, holder: Element, is_version_2: bool, options: FileOptions):
        self._edits, self._is_version_2, self._selection = edits, is_version_2, options.selection
        names = ("srcLang", "trgLang") if is_version_2 else ("source-language", "target-language")
        source, old = map(holder.get, names)
        self._old_language = old  # of the targets that are there, if the file names it
        self._is_foreign = bool(old) and not same_language(old, options.target)
        # Targets in the source language are the texts to translate, as the sources may be keys.
        self._is_keyed = same_language(old, source) or is_source(old, options)
        self._language = old if old and not self._is_foreign else options.target
        set_attributes(edits, holder, {names[1]: self._language})

    def add(self, element: Element, around: _Inherited) -> None:
        inherited = around.inside(element)
        if element.name.endswith("unit"):
            self._add_unit(element, inherited)
            return
        for child in element.find_each("file", "body", "group", "trans-unit", "unit"):
            self.add(child, inherited)

    def _add_unit(self, unit: Element, inherited: _Inherited) -> None:
        location = key_location([unit.get("resname") or unit.get("name") or unit.get("id")])
        ranges: dict[str, bool] = {}
        segments = unit.find("segment", "ignorable") if self._is_version_2 else [unit]
        if not self._takes(unit, segments):
            for segment in segments if self._is_foreign and not self._is_keyed else ():
                self._remove_target(segment, location)
            return
        parts: dict[int, str] = {}  # the units that are translated now
        kept: list[str] = []  # the words of the targets that stay, if a note may be about them
        has_notes = bool(unit.find("note", "notes"))
        count = 0  # of the segments so far, without the ignorable parts between them
        for number, segment in enumerate(segments):
            count += segment.name != "ignorable"
            source, target = self._source_and_target(segment)
            # A target in another language cannot stay, even where nothing is to be translated.
            must_go = self._is_foreign and target is not None and _has_content(target)
            original = target if target and must_go and self._is_keyed else source
            keep_space = inherited.inside(source).keep_space
            old = _words(target, inherited, ranges) if target and has_notes else ""
            content = content_of(read_inline(original, inherited.translate, keep_space, ranges))
            has_words = any(map(str.isalpha, words(content)))
            is_wanted = segment.name != "ignorable" and (inherited.translate or has_words)
            if must_go and not self._is_keyed:
                self._edits.warn(location, replaced_notice(self._old_language, self._language))
            if is_wanted and (must_go or self._is_waiting(segment, source, target)):
                key = (inherited.file_name, unit.get("id"), number)
                units = [Unit(content, "text", location, key)] if has_words else []
                marks = self._mark_for_review(segment)
                indices = self._fill(source, target, original.inner, units, marks)
                parts |= dict.fromkeys(indices, f"segment {count}" if len(segments) > 1 else "")
            elif must_go:
                self._fill(source, target, original.inner, [], {})
            elif target:
                kept.append(old)
                if self._is_foreign and "xml:lang" in target.attributes:
                    set_attributes(self._edits, target, {"xml:lang": self._language})
        if self._is_version_2:
            xliff_notes.update_version_2(self._edits, unit, parts, kept)
        else:
            xliff_notes.update_version_1(self._edits, unit, parts, kept)

    def _takes(self, unit: Element, segments: list[Element]) -> bool:
        if self._selection.takes_all:
            return True
        names = [(name,) for name in map(unit.get, ("id", "resname", "name")) if name]
        sources = (self._source_and_target(segment)[0] for segment in segments)
        text = "".join(_words(source, _Inherited(), {}) for source in sources)
        return self._selection.takes(text, *names)

    def _remove_target(self, segment: Element, location: str) -> None:
        """A target in another language cannot stay, and nor can a state that speaks of it."""
        if not (target := self._source_and_target(segment)[1]):
            return
        xliff_notes.remove(self._edits, [target])
        if _has_content(target):
            self._edits.warn(location, replaced_notice(self._old_language, self._language))
        if self._is_version_2 and "state" in segment.attributes:
            set_attributes(self._edits, segment, {"state": "initial"})
        elif segment.get("approved") == "yes":
            set_attributes(self._edits, segment, {"approved": "no"})

    def _source_and_target(self, segment: Element) -> tuple[Element, Element | None]:
        if not (sources := segment.find("source", "seg-source")):
            problem = f"begins a {segment.name} with no source. Add one."
            raise malformed("XLIFF", self._edits.line(segment.start), problem)
        return sources[-1], next(iter(segment.find("target")), None)

    def _is_waiting(self, segment: Element, source: Element, target: Element | None) -> bool:
        """Whether a segment needs a translation. Its target may then be a copy of the source."""
        if not _has_content(source):
            return False
        if target is None or self._is_foreign:
            return True
        return is_unfilled(segment, source, target, bool(self._old_language))

    def _mark_for_review(self, segment: Element) -> dict[str, str]:
        """Mark a segment as new work. Returns the attributes that its target needs for that."""
        if self._is_version_2:
            set_attributes(self._edits, segment, REVIEW_2)
            return {}
        if segment.get("approved") == "yes":
            set_attributes(self._edits, segment, {"approved": "no"})
        return _REVIEW_1

    def _fill(
        self, source: Element, target: Element | None, copy: str, units: list[Unit], marks: _Marks
    ) -> range:
        """Write the target, adding one if there is none. It holds `copy` if no unit changes it."""
        edits, tag = self._edits, source.prefix + "target"
        values = {n: source.get(n) for n in source.attributes if n.startswith(_COPIED)}
        if "xml:lang" in (target or source).attributes:
            values["xml:lang"] = self._language
        if target:
            start, end, opening = target.start, target.end, target.start_tag
            if opening.endswith("/>"):
                opening = opening[:-2].rstrip() + ">"
        else:
            start = end = source.end
            opening = xml_tree.line_break_before(edits, source) + f"<{tag}>"
        opening = xml_tree.with_attributes(opening, values | marks)
        to_xml = xml_tree.escape_like(copy)

        def escape(new: str) -> str:
            return LINE_END.sub(edits.newline, to_xml(new))

        def write(new: Content = "") -> str:
            is_changed = units and spelled(new) != spelled(units[0].content)
            return f"{opening}{spelled(new, escape) if is_changed else copy}</{tag}>"

        return edits.fill(start, end, units, write)


def is_unfilled(segment: Element, source: Element, target: Element, names_language: bool) -> bool:
    """Whether a target is empty or a mere copy of its source, and nobody has approved of that."""
    state = (target if segment.name == "trans-unit" else segment).get("state")
    if state in FINISHED or segment.get("approved") == "yes":
        return False
    may_be_a_copy = state in _WAITING or not (state or names_language)
    is_copy = may_be_a_copy and target.inner.split() == source.inner.split()
    return is_copy or not _has_content(target)


def _words(target: Element, inherited: _Inherited, ranges: dict[str, bool]) -> str:
    return words(content_of(read_inline(target, inherited.translate, True, dict(ranges))))


def _has_content(element: Element) -> bool:
    """White space and empty `<mrk>` do not count. Tools leave them in an unfinished target."""
    for part in element.content():
        if isinstance(part, Element):
            if part.name != "mrk" or _has_content(part):
                return True
        elif part.strip() if isinstance(part, str) else part.written.startswith("&"):
            return True
    return False
