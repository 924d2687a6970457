"""A memory's entries."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from ct2serve.text.unit import Content

MemoryEntry = Mapping[str, Content]  # one entry's wordings, by language tag


@dataclass(frozen=True)
class Memory:
    """It hashes and compares by its content."""

    digest: str
    entries: int
    languages: tuple[str, ...]  # as the files spell them
    _entries: tuple[MemoryEntry, ...] = field(compare=False, repr=False)

    def __getitem__(self, number: int) -> MemoryEntry:
        return self._entries[number]


class MemoryBuilder:
    def __init__(self) -> None:
        self._entries: list[MemoryEntry] = []

    def add(self, entry: MemoryEntry) -> None:
        """A later entry wins over an earlier one."""
        self._entries.append(dict(entry))

    def build(self) -> Memory:
        digest = hashlib.sha256(repr(self._entries).encode()).hexdigest()
        languages = tuple(dict.fromkeys(tag for entry in self._entries for tag in entry))
        return Memory(digest, len(self._entries), languages, tuple(self._entries))
