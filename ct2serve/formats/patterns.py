"""The patterns of `--field` and `--skip`.

A pattern is a path of names with dots between them. `*` stands for any name or position, or for a
part of a name. A pattern that ends at a list or an object takes all the texts inside it.

    messages.*.content   takes ("messages", 0, "content") and ("messages", 1, "content")
    title_*              takes ("title_short",) and ("title_long",)
"""

import unicodedata
from typing import NamedTuple

from ct2serve.text import stopping
from ct2serve.text.unit import KeyPath

ANY_POSITION = -1  # in a path that describes a list's type, and not one of its items

_FIELDS_LISTED = 50


class Field(NamedTuple):
    """A value that holds no others, or the type of such values."""

    path: KeyPath
    may_be_text: bool = True
    is_untyped: bool = False  # all its values are null, so any fields may belong below it


class Pattern(NamedTuple):
    written: str
    minds_case: bool = False

    def rest(self, path: KeyPath) -> list[str] | None:
        """Its steps that go beyond `path`, or None if it leads elsewhere."""
        stopping.check()
        steps = _normal(self.written, self.minds_case).split(".")
        for key in path:
            if not steps:
                break
            name = _normal(str(key), self.minds_case)
            # A name may have dots of its own, as the heading "Price incl. tax" does.
            count = 1 if steps[0] == "*" else name.count(".") + 1
            wanted = ".".join(steps[:count])
            is_position = key == ANY_POSITION and wanted.isdecimal()
            if not is_position and not _fits(name, wanted):
                return None
            del steps[:count]
        return steps

    def matches(self, field: Field) -> bool:
        rest = self.rest(field.path)
        return rest == [] or (field.is_untyped and rest is not None)


def _normal(name: str, minds_case: bool) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    return name if minds_case else name.casefold()


def _fits(name: str, wanted: str) -> bool:
    """As `fnmatch` with `*` alone, which would take seconds to compile a very long pattern."""
    if "*" not in wanted:
        return name == wanted
    first, *middle, last = wanted.split("*")
    at = len(first)
    for part in middle:
        if (at := name.find(part, at)) < 0:
            return False
        at += len(part)
    return name.startswith(first) and name.endswith(last, at)


def as_pattern(path: KeyPath) -> str:
    return ".".join("*" if isinstance(key, int) else key for key in path)


def listing(fields: dict[str, bool]) -> str:
    def listed(names: list[str]) -> str:
        shown = ", ".join(repr(name[:100]) for name in names[:_FIELDS_LISTED])
        more = len(names) - _FIELDS_LISTED
        return f"{shown} and {more:,} more" if more > 0 else shown or "none"

    texts = listed([name for name, may_be_text in fields.items() if may_be_text])
    others = [name for name, may_be_text in fields.items() if not may_be_text]
    return f"Its fields are {texts}." + (
        f" These hold no text: {listed(others)}." if others else ""
    )
