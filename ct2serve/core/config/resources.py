"""The glossaries and translation memories that models.yaml names, and that requests ask for."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, cast

from ct2serve.bundle.errors import BadRequest, RequestError, UserError, quoted
from ct2serve.core.config import memory_files, memory_process
from ct2serve.core.config.glossaries import read_terms
from ct2serve.core.config.schema import Config, GlossaryConfig
from ct2serve.text.memory import Memory
from ct2serve.text.protect.glossary import Glossary

log = logging.getLogger("ct2serve")

T = TypeVar("T")
Kind = Literal["glossary", "memory"]
Resource = Glossary | Memory
# For each kind and name, a hash of what the resource was made from.
Versions = Mapping[tuple[Kind, str], str]


@dataclass(frozen=True)
class Resources:
    """Those of one reading of the config. A reload makes a new set, which shares with the old one
    every resource whose version is the same. A request keeps the resource that it was given."""

    versions: Versions = field(default_factory=dict)
    by_version: Mapping[str, Resource] = field(default_factory=dict)

    def glossary(self, name: str) -> Glossary:
        return cast(Glossary, self._named("glossary", name))

    async def memory(self, name: str | Path) -> Memory:
        """A name is never taken for a path here, since it may come from a client."""
        return cast(Memory, self._named("memory", str(name)))

    def _named(self, kind: Kind, name: str) -> Resource:
        if not (version := self.versions.get((kind, name))):
            raise unknown(kind, name, [known for each, known in self.versions if each == kind])
        return self.by_version[version]


def unknown(kind: Kind, name: str, known: list[str], hint: str = "") -> BadRequest:
    message = f"There is no {kind} {quoted(name)}. Configured: {', '.join(known) or 'none'}.{hint}"
    return BadRequest("unknown_glossary" if kind == "glossary" else "unknown_memory", message)


async def load_resources(config: Config, old: Resources | None = None) -> Resources:
    """Read what the config names, apart from what `old` has already. The event loop stays free."""
    found = [await _find_glossary(name, entry) for name, entry in config.glossaries.items()]
    found += [await _find_memory(name, files) for name, files in config.memories.items()]
    held = old.by_version if old else {}
    by_version = {each.version: held[each.version] for each in found if each.version in held}
    for each in found:
        if each.version not in by_version:
            by_version[each.version] = await each.load()
    return Resources({(each.kind, each.name): each.version for each in found}, by_version)


@dataclass(frozen=True)
class _Found:
    """A resource whose files exist. All are found before any is loaded, which can take long."""

    kind: Kind
    name: str
    version: str
    load: Callable[[], Awaitable[Resource]]


async def _find_glossary(name: str, entry: GlossaryConfig) -> _Found:
    def read() -> tuple[dict[str, str], str]:
        terms = read_terms(entry.file) if entry.file else entry.terms or {}
        return terms, hashlib.sha256(repr(terms).encode()).hexdigest()

    async def in_thread(work: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(work)
        except RequestError as error:
            raise UserError(f"{entry.file or f'Glossary {name!r}'}: {error}") from None

    terms, version = await in_thread(read)
    return _Found("glossary", name, version, lambda: in_thread(lambda: Glossary(terms)))


async def _find_memory(name: str, files: tuple[Path, ...]) -> _Found:
    version = await asyncio.to_thread(memory_files.version_of, files)

    async def load() -> Memory:
        log.info("Reading the memory %r.", name)
        memory = await memory_process.read(files)
        await asyncio.to_thread(memory_files.require_version, files, version)
        log.info("The memory %r has %s entries.", name, f"{memory.entries:,}")
        return memory

    return _Found("memory", name, version, load)
