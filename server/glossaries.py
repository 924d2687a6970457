"""Glossaries that clients store. Each has a name, and a dictionary for each language pair."""

import asyncio
import hashlib
import json
import uuid
import weakref
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import cachetools

from ct2serve.bundle.errors import BadRequest, TooLarge, Unavailable, quoted
from ct2serve.core.config.schema import ServerConfig
from ct2serve.server.language_codes import plain_code
from ct2serve.server.state.folder import Place, StoredEntry, damaged
from ct2serve.server.state.store import Store
from ct2serve.text.protect.glossary import Glossary

LanguagePair = tuple[str, str]
Terms = dict[str, str]
Dictionaries = dict[LanguagePair, Terms]
Summary = dict[str, Any]  # all that a listing shows of a glossary
# A compiled glossary is cached by its ids, its languages and a digest of its content.
_CacheKey = tuple[tuple[str, ...], LanguagePair, bytes]

# Limits on the memory of compiled glossaries: for the cached ones, and for those together with the
# ones in use.
_KEPT_BYTES, _MOST_BYTES = 32 * 2**20, 128 * 2**20
_READ_AT_ONCE = 4


def pair(source: str, target: str) -> LanguagePair:
    return plain_code(source), plain_code(target)


def describe(languages: LanguagePair, terms: Terms) -> dict[str, Any]:
    """One dictionary, as a summary lists it."""
    return {"source_lang": languages[0], "target_lang": languages[1], "entry_count": len(terms)}


class Glossaries:
    """The stored glossaries. Each belongs to an `owner`, which stands for an API key."""

    def __init__(self, store: Store, settings: Callable[[], ServerConfig]) -> None:
        self._store, self._settings = store, settings
        self._reading = asyncio.Semaphore(_READ_AT_ONCE)
        self._in_use: weakref.WeakValueDictionary[_CacheKey, Glossary] = (
            weakref.WeakValueDictionary()
        )
        self._recent: cachetools.LRUCache[_CacheKey, Glossary] = cachetools.LRUCache(
            _KEPT_BYTES, getsizeof=lambda glossary: glossary.size
        )

    async def create(self, owner: str, name: str, dictionaries: Dictionaries) -> Summary:
        # DeepL's client cannot read a time without a fraction and a zone.
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        head = {"glossary_id": str(uuid.uuid4()), "name": name, "creation_time": now}
        entry = await asyncio.to_thread(self._pack, head, dictionaries)
        await self._store.write(Place("glossaries", owner, head["glossary_id"]), entry)
        return entry.head

    async def summaries(self, owner: str) -> list[Summary]:
        heads = await self._store.heads("glossaries", owner)
        return sorted(heads, key=lambda head: head["creation_time"])

    async def summary(self, owner: str, id: str) -> Summary:
        return (await self._load(owner, id, body=False)).head

    async def read(self, owner: str, id: str) -> tuple[Summary, Dictionaries]:
        entry = await self._load(owner, id)
        return entry.head, await asyncio.to_thread(_unpack, entry)

    async def edit(
        self, owner: str, id: str, change: Callable[[Summary, Dictionaries], None]
    ) -> Summary:
        """`change` alters the summary and the dictionaries in place."""

        def apply(old: StoredEntry) -> StoredEntry:
            change(old.head, dictionaries := _unpack(old))
            return self._pack(old.head, dictionaries)

        if entry := await self._store.change(Place("glossaries", owner, id), apply):
            return entry.head
        raise _unknown(id)

    async def delete(self, owner: str, id: str) -> None:
        if not await self._store.delete(Place("glossaries", owner, id)):
            raise _unknown(id)
        for key in [key for key in self._recent if id.lower() in key[0]]:
            del self._recent[key]

    async def for_translation(
        self, owner: str, ids: Sequence[str], wanted: LanguagePair
    ) -> Glossary:
        """The stored glossaries with these ids, compiled into one for the `wanted` languages.

        They are read at each use, because another server that shares `state_dir` may have changed
        them.
        """
        async with self._reading:
            entries = [await self._load(owner, id) for id in ids]
            for id, entry in zip(ids, entries, strict=True):
                if wanted not in _pairs(entry):
                    raise BadRequest(
                        "invalid_option",
                        f"The glossary {quoted(id)} has no entries from {quoted(wanted[0])} into "
                        f"{quoted(wanted[1])}.",
                    )
            names = tuple(id.lower() for id in ids)
            key = names, wanted, await asyncio.to_thread(_digest, entries)
            if not (glossary := self._in_use.get(key)):
                self._make_room(sum(len(entry.body) for entry in entries))
                glossary = self._in_use[key] = await asyncio.to_thread(_compile, entries, wanted)
        if glossary.size <= _KEPT_BYTES:
            self._recent[key] = glossary
        return glossary

    def _make_room(self, needed: int) -> None:
        def too_full() -> bool:
            held = sum(each.size for each in self._in_use.values())
            return bool(held) and held + needed > _MOST_BYTES

        if too_full():
            self._recent.clear()
        if too_full():
            message = "The server is using as many glossaries as it can hold. Try again shortly."
            raise Unavailable("overloaded", message, retry_after=5)

    async def _load(self, owner: str, id: str, body: bool = True) -> StoredEntry:
        if entry := await self._store.read(Place("glossaries", owner, id), body):
            return entry
        raise _unknown(id)

    def _pack(self, head: Summary, dictionaries: Dictionaries) -> StoredEntry:
        limits = self._settings().limits
        for terms in dictionaries.values():
            if len(terms) > (most := limits.max_glossary_terms):
                message = f"The glossary has {len(terms):,} terms, and the limit is {most:,}."
                raise TooLarge("too_many_terms", message)
        listed = [describe(languages, terms) for languages, terms in dictionaries.items()]
        body = json.dumps(list(dictionaries.values()), ensure_ascii=False).encode()
        if len(body) > (most := 4 * limits.max_body_bytes):  # each use reads all of it
            raise TooLarge("too_many_terms", f"One glossary holds at most {most:,} bytes.")
        return StoredEntry(head | {"dictionaries": listed}, body)


def _pairs(entry: StoredEntry) -> list[LanguagePair]:
    return [(each["source_lang"], each["target_lang"]) for each in entry.head["dictionaries"]]


def _unpack(entry: StoredEntry) -> Dictionaries:
    try:
        return dict(zip(_pairs(entry), json.loads(entry.body), strict=True))
    except ValueError:
        raise damaged("glossaries") from None


def _unknown(id: str) -> BadRequest:
    return BadRequest("unknown_glossary", f"This key has no glossary {quoted(id)}.")


def _digest(entries: list[StoredEntry]) -> bytes:
    digest = hashlib.blake2b()
    for entry in entries:
        digest.update(repr(_pairs(entry)).encode())
        digest.update(entry.body)
    return digest.digest()


def _compile(entries: list[StoredEntry], languages: LanguagePair) -> Glossary:
    """Where two glossaries have the same term, the first one's translation is used."""
    terms: Terms = {}
    for entry in reversed(entries):
        terms |= _unpack(entry)[languages]
    return Glossary(terms)
