"""What JSON and YAML share: messages that are found by a path of keys."""

import re
from collections.abc import Collection, Sequence

from ct2serve.formats.document import FileOptions, invalid
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_source
from ct2serve.formats.plurals import CATEGORIES, check_forms
from ct2serve.text.prose.settings import is_setting
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Code, KeyPath, Role, Unit, content_of, spelled

_LANGUAGE_KEYS = ("@@locale", "lang", "language", "locale")
_LONGEST_LOCATION = 100
# i18next's $t(key), a web extension's $NAME$ and $1, vue-i18n's @:key and Laravel's :name.
_REFERENCE = re.compile(
    r"(\$t\([^()\n]*+\)|\$[\w@]++\$|\$[1-9](?![.,]?\d)|@(?:\.[a-z]++)?:\w++(?:\.\w++)*+"
    r"|(?<![^\s(\"']):[A-Za-z]\w++(?!:))"
)
_IS_DATE_FORMAT = re.compile(r"(?<!\d)%[-_^]?[AaBbHIMYyZ](?![a-z])")
_DATE_FIELD = re.compile(r"(%[-_^]?[A-Za-z])")
_ICU_PLURAL = re.compile(r"\{\s*\w+\s*,\s*plural\s*,")
_ICU_CATEGORY = re.compile(r"(=\d+|\b[a-z]{3,5})\s*\{")
_SURROGATE = re.compile("[\ud800-\udfff]")


def key_location(path: Sequence[str | int]) -> str:
    return f"key {path_name(path)}" if path else "line 1"


def path_name(path: Sequence[str | int]) -> str:
    """Such as "nav.items[2].title". A long path keeps its end."""
    steps = (f"[{key}]" if isinstance(key, int) else f".{key[:_LONGEST_LOCATION]}" for key in path)
    name = "".join(steps).removeprefix(".")
    if len(name) > _LONGEST_LOCATION:
        name = "…" + name[-_LONGEST_LOCATION:]
    return name if name.isprintable() else repr(name)


def names_source(path: KeyPath, value: str, options: FileOptions) -> bool:
    """Whether the value declares the language to translate from, as in `lang: en`."""
    return len(path) == 1 and path[0] in _LANGUAGE_KEYS and is_source(value, options)


def add_value(edits: Edits, value: Value, path: KeyPath, options: FileOptions) -> None:
    """Add a string as a unit. Each reference in it, or each field of a date format, is a code."""
    start, end, text, write = value
    if _SURROGATE.search(text):
        raise invalid(
            f"Line {edits.line(start)} of the file has half of a surrogate pair, "
            "such as \\ud83d, which is no character. Complete it or remove it."
        )
    pieces = (_DATE_FIELD if _IS_DATE_FORMAT.search(text) else _REFERENCE).split(text)
    content = content_of(
        Code(Role.WORD, each) if at % 2 else each for at, each in enumerate(pieces)
    )
    if not options.selection.takes(text, path):
        return
    unit = Unit(content, "text", key_location(path), path, is_kept=is_setting(path, text))
    edits.add_unit(start, end, unit, lambda new: write(spelled(new)))
    if _ICU_PLURAL.search(text):
        check_forms(edits, unit.location, _ICU_CATEGORY.findall(text), options.target)


def check_plural_keys(edits: Edits, keys: Collection[str], path: KeyPath, target: str) -> None:
    """Rails writes plurals as the keys `one` and `other`, and i18next as `key_one` and so on."""
    for key in keys:
        stem = key.removesuffix("other")
        if stem != key and stem[-1:] in ("", "_") and stem + "one" in keys:
            categories = [name for name in CATEGORIES if stem + name in keys]
            check_forms(edits, key_location((*path, key)), categories, target)
