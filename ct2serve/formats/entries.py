"""The strings of a JSON or YAML file together: which are messages, and which are plural forms."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from ct2serve.bundle.language_tags import plural_categories
from ct2serve.formats import keys, plurals
from ct2serve.formats.document import FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_source
from ct2serve.text.plurals import CATEGORIES, OTHER, next_form
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Content, KeyPath, spelled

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


def add_entries(
    edits: Edits,
    entries: Sequence[Entry],
    paths: Collection[KeyPath],
    sibling_of: FindSibling,
    options: FileOptions,
) -> None:
    """`paths` are those of all keys, whatever their values are."""
    text_key = _text_key([*paths, *(entry.path for entry in entries)], options)
    if text_key:
        text_keys = CATEGORIES if text_key == OTHER else (text_key,)
        entries = [entry for entry in entries if any(key in text_keys for key in entry.path[1:2])]
    messages = {
        entry.value.start: plural
        for plural in _plurals(entries, paths, options)
        for entry in plural.forms.values()
    }
    for path, value in entries:
        if not (plural := messages.get(value.start)):
            is_whole_entry = text_key and text_key != OTHER and len(path) == 2
            keys.add_value(edits, value, path[:1] if is_whole_entry else path, options)
        elif value is next(iter(plural.forms.values())).value:
            _add_plural(edits, plural, paths, sibling_of, options)


def _text_key(paths: Iterable[KeyPath], options: FileOptions) -> str | None:
    """If all entries have one of the known shapes, the key that holds their text."""
    names: dict[KeyPath, set[str | int]] = {}
    for path in paths:
        names.setdefault(path[:1], set()).update(path[1:2])
    if len(names) == 1 and is_source(".".join(map(str, *names)), options):
        return None  # Rails's `en:` holds all messages, and is not one
    for text_key, others in _ENTRY_SHAPES.items():
        if all(text_key in entry and entry - others <= {text_key} for entry in names.values()):
            return text_key
    return None


def _plurals(
    entries: Iterable[Entry], paths: Collection[KeyPath], options: FileOptions
) -> list[_Plural]:
    """A lone `other` is a label, unless the source language has no singular."""
    found: list[_Plural] = []
    latest: dict[tuple[KeyPath, str], _Plural] = {}
    for entry in entries:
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

    return list(filter(is_plural, found))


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
