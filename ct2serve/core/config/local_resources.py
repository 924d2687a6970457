"""The resources of a user's own process, which reads a memory only when it is asked for."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import cachetools

from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.bundle.files import require_file
from ct2serve.core.config import memory_files
from ct2serve.core.config.resources import Resources, load_resources, unknown
from ct2serve.core.config.schema import Config
from ct2serve.text.memory import Memory

_UNNAMED_KEPT = 16  # memories that were given by their paths; the least recently used is dropped

_Files = tuple[Path, ...]


class _Reading(NamedTuple):
    version: str
    task: asyncio.Task[Memory]  # calls that overlap share it


@dataclass(frozen=True, kw_only=True)
class LocalResources(Resources):
    """A memory may also be named by its path. It is read again whenever its files have changed."""

    memories: dict[str, _Files]
    readings: cachetools.LRUCache[_Files, _Reading] = field(repr=False)

    @classmethod
    async def open(cls, config: Config) -> Self:
        for path in config.memory_files:
            require_file(path, "memory")
        loaded = await load_resources(config.model_copy(update={"memories": {}}))
        readings = cachetools.LRUCache[_Files, _Reading](len(config.memories) + _UNNAMED_KEPT)
        return cls(loaded.versions, loaded.by_version, memories=config.memories, readings=readings)

    async def memory(self, name: str | Path) -> Memory:
        files = self._files_of(name)
        try:
            version = await asyncio.to_thread(memory_files.version_of, files)
            reading = self.readings.get(files)
            if not reading or reading.version != version or _has_failed(reading.task):
                task = asyncio.create_task(asyncio.to_thread(_read, files, version))
                reading = self.readings[files] = _Reading(version, task)
            return await asyncio.shield(reading.task)
        except UserError as error:
            raise BadRequest("invalid_memory", str(error)) from None

    def _files_of(self, name: str | Path) -> _Files:
        from ct2serve.formats.memories import MEMORY_SUFFIXES  # most runs need no such reader

        if isinstance(name, str) and name in self.memories:
            return self.memories[name]
        if isinstance(name, Path) or name.lower().endswith(MEMORY_SUFFIXES):
            return (Path(name).expanduser().absolute(),)
        hint = f" A memory file's name ends in one of {', '.join(MEMORY_SUFFIXES)}."
        raise unknown("memory", name, list(self.memories), hint)


def _read(files: _Files, version: str) -> Memory:
    from ct2serve.formats.memories import read_memory

    memory = read_memory(files)
    memory_files.require_version(files, version)
    return memory


def _has_failed(task: asyncio.Task[Memory]) -> bool:
    return task.done() and (task.cancelled() or task.exception() is not None)
