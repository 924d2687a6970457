"""Which fields of a record are translated."""

import functools
import itertools
from collections.abc import Collection, Iterable, Sequence

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import RecordOptions
from ct2serve.formats.patterns import ANY_POSITION, Field, Pattern, as_pattern, listing
from ct2serve.text import stopping
from ct2serve.text.unit import KeyPath

_RECORDS_LISTED = 1000  # from so many records, an error gathers the fields that a file has
_PATHS_CACHED = 4096


class Choice:
    """The patterns of `RecordOptions`, as they apply to one file."""

    def __init__(self, options: RecordOptions, minding_case: Collection[str] = ()) -> None:
        self.options = options
        self._taken, self._skipped = (
            [Pattern(written, written in minding_case) for written in patterns]
            for patterns in (options.fields, options.skip)
        )
        # It takes the skipped texts too, so that they can be counted.
        self.unskipped = (
            Choice(RecordOptions(options.fields), minding_case) if options.skip else None
        )
        self._rests = functools.lru_cache(_PATHS_CACHED)(self._rests_of)

    def takes(self, path: KeyPath) -> bool:
        """Whether a text at this path is translated."""
        return [] in self._rests(path)

    def left_out(self, texts: Iterable[tuple[KeyPath, str]]) -> list[str]:
        return [text for path, text in texts if not self.takes(path)]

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
    return all(any(Pattern(each).matches(Field((name,))) for name in names) for each in patterns)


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
            for field in stopping.stoppable(fields):
                shown = as_pattern(field.path)
                seen[shown] = seen.get(shown, False) or field.may_be_text
        for written in list(waiting):
            usable = [each for each in fields if each.may_be_text or written not in options.fields]
            if found := sum(map(Pattern(written).matches, usable)):
                del waiting[written]
                if 0 < sum(map(Pattern(written, minds_case=True).matches, usable)) < found:
                    minding_case.add(written)
        if options.fields and not waiting:
            return Choice(options, minding_case)
    if not options.fields:
        raise BadRequest(
            "fields_needed",
            f"{name} holds records, so name the fields to translate, with --field or `fields`. "
            + listing(seen),
        )
    unmatched = quoted(next(iter(waiting)))
    raise BadRequest("unknown_field", f"{name} has no text in a field {unmatched}. {listing(seen)}")


def name_taken(name: str) -> BadRequest:
    return BadRequest(
        "field_exists",
        f"There is a field {quoted(name)} already. Choose another name with --suffix or --details.",
    )
