"""The limits of a memory, and the checks that every format's entries pass."""

import functools

from ct2serve.bundle.errors import UserError, quoted
from ct2serve.formats.document import malformed
from ct2serve.formats.locales import is_language, without_posix_parts

MAX_ENTRIES = 5_000_000  # in all of a memory's files together, whether they are usable or not
MAX_BYTES = 4_000_000_000  # of all of its files together
MAX_PO_BYTES = 64_000_000  # of one PO file, which unlike the others is read whole
MAX_CHARACTERS = 100_000  # of one text, with the native spelling of its tags
MAX_LANGUAGES = 1_000  # different language tags in one memory
MAX_ENTRY_BYTES = 8_000_000  # roughly, of the XML of one entry, or of a comment between entries
MAX_DEPTH = 100  # of elements inside each other, and of a text's formatting


class Tally:
    """What the files of one memory have used of its limits. `kind` is a format's name."""

    def __init__(self) -> None:
        self.entries = 0
        self._languages: set[str] = set()

    def count(self, kind: str, line: int) -> None:
        self.entries += 1
        if self.entries > MAX_ENTRIES:
            raise malformed(kind, line, f"begins one entry too many. {_entry_limit()}")

    def expect(self, entries: int) -> None:
        """Refuse a file whose entries were counted before it is read."""
        if self.entries + entries > MAX_ENTRIES:
            others = f", and the files before it have {self.entries:,}" if self.entries else ""
            raise UserError(f"It has {entries:,} entries{others}. {_entry_limit()}")

    def language(self, written: str, kind: str, line: int) -> str:
        """The tag for a language as a file names it. gettext's `sr@latin` becomes `sr-Latn`."""
        if not (tag := _tag(written)):
            problem = (
                f"names the language {quoted(written)}, which is no language code. "
                "Replace it with one such as de or pt-BR."
            )
            raise malformed(kind, line, problem)
        self._languages.add(tag)
        if len(self._languages) > MAX_LANGUAGES:
            problem = f"names one language too many. The limit is {MAX_LANGUAGES:,}."
            raise malformed(kind, line, problem)
        return tag


def _entry_limit() -> str:
    return f"The limit for a memory is {MAX_ENTRIES:,}. Export fewer entries."


@functools.lru_cache(maxsize=MAX_LANGUAGES)
def _tag(written: str) -> str | None:
    return without_posix_parts(written) if is_language(written) else None


def check_length(characters: int, kind: str, line: int) -> None:
    if characters > MAX_CHARACTERS:
        problem = (
            f"begins an entry with a text of {characters:,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Remove the entry, or split it."
        )
        raise malformed(kind, line, problem)
