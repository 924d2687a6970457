"""Which fields of a record are translated.

A pattern is a path of names with dots between them. `*` stands for any name or position, or for a
part of a name. A pattern that ends at a list or an object takes all the texts inside it.

    messages.*.content   takes ("messages", 0, "content") and ("messages", 1, "content")
    title_*              takes ("title_short",) and ("title_long",)
"""

import fnmatch
import functools
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import RecordOptions
from ct2serve.text.unit import KeyPath

ANY_POSITION = -1  # in a path that describes a list's type, and not one of its items

_RECORDS_LISTED = 1000  # from so many records, an error gathers the fields that a file has
_FIELDS_LISTED = 50
_PATHS_CACHED = 4096
_WILD_TO_FNMATCH = re.compile(r"[?\[]")


class Field(NamedTuple):
    """A value that holds no others, or the type of such values."""

    path: KeyPath
    may_be_text: bool = True
    is_untyped: bool = False  # all its values are null, so any fields may belong below it


class _Pattern(NamedTuple):
    written: str
    minds_case: bool = False

    def rest(self, path: KeyPath) -> list[str] | None:
        """Its steps that go beyond `path`, or None if it leads elsewhere."""
        steps = self._normal(self.written).split(".")
        for key in path:
            if not steps:
                break
            name = self._normal(str(key))
            # A name may have dots of its own, as the heading "Price incl. tax" does.
            count = 1 if steps[0] == "*" else name.count(".") + 1
            wanted = _WILD_TO_FNMATCH.sub(r"[\g<0>]", ".".join(steps[:count]))
            is_position = key == ANY_POSITION and wanted.isdecimal()
            if not is_position and not fnmatch.fnmatchcase(name, wanted):
                return None
            del steps[:count]
        return steps

    def matches(self, field: Field) -> bool:
        rest = self.rest(field.path)
        return rest == [] or (field.is_untyped and rest is not None)

    def _normal(self, name: str) -> str:
        name = " ".join(unicodedata.normalize("NFC", name).split())
        return name if self.minds_case else name.casefold()


class Choice:
    """The patterns of `RecordOptions`, as they apply to one file."""

    def __init__(self, options: RecordOptions, minding_case: Collection[str] = ()) -> None:
        self.options = options
        self._taken, self._skipped = (
            [_Pattern(written, written in minding_case) for written in patterns]
            for patterns in (options.fields, options.skip)
        )
        self._rests = functools.lru_cache(_PATHS_CACHED)(self._rests_of)

    def takes(self, path: KeyPath) -> bool:
        """Whether a text at this path is translated."""
        return [] in self._rests(path)

    def reaches(self, path: KeyPath) -> bool:
        """Whether a text at this path, or below it, may be translated."""
        return bool(self._rests(path))

    def _rests_of(self, path: KeyPath) -> list[list[str]]:
        # To skip one position of a list is not to skip them all.
        strict = tuple("*" if key == ANY_POSITION else key for key in path)
        if any(pattern.rest(strict) == [] for pattern in self._skipped):
            return []
        return [rest for pattern in self._taken if (rest := pattern.rest(path)) is not None]


def has_all(patterns: Iterable[str], names: Collection[str]) -> bool:
    """Whether each pattern matches one of these names of columns."""
    return all(any(_Pattern(each).matches(Field((name,))) for name in names) for each in patterns)


def choose(options: RecordOptions, records: Iterable[Sequence[Field]], name: str) -> Choice:
    """Read `records` until each pattern has matched, and refuse the file if one never does.

    Letter case counts only for a pattern whose first match has a twin in another case.
    """
    waiting = dict.fromkeys((*options.fields, *options.skip))
    minding_case, seen = set(), dict[str, bool]()
    if not options.fields:
        records = itertools.islice(records, _RECORDS_LISTED)
    for number, fields in enumerate(records):
        if number < _RECORDS_LISTED:
            for field in fields:
                shown = as_pattern(field.path)
                seen[shown] = seen.get(shown, False) or field.may_be_text
        for written in list(waiting):
            usable = [each for each in fields if each.may_be_text or written not in options.fields]
            if found := sum(map(_Pattern(written).matches, usable)):
                del waiting[written]
                if 0 < sum(map(_Pattern(written, minds_case=True).matches, usable)) < found:
                    minding_case.add(written)
        if options.fields and not waiting:
            return Choice(options, minding_case)
    if not options.fields:
        raise BadRequest(
            "fields_needed",
            f"{name} holds records, so name the fields to translate, with --field or `fields`. "
            + _listing(seen),
        )
    unmatched = quoted(next(iter(waiting)))
    raise BadRequest(
        "unknown_field", f"{name} has no text in a field {unmatched}. {_listing(seen)}"
    )


def as_pattern(path: KeyPath) -> str:
    return ".".join("*" if isinstance(key, int) else key for key in path)


def _listing(fields: dict[str, bool]) -> str:
    def listed(names: list[str]) -> str:
        shown = ", ".join(repr(name[:100]) for name in names[:_FIELDS_LISTED])
        more = len(names) - _FIELDS_LISTED
        return f"{shown} and {more:,} more" if more > 0 else shown or "none"

    texts = listed([name for name, may_be_text in fields.items() if may_be_text])
    others = [name for name, may_be_text in fields.items() if not may_be_text]
    return f"Its fields are {texts}." + (
        f" These hold no text: {listed(others)}." if others else ""
    )


def name_taken(name: str) -> BadRequest:
    return BadRequest(
        "field_exists",
        f"There is a field {quoted(name)} already. Choose another name with --suffix or --details.",
    )
