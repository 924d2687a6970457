"""Which texts of a document the user has chosen, with `--field` and `--skip`."""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.patterns import Pattern, as_pattern, listing
from ct2serve.text import stopping
from ct2serve.text.unit import KeyPath

_NAMES_CACHED = 4096
_NAMES_LISTED = 1000


class Skipped(NamedTuple):
    """What the patterns left out of one file."""

    texts: int = 0
    characters: int = 0
    unmatched: tuple[str, ...] = ()  # the patterns that name nothing in it


NOTHING_SKIPPED = Skipped()


class Selection:
    """A reader asks it about each text, and leaves a text that it does not take as it is."""

    def __init__(
        self,
        fields: Sequence[str] = (),
        skip: Sequence[str] = (),
        minding_case: Collection[str] = (),
    ) -> None:
        self._fields, self._skip = fields, skip
        self._patterns = [Pattern(each, each in minding_case) for each in (*fields, *skip)]
        self._matched: dict[str, set[bool]] = {}  # for each match, whether its letter case is equal
        self._names: dict[str, bool] = {}
        self._texts = self._characters = 0

    @property
    def takes_all(self) -> bool:
        return not self._patterns

    def takes(self, text: str, *names: KeyPath) -> bool:
        """A text may have several names: a cell has its column's, with and without its sheet's."""
        stopping.check()
        if self.takes_all:
            return True
        matches = {written for name in names for written in self._matches(name)}
        if matches.isdisjoint(self._skip) and (matches or not self._fields):
            return True
        if any(map(str.isalpha, text)):
            self._texts, self._characters = self._texts + 1, self._characters + len(text)
        return False

    def surely_takes(self, name: KeyPath) -> bool:
        """Whether it will take this name, whatever twins the file has. This notes nothing."""
        if any(_is_match(Pattern(each), name) for each in self._skip):
            return False
        return not self._fields or any(_is_match(Pattern(f, True), name) for f in self._fields)

    def _matches(self, name: KeyPath) -> list[str]:
        if name and len(self._names) < _NAMES_LISTED:
            self._names[as_pattern(name)] = True
        found = []
        for written, minds_case in self._patterns:
            if _is_match(Pattern(written), name):
                is_equal = _is_match(Pattern(written, True), name)
                self._matched.setdefault(written, set()).add(is_equal)
                found += [written] * (is_equal or not minds_case)
        return found

    def narrowest(self) -> "Selection | None":
        """If a field has taken a name in another letter case, which a twin would rule out, a
        selection that takes no such name, and still finds all twins."""
        is_loose = any(False in self._matched.get(each, ()) for each in self._fields)
        return Selection(self._fields, self._skip, self._fields) if is_loose else None

    def minding_case(self) -> "Selection | None":
        """If a pattern has matched twins such as `Title` and `title`, a selection to read the file
        again with, in which that pattern takes only its own spelling."""
        twins = [written for written, cases in self._matched.items() if len(cases) > 1]
        return Selection(self._fields, self._skip, twins) if twins else None

    def skipped(self, file_name: str, is_one_of_many: bool) -> Skipped:
        """Call this once the file is read. It refuses a pattern that matched nothing, unless other
        files of the run may have that name."""
        unmatched = [each.written for each in self._patterns if each.written not in self._matched]
        has_no_field = bool(self._fields) and self._matched.keys().isdisjoint(self._fields)
        if unmatched and (has_no_field or not is_one_of_many):
            known = listing(self._names) if self._names else "None of its texts has a name."
            raise BadRequest(
                "unknown_field",
                f"{file_name} has no key, column, sheet or style {quoted(unmatched[0])}. {known}",
            )
        return Skipped(self._texts, self._characters, tuple(unmatched))


@functools.lru_cache(_NAMES_CACHED)
def _is_match(pattern: Pattern, name: KeyPath) -> bool:
    return pattern.rest(name) == []
