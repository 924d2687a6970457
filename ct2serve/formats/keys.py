"""What JSON and YAML share: messages that are found by a path of keys."""

import re
from collections.abc import Sequence

from ct2serve.formats.document import FileOptions, invalid
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_source
from ct2serve.text import stopping
from ct2serve.text.characters import SURROGATE
from ct2serve.text.prose.settings import is_setting
from ct2serve.text.readers.yaml_strings import Value
from ct2serve.text.unit import Code, Content, KeyPath, Role, Unit, content_of, spelled

_LANGUAGE_KEYS = ("@@locale", "lang", "language", "locale")
_LONGEST_LOCATION = 100
# i18next's $t(key), a web extension's $NAME$ and $1, vue-i18n's @:key and Laravel's :name.
_REFERENCE = re.compile(
    r"(\$t\([^()\n]*+\)|\$[\w@]++\$|\$[1-9](?![.,]?\d)|@(?:\.[a-z]++)?:\w++(?:\.\w++)*+"
    r"|(?<![^\s(\"']):[A-Za-z]\w++(?!:))"
)
_IS_DATE_FORMAT = re.compile(r"(?<!\d)%[-_^]?[AaBbHIMYyZ](?![a-z])")
_DATE_FIELD = re.compile(r"(%[-_^]?[A-Za-z])")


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


def check_characters(edits: Edits, offset: int, text: str) -> None:
    if SURROGATE.search(text):
        raise invalid(
            f"Line {edits.line(offset)} of the file has half of a surrogate pair, "
            "such as \\ud83d, which is no character. Complete it or remove it."
        )


def with_codes(text: str, code: re.Pattern[str]) -> list[str | Code]:
    """Each match of `code`, which is one group, stands for a word that is not translated."""
    pieces = stopping.stoppable(enumerate(code.split(text)))
    return [Code(Role.WORD, piece) if at % 2 else piece for at, piece in pieces]


def content_of_value(edits: Edits, value: Value) -> Content:
    """Each reference in it, or each field of a date format, is a code."""
    check_characters(edits, value.start, text := value.text)
    code = _DATE_FIELD if _IS_DATE_FORMAT.search(text) else _REFERENCE
    return content_of(with_codes(text, code)) if code.search(text) else text


def add_value(edits: Edits, value: Value, path: KeyPath, options: FileOptions) -> None:
    """Add a string as a unit, if the user has chosen it."""
    start, end, text, write = value
    content = content_of_value(edits, value)
    if options.selection.takes(text, path):
        unit = Unit(content, "text", key_location(path), path, is_kept=is_setting(path, text))
        edits.add_unit(start, end, unit, lambda new: write(spelled(new)))
