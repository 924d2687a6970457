"""Which texts of a document the user has chosen, with `--field` and `--skip`."""

from collections.abc import Sequence

from ct2serve.formats.patterns import Pattern
from ct2serve.text.unit import KeyPath


class Selection:
    """A reader asks it about each text, and leaves a text that it does not take as it is."""

    def __init__(self, fields: Sequence[str] = (), skip: Sequence[str] = ()) -> None:
        self._fields, self._skip = [*map(Pattern, fields)], [*map(Pattern, skip)]

    @property
    def takes_all(self) -> bool:
        return not (self._fields or self._skip)

    def takes(self, text: str, *names: KeyPath) -> bool:
        """A text may have several names: a cell has its column's, with and without its sheet's."""

        def matched(patterns: list[Pattern]) -> bool:
            return any(pattern.rest(name) == [] for pattern in patterns for name in names)

        return not matched(self._skip) and (not self._fields or matched(self._fields))
