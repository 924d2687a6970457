"""Apple's string catalogues. One file holds all languages, so the target's texts are added to it.

A localization is a tree whose leaves are texts:

    {"stringUnit": {"state": "translated", "value": "%#@files@ left"},
     "substitutions": {"files": {"formatSpecifier": "lld", "variations": {"plural": {
         "one": {"stringUnit": ...}, "other": {"stringUnit": ...}}}}}}

The source's tree is first copied with a `_Text` for each leaf. What the target lacks of that copy
is then written into the file.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ct2serve.bundle import language_tags
from ct2serve.bundle.errors import quoted
from ct2serve.formats import apple_syntax, json_syntax, keys, plurals
from ct2serve.formats.document import Document, FileOptions, invalid, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.json_syntax import Member
from ct2serve.formats.locales import same_language
from ct2serve.text import stopping
from ct2serve.text.notices import Notice
from ct2serve.text.unit import (
    Content,
    KeyPath,
    Unit,
)

FOR_REVIEW = "needs_review"
LEAVES = ("stringUnit", "stringSet")  # the second holds the phrases of an App Shortcut
_OBJECT = re.compile(r"\s*+\{")
_Tree = dict[str, Any]


class _Text(NamedTuple):
    unit: Unit
    is_needed: bool = False  # the target language needs this plural form


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text, options)
    plain = json_syntax.validated(edits)
    top = json_syntax.members(plain, plain.index("{")) if _OBJECT.match(plain) else {}
    declared, strings = top.get("sourceLanguage"), top.get("strings")
    language = json_syntax.value_at(plain, declared.start)[0] if declared else None
    if not (isinstance(language, str) and strings):
        raise invalid("The file is no string catalogue. Expected sourceLanguage and strings in it.")
    catalogue = _Catalogue(edits, plain, language, strings, options)
    for key, entry in catalogue.members(strings).items():
        catalogue.add(key, entry)
    return edits.document()


class _Catalogue:
    def __init__(
        self, edits: Edits, plain: str, language: str, strings: Member, options: FileOptions
    ) -> None:
        self._edits, self._plain, self._options = edits, plain, options
        self._colon = json_syntax.colon(edits, strings.key_end, strings.start)
        self._space = json_syntax.space_before(edits, strings.key_start)
        # Xcode indents by two spaces. A file on one line stays on one line.
        self._indent = self._space.lstrip("\r\n") if self._space.strip(" ") else None
        present = json_syntax.keys_under("localizations", plain, strings.start)
        self._source = language
        if options.source and not same_language(options.source, language):
            self._source = next((n for n in present if same_language(n, options.source)), language)
        self._keys_are_texts = self._source == language
        self._target = _apples_code(options.target, [language, *present])
        if self._target == self._source:
            raise invalid(
                f"The catalogue's source language is {quoted(self._source)}, which is the target "
                "too. Choose another target, or correct sourceLanguage."
            )

    def members(self, holder: Member | None) -> dict[str, Member]:
        if holder and self._plain[holder.start] != "{":
            problem = "has a value that is no object, where a catalogue has one. Correct it."
            raise malformed("string catalogue", self._edits.line(holder.start), problem)
        return json_syntax.members(self._plain, holder.start) if holder else {}

    def _value(self, member: Member | None) -> Any:
        return json_syntax.value_at(self._plain, member.start)[0] if member else None

    def add(self, key: str, entry: Member) -> None:
        settings = self.members(entry)
        languages = self.members(held := settings.get("localizations"))
        source, old = languages.get(self._source), languages.get(self._target)
        given = self._value(source)
        own = given if any(_values(given)) else None
        tree = own or {"stringUnit": {"value": key}}
        is_taken = self._options.selection.takes(" ".join(_values(tree)), (key,))
        if not is_taken or self._value(settings.get("shouldTranslate")) is False:
            return
        if not own and not self._keys_are_texts:
            message = f"It has no text in {quoted(self._source)}, so it was not translated."
            if not old:
                self._edits.warn(keys.key_location([key]), Notice("untranslated", message))
            return
        if not own and (not key or _is_finished(given, {key})):
            return  # its text is empty
        new = self._copy(tree, (key,), (source or entry).start)
        if not held:
            self._insert(entry, "localizations", {self._target: new})
        elif not old:
            self._insert(held, self._target, new)
        elif _is_finished(self._value(old), copies := {key, *_values(tree)}):
            self._complete(old, new, copies)
        else:
            self._replace(old, new)

    def _copy(self, node: Any, path: KeyPath, offset: int) -> Any:
        """A part of the source's tree, marked for review and with a `_Text` for each text."""
        stopping.check()
        if isinstance(node, float):
            return int(node) if node.is_integer() else node  # an argNum
        if not isinstance(node, dict):
            return node
        if len(path) > 1 and path[-1] in LEAVES:
            return self._leaf(node, path[:-1], offset)
        copy = {name: self._copy(each, (*path, name), offset) for name, each in node.items()}
        return self._with_forms(copy, path) if path[1:][-2:] == ("variations", "plural") else copy

    def _leaf(self, node: _Tree, path: KeyPath, offset: int) -> _Tree:
        def text(value: Any, *index: int) -> _Text:
            stopping.check()
            if not isinstance(value, str):
                problem = "begins a localization with a value that is no string. Correct it."
                raise malformed("string catalogue", self._edits.line(offset), problem)
            keys.check_characters(self._edits, offset, value)
            return _Text(Unit(apple_syntax.read(value), "text", _location(path), (*path, *index)))

        if isinstance(values := node.get("values"), list):
            return {"state": FOR_REVIEW, "values": [text(v, at) for at, v in enumerate(values)]}
        return {"state": FOR_REVIEW, "value": text(node.get("value"))}

    def _with_forms(self, cases: _Tree, path: KeyPath) -> _Tree:
        """The forms that the target language uses. A form with variations of its own is copied."""
        forms = plurals.needed_forms(list(cases), self._options, zero_is_exact=True)
        forms = tuple(form for form in forms if form.is_used)
        texts = {name: _text_of(case) for name, case in cases.items()}
        contents = {name: text.unit.content for name, text in texts.items() if text}
        categories = language_tags.plural_categories(self._options.target)
        new = {form.name: cases[form.source] for form in forms if form.source in cases}
        for wording in plurals.wordings(forms, contents):
            own = (*path, wording.name)
            text = _Text(wording.unit(_location(own), own), wording.name in categories)
            leaf = {"stringUnit": {"state": FOR_REVIEW, "value": text}}
            new[wording.name] = cases[wording.source] | leaf
        missing = [form.name for form in forms if form.name not in new]
        plurals.warn_of_missing(self._edits, _location(path), missing, self._options.target)
        return new

    def _complete(self, old: Member, new: _Tree, copies: set[str]) -> None:
        """Somebody's translation gains only the texts that wait in it, and missing plural forms."""
        present = self.members(old)
        for name, part in new.items():
            if name not in present:
                if (text := _text_of(part)) and text.is_needed:
                    self._insert(old, name, part)
            elif name in LEAVES:
                if not _is_finished({name: self._value(present[name])}, copies):
                    self._replace(present[name], part)
            elif isinstance(part, dict):
                self._complete(present[name], part, copies)

    def _replace(self, old: Member, new: _Tree) -> None:
        self._write(old.start, old.end, "", new, "", self._space_before(old))

    def _insert(self, holder: Member, name: str, new: _Tree) -> None:
        """Add a member to an object, in the order of the keys, as Xcode would."""
        present = self.members(holder)
        key = json_syntax.spelled(name) + self._colon
        if later := next((each for other, each in present.items() if other > name), None):
            space = self._space_before(later)
            self._write(later.key_start, later.key_start, key, new, "," + space, space)
        elif present:
            last = max(present.values(), key=lambda each: each.end)
            space = self._space_before(last)
            self._write(last.end, last.end, "," + space + key, new, "", space)
        else:
            outer = self._space_before(holder)
            outer, space = (outer, outer + (self._indent or "")) if outer.strip(" ") else ("", "")
            self._write(holder.start + 1, holder.end - 1, space + key, new, outer, space)

    def _space_before(self, member: Member) -> str:
        space = json_syntax.space_before(self._edits, member.key_start)
        return space if space.strip(" ") else " " * bool(self._space)

    def _write(self, start: int, end: int, before: str, new: _Tree, after: str, space: str) -> None:
        """`space` is the line end and indentation before the key whose value is `new`."""
        units = [text.unit for text in _texts(new) if any(map(str.isalpha, text.unit.text))]
        indent = self._indent if space.strip(" ") else None

        def write(*translations: Content) -> str:
            tree = _filled(new, dict(zip(units, translations, strict=True)))
            signs = ("," if indent is not None else "," + " " * bool(self._space), self._colon)
            written = json.dumps(
                tree, ensure_ascii=False, indent=indent, separators=signs, sort_keys=True
            )
            return before + written.replace("\n", space) + after

        self._edits.fill(start, end, units, write)


def _apples_code(target: str, present: list[str]) -> str:
    """The catalogue's own name for the target, if it has one. Apple names Chinese by its script."""
    tag = language_tags.parse(target)
    if tag and tag.language == "zh" and tag.territory in (None, "CN", "TW"):
        target = f"zh-{tag.script}"
    target = "nb" if target == "no" else target
    return next((name for name in present if language_tags.distance(target, name) == 0), target)


def _location(path: KeyPath) -> str:
    steps = (step for step in path[1:] if step not in ("variations", "substitutions"))
    return keys.key_location([path[0], *steps])


def _leaves(node: Any) -> Iterator[_Tree]:
    for name, each in node.items() if isinstance(node, dict) else ():
        yield from [each] if name in LEAVES and isinstance(each, dict) else _leaves(each)


def values_of(leaf: _Tree) -> list[Any]:
    return values if isinstance(values := leaf.get("values"), list) else [leaf.get("value", "")]


def _values(node: Any) -> Iterator[str]:
    return (str(value) for leaf in _leaves(node) for value in values_of(leaf))


def _texts(node: _Tree) -> Iterator[_Text]:
    leaves = [node] if node.get("state") == FOR_REVIEW else _leaves(node)
    return (text for leaf in leaves for text in values_of(leaf))


def _text_of(case: Any) -> _Text | None:
    leaf = case.get("stringUnit") if isinstance(case, dict) else None
    return leaf.get("value") if isinstance(leaf, dict) else None


def _is_finished(node: Any, copies: set[str]) -> bool:
    """Whether any of its texts is a translation, and not empty or a new copy of the source."""

    def is_translation(leaf: _Tree) -> bool:
        values = set(map(str, values_of(leaf))) - {""}
        if leaf.get("state") == "new":
            return not values <= copies
        return bool(values) or leaf.get("state") == "translated"

    return any(map(is_translation, _leaves(node)))


def _filled(node: Any, translations: dict[Unit, Content]) -> Any:
    stopping.check()
    if isinstance(node, _Text):
        source = node.unit.content
        return apple_syntax.written(source, translations.get(node.unit, source))
    if isinstance(node, dict):
        return {name: _filled(each, translations) for name, each in node.items()}
    return [_filled(each, translations) for each in node] if isinstance(node, list) else node
