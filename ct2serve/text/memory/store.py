"""A memory's entries, in a few flat arrays that are small and quick to copy to another process.

blob      Save·Speichern·Open·Öffnen·Ouvrir      every wording, one after the other
offsets   0    4         13   17     24     30   where each wording starts
tags      0    1         0    1      2           its language, as an index of `languages`
firsts    0              2                  5    each entry's first wording
index     the key and language of each wording, with its number, sorted
"""

import bisect
import functools
import hashlib
import json
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ct2serve.bundle.language_tags import distance
from ct2serve.text.memory.literals import key_of
from ct2serve.text.unit import Code, Content, Pair, Role, words

MemoryEntry = Mapping[str, Content]  # one entry's wordings, by language tag

_AS_JSON = b"\xff"  # starts a wording that has codes or pairs; no UTF-8 text has this byte
_NUMBER_BITS = 32
_MOST_ALIKE = 2000  # the latest wordings with one key that a search looks at
_TOO_FAR = 3  # the distance from `zh` to `zh-TW`, whose script would not fit the model's


class _Sides(NamedTuple):
    """The languages that serve a request's source and its target, each with its distance."""

    sources: dict[int, int]
    targets: dict[int, int]


@dataclass(frozen=True)
class Memory:
    """It hashes and compares by its content. `MemoryBuilder` makes one."""

    digest: str
    entries: int
    languages: tuple[str, ...]  # as the files spell them
    _together: frozenset[frozenset[int]] = field(compare=False, repr=False)  # in some entry
    _blob: bytes = field(compare=False, repr=False)
    _offsets: "array[int]" = field(compare=False, repr=False)
    _tags: "array[int]" = field(compare=False, repr=False)
    _firsts: "array[int]" = field(compare=False, repr=False)
    _index: "array[int]" = field(compare=False, repr=False)

    def __getitem__(self, number: int) -> MemoryEntry:
        """An entry, by the order in which they were added."""
        rows = self._rows(range(self.entries)[number])
        return {self.languages[self._tags[row]]: self._wording(row) for row in rows}

    def serves(self, source: str, target: str) -> bool:
        """Whether any entry has both languages."""
        sources, targets = _sides(self.languages, source, target)
        return any(
            not tags.isdisjoint(sources) and not tags.isdisjoint(targets) for tags in self._together
        )

    def find(
        self, keys: Iterable[int], source: str, target: str, text: str | None = None
    ) -> Iterator[tuple[Content, Content]]:
        """The wordings that have one of these keys, each with a translation, the best first.

        The closest target language is best, then the closest source, then a wording that is `text`
        to the last space, and then the latest entry.
        """
        sources, targets = _sides(self.languages, source, target)
        same = None if text is None else text.encode(errors="surrogatepass")
        ranked = sorted(
            (targets[self._tags[other]], gap, self._data(row) != same, -row, other)
            for key in keys
            for tag, gap in sources.items()
            for row in self._with_key(key, tag)
            for other in self._rows(bisect.bisect_right(self._firsts, row) - 1)
            if self._tags[other] in targets
        )
        seen = set()
        for *_, negated, other in ranked:
            if (pair := (self._wording(-negated), self._wording(other))) not in seen:
                seen.add(pair)
                yield pair

    def _with_key(self, key: int, tag: int) -> Iterator[int]:
        lowest = _index_row(key, tag, 0)
        first = bisect.bisect_left(self._index, lowest)
        end = bisect.bisect_left(self._index, lowest + (1 << _NUMBER_BITS), first)
        rows = (each - lowest for each in self._index[max(first, end - _MOST_ALIKE) : end])
        return (row for row in rows if self._tags[row] == tag)

    def _rows(self, entry: int) -> range:
        return range(self._firsts[entry], self._firsts[entry + 1])

    def _data(self, row: int) -> bytes:
        return self._blob[self._offsets[row] : self._offsets[row + 1]]

    def _wording(self, row: int) -> Content:
        data = self._data(row)
        if data.startswith(_AS_JSON):
            return _from_lists(json.loads(data[1:].decode(errors="surrogatepass")))
        return data.decode(errors="surrogatepass")


class MemoryBuilder:
    def __init__(self) -> None:
        self._languages: dict[str, int] = {}
        self._together: set[tuple[str, ...]] = set()
        self._blob = bytearray()
        self._offsets, self._index = array("Q", [0]), array("Q")
        self._tags, self._firsts = array("I"), array("I", [0])

    def add(self, entry: MemoryEntry) -> None:
        """A later entry wins over an earlier one."""
        self._together.add(tuple(entry))
        for language, content in entry.items():
            if isinstance(content, str):
                self._blob += content.encode(errors="surrogatepass")
            else:
                text = json.dumps(_as_lists(content), ensure_ascii=False, separators=(",", ":"))
                self._blob += _AS_JSON + text.encode(errors="surrogatepass")
            tag = self._languages.setdefault(language, len(self._languages))
            self._index.append(_index_row(key_of(words(content)), tag, len(self._tags)))
            self._tags.append(tag)
            self._offsets.append(len(self._blob))
        self._firsts.append(len(self._tags))

    def build(self) -> Memory:
        import numpy  # it sorts in place, where a list of the rows would take five times the space

        numpy.frombuffer(self._index, numpy.uint64).sort()
        languages = tuple(self._languages)
        digest = hashlib.sha256(repr((languages, len(self._tags), len(self._firsts))).encode())
        for part in (self._offsets, self._tags, self._firsts, self._blob):
            digest.update(part)
        together = (frozenset(self._languages[tag] for tag in tags) for tags in self._together)
        return Memory(
            digest.hexdigest(),
            len(self._firsts) - 1,
            languages,
            frozenset(together),
            bytes(self._blob),
            *(each[:] for each in (self._offsets, self._tags, self._firsts, self._index)),
        )


def _index_row(key: int, tag: int, row: int) -> int:
    return (key ^ tag) << _NUMBER_BITS | row


@functools.lru_cache(maxsize=256)
def _sides(languages: tuple[str, ...], source: str, target: str) -> _Sides:
    """Between two varieties of a language, each tag serves only the side that it is closer to."""

    def gap(asked: str, tag: str) -> int:
        return _TOO_FAR if (found := distance(asked, tag)) is None else found

    def serving(asked: str, other: str) -> dict[int, int]:
        gaps = {number: gap(asked, tag) for number, tag in enumerate(languages)}
        return {n: own for n, own in gaps.items() if own < gap(other, languages[n])}

    return _Sides(serving(source, target), serving(target, source))


def _as_lists(content: Content) -> Any:
    def one(item: str | Code | Pair) -> Any:
        if isinstance(item, Pair):
            return [_as_lists(item.content), item.opening, item.closing, item.index, item.is_link]
        return item if isinstance(item, str) else [item.role.value, item.written, item.index]

    return content if isinstance(content, str) else [*map(one, content)]


def _from_lists(stored: Any) -> Content:
    def one(item: Any) -> str | Code | Pair:
        if isinstance(item, str):
            return item
        if isinstance(item[0], int):
            return Code(Role(item[0]), *item[1:])
        return Pair(_from_lists(item[0]), *item[1:])

    return stored if isinstance(stored, str) else tuple(map(one, stored))
