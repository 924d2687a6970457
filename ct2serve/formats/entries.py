"""The strings of a JSON or YAML file together: which are messages, and which are plural forms."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ct2serve.bundle.language_tags import plural_categories
from ct2serve.formats import keys, plurals
from ct2serve.formats.document import FileOptions, TextCount
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_source
from ct2serve.text import stopping
from ct2serve.text.plurals import CATEGORIES, OTHER, next_form
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Content, KeyPath, spelled, words

# Formats in which each message is an object: the key of its text, and the other keys it may have.
_ENTRY_SHAPES = {
    "message": {"description", "meaning", "placeholders", "content", "example"},  # web extensions
    "defaultMessage": {"description", "id", "file", "start", "end", "line", "col"},  # FormatJS
    "string": {"context", "developer_comment", "character_limit", "comment"},  # Transifex
    "translation": {"id"},  # go-i18n 1
    OTHER: {"id", "description", "hash", *CATEGORIES},  # go-i18n 2, whose forms are all texts
}
# Rails and go-i18n write a plural form as `one` or `:one`, and i18next as `files_one`.
_PLURAL_KEY = re.compile(rf"(:?|.*_)({'|'.join(CATEGORIES)})", re.S)


class Sibling(NamedTuple):
    """How to write a new key before one that is there."""

    offset: int
    write: Callable[[str, str], str]  # takes the new key and its value


class Entry(NamedTuple):
    """A string of the file."""

    path: KeyPath
    value: Value


class _Plural(NamedTuple):
    parent: KeyPath
    stem: str
    forms: dict[str, Entry]

    def path(self, name: str) -> KeyPath:
        return (*self.parent, self.stem + name)


FindSibling = Callable[[Entry], Sibling | None]


class Entries:
    """Gathers a file's keys and strings. Only all of them together show which are messages."""

    def __init__(self, edits: Edits, options: FileOptions) -> None:
        self._edits, self._options = edits, options
        self._entries: list[Entry] = []
        self._shapes = list(_ENTRY_SHAPES)  # those that the file may still have
        self._paths: set[KeyPath] = set()  # those that tell of a shape or of a plural
        self._certain = TextCount(options)
        # Of a plural, only `other` is sure to be translated, and only if whole numbers take it.
        self._certain_forms = {OTHER} & set(plural_categories(plurals.source_language(options)))

    def add_key(self, path: KeyPath) -> None:
        """Add a key, whatever its value is."""
        self._narrow(path)
        if str(path[-1]).endswith(CATEGORIES):
            self._paths.add(path)

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        if len(entry.path) < 2:
            self._shapes = []
        self._narrow(entry.path)
        if self._options.text_limit is not None and self._is_certain(entry.path):
            text = words(keys.content_of_value(self._edits, entry.value))
            self._certain.add(len(text) * any(map(str.isalpha, text)))

    def add_units(self, sibling_of: FindSibling) -> None:
        """Call this once the file is read."""
        edits, entries, options = self._edits, self._entries, self._options
        if text_key := self._text_key():
            entries = [entry for entry in entries if _is_text(entry.path, text_key)]
        messages = {
            entry.value.start: plural
            for plural in _plurals(entries, self._paths, options)
            for entry in plural.forms.values()
        }
        for path, value in stopping.stoppable(entries):
            if not (plural := messages.get(value.start)):
                is_whole_entry = text_key and text_key != OTHER and len(path) == 2
                keys.add_value(edits, value, path[:1] if is_whole_entry else path, options)
            elif value is next(iter(plural.forms.values())).value:
                _add_plural(edits, plural, self._paths, sibling_of, options)

    def _narrow(self, path: KeyPath) -> None:
        if self._shapes:
            self._paths.add(path[:2])
            for name in path[1:2]:
                self._shapes = [s for s in self._shapes if name == s or name in _ENTRY_SHAPES[s]]

    def _is_certain(self, path: KeyPath) -> bool:
        """Whether the string is translated as it stands, whatever follows."""
        form = _PLURAL_KEY.fullmatch(str(path[-1])) if path else None
        if form and form[2] not in self._certain_forms:
            return False
        takes = self._options.selection.surely_takes
        return takes(path) and all(_is_text(path, s) and takes(path[:1]) for s in self._shapes)

    def _text_key(self) -> str | None:
        """If all entries have one of the known shapes, the key that holds their text."""
        names = {path[0] for path in self._paths}
        if len(names) == 1 and is_source(str(*names), self._options):
            return None  # Rails's `en:` holds all messages, and is not one
        fitting = (s for s in self._shapes if all((name, s) in self._paths for name in names))
        return next(fitting, None)


def _is_text(path: KeyPath, text_key: str) -> bool:
    return path[1] in (CATEGORIES if text_key == OTHER else (text_key,))


def _plurals(
    entries: Iterable[Entry], paths: Collection[KeyPath], options: FileOptions
) -> list[_Plural]:
    """A lone `other` is a label, unless the source language has no singular."""
    found: list[_Plural] = []
    latest: dict[tuple[KeyPath, str], _Plural] = {}
    for entry in stopping.stoppable(entries):
        if entry.path and (key := _PLURAL_KEY.fullmatch(str(entry.path[-1]))):
            place = entry.path[:-1], key[1]
            if place not in latest or key[2] in latest[place].forms:
                latest[place] = _Plural(*place, {})
                found.append(latest[place])
            latest[place].forms[key[2]] = entry

    def is_plural(each: _Plural) -> bool:
        if each.path("one") in paths:
            return each.path(OTHER) in paths
        shows_count = OTHER in each.forms and "count" in each.forms[OTHER].value.text.lower()
        return shows_count and list(plural_categories(plurals.source_language(options))) == [OTHER]

    return list(filter(is_plural, stopping.stoppable(found)))


def _add_plural(
    edits: Edits,
    plural: _Plural,
    paths: Collection[KeyPath],
    sibling_of: FindSibling,
    options: FileOptions,
) -> None:
    contents = {
        name: keys.content_of_value(edits, value)
        for name, (path, value) in plural.forms.items()
        if options.selection.takes(value.text, path)
    }
    if not contents:
        return
    names = [name for name in CATEGORIES if plural.path(name) in paths]
    is_ordinal = plural.stem.endswith("_ordinal_")
    # Rails and i18next take `zero` for 0 in every language.
    forms = plurals.needed_forms(names, options, is_ordinal, zero_is_exact=not is_ordinal)
    missing = [form.name for form in forms if form.name not in names]

    def add(wording: plurals.Wording) -> None:
        path = plural.path(wording.name)
        unit = wording.unit(keys.key_location(path), path)
        if wording.name in contents:
            start, end, _, write = plural.forms[wording.name].value
            add_unit = plurals.add_form if wording.is_changed else Edits.add_unit
            add_unit(edits, start, end, unit, lambda new: write(spelled(new)))
        elif wording.name in missing:
            following = plural.forms.get(next_form(wording.name, plural.forms))
            if following and (sibling := sibling_of(following)):

                def write_entry(new: Content) -> str:
                    return sibling.write(plural.stem + wording.name, spelled(new))

                plurals.add_form(edits, sibling.offset, sibling.offset, unit, write_entry)
                missing.remove(wording.name)

    for wording in plurals.wordings(forms, contents):
        add(wording)
    location = keys.key_location(plural.path(OTHER))
    plurals.warn_of_missing(edits, location, missing, options.target)
