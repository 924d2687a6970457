"""What JSON and YAML share: messages that are found by a path of keys."""

import re
from collections.abc import Collection, Sequence

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import FileOptions
from ct2serve.formats.edits import Edits
from ct2serve.formats.plurals import CATEGORIES, missing_forms
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Code, Key, Role, Unit, content_of, spelled

LANGUAGE_KEYS = ("@@locale", "lang", "language", "locale")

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
    """Such as "key nav.items[2].title". A long path keeps its end."""
    steps = (f"[{key}]" if isinstance(key, int) else f".{key[:_LONGEST_LOCATION]}" for key in path)
    name = "".join(steps).removeprefix(".")
    if len(name) > _LONGEST_LOCATION:
        name = "…" + name[-_LONGEST_LOCATION:]
    return f"key {name if name.isprintable() else repr(name)}" if path else "line 1"


def translate_value(edits: Edits, value: Value, path: Key, options: FileOptions) -> None:
    """Make a unit of a string, with a code for each reference or field of a date in it."""
    start, end, text, write = value
    if _SURROGATE.search(text):
        raise BadRequest(
            "invalid_document",
            f"Line {edits.line(start)} of the file has half of a surrogate pair, "
            "such as \\ud83d, which is no character. Complete it or remove it.",
        )
    pieces = (_DATE_FIELD if _IS_DATE_FORMAT.search(text) else _REFERENCE).split(text)
    content = content_of(
        Code(Role.WORD, each) if at % 2 else each for at, each in enumerate(pieces)
    )
    unit = Unit(content, "text", key_location(path), path)
    edits.translate(start, end, unit, lambda new: write(spelled(new)))
    if _ICU_PLURAL.search(text) and (
        notice := missing_forms(_ICU_CATEGORY.findall(text), options.target)
    ):
        edits.warn(key_location(path), notice)


def check_plural_keys(edits: Edits, keys: Collection[str], path: Key, target: str) -> None:
    """Rails writes plurals as the keys `one` and `other`, and i18next as `key_one` and so on."""
    for key in keys:
        stem = key.removesuffix("other")
        if stem != key and stem[-1:] in ("", "_") and stem + "one" in keys:
            categories = [name for name in CATEGORIES if stem + name in keys]
            if notice := missing_forms(categories, target):
                edits.warn(key_location((*path, key)), notice)
