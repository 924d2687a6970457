"""How the configured glossaries and memories get from the main process to a worker.

A worker is told their versions, and fetches those that it lacks. A memory can take hundreds of
megabytes, and all of a worker's requests and health checks share its channel. So a resource goes in
small parts, one at a time, and is pickled and unpickled on a thread.
"""

import asyncio
import io
import pickle
from collections import deque
from collections.abc import Callable
from typing import Any, cast

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.channel import Channel
from ct2serve.core.config.resources import Resource, Resources, Versions

_PART_BYTES = 2**19


class Sender:
    """The main process's side of one worker's transfers."""

    def __init__(self, resources: Callable[[], Resources]) -> None:
        self._resources = resources
        self._unsent = deque[memoryview]()

    async def part(self, version: str, is_first: bool) -> bytes:
        """The next part of a resource's pickle. An empty one is the end."""
        if is_first:
            if (resource := self._resources().by_version.get(version)) is None:
                raise Unavailable("shutting_down", "A later reload has replaced the resource.")
            self._unsent = await asyncio.to_thread(_pickled, resource)
        return bytes(self._unsent.popleft()) if self._unsent else b""


class Receiver:
    """A worker's side. The old resources serve until all of the new ones have arrived."""

    def __init__(self, channel: Channel) -> None:
        self.resources = Resources()
        self._channel = channel
        self._fetching: asyncio.Task[None] | None = None

    def expect(self, versions: Versions) -> None:
        if self._fetching:
            self._fetching.cancel()
        self._fetching = asyncio.create_task(self._fetch_all(versions))

    async def prepared(self) -> None:
        """Returns once the latest resources are in use. It raises if they could not be fetched."""
        while (fetching := self._fetching) and not fetching.done():
            await asyncio.wait([fetching])
        if fetching:
            fetching.result()

    async def _fetch_all(self, versions: Versions) -> None:
        held, by_version = self.resources.by_version, {}
        for version in dict.fromkeys(versions.values()):
            by_version[version] = held[version] if version in held else await self._fetch(version)
        self.resources = Resources(versions, by_version)

    async def _fetch(self, version: str) -> Resource:
        parts = deque[memoryview]()
        while part := await self._channel.call("resource_part", version, not parts):
            parts.append(memoryview(part))
        reader = io.BufferedReader(_Parts(parts))
        return cast(Resource, await asyncio.to_thread(pickle.load, reader))


def _pickled(resource: Resource) -> deque[memoryview]:
    pickle.dump(resource, file := _Parts(deque()), pickle.HIGHEST_PROTOCOL)
    return file.parts


class _Parts(io.RawIOBase):
    """A file that is a queue of small parts, so that no one step holds the GIL for long.

    Writing copies nothing, and reading frees each part, so a large resource is never held twice.
    """

    def __init__(self, parts: deque[memoryview]) -> None:
        self.parts = parts

    def readable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        self.parts += (view[at : at + _PART_BYTES] for at in range(0, len(view), _PART_BYTES))
        return len(view)

    def readinto(self, buffer: Any) -> int:
        if not self.parts:
            return 0
        part = self.parts.popleft()
        size = min(len(part), len(buffer))
        buffer[:size] = part[:size]
        if size < len(part):
            self.parts.appendleft(part[size:])
        return size
