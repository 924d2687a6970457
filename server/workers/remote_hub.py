"""The hub as a worker sees it. Each method is carried out by the main process."""

from typing import Any, cast

from ct2serve.core.channel import Channel
from ct2serve.core.config.resources import Resources, Versions
from ct2serve.core.models.source import Release
from ct2serve.server.keys import Keys
from ct2serve.server.ledger import Allowance, FileSize
from ct2serve.server.metrics import Recorder
from ct2serve.server.remote_models import RemoteModels, RemoteObserver
from ct2serve.server.workers.transfer import Receiver


class RemoteHub:
    """A `Hub` over the channel."""

    keys: Keys  # from the first `configure`, which comes before any request

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.ledger, self.metrics = _RemoteLedger(channel), _RemoteRecorder(channel)
        self.models = RemoteModels(channel, self.metrics, eager=True)
        self._receiver = Receiver(channel)

    @property
    def resources(self) -> Resources:
        return self._receiver.resources

    def configure(self, keys: Keys, versions: Versions) -> None:
        self.keys = keys
        self._receiver.expect(versions)

    async def prepared(self) -> None:
        """Returns once this worker has the latest resources, and the loaded models' tokenizers."""
        await self._receiver.prepared()
        await self.models.prepared()

    async def broken(self) -> str | None:
        """This asks each time, so that a main process that hangs fails the health check."""
        return cast(str | None, await self._channel.call("broken"))

    async def scrape(self) -> bytes:
        return cast(bytes, await self._channel.call("scrape"))

    async def reload(self) -> list[str]:
        return cast(list[str], await self._channel.call("reload"))

    async def ask_other_workers(self, question: str, *arguments: Any) -> list[Any]:
        return cast(list[Any], await self._channel.call("ask_others", question, *arguments))


class _RemoteLedger:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def reserve(
        self, allowance: Allowance, amount: int, limit: int, replacing: int = 0
    ) -> Release:
        return (await self._channel.lease("reserve", allowance, amount, limit, replacing))[1]

    async def take_turn(self, size: FileSize) -> Release:
        return (await self._channel.lease("take_turn", size))[1]

    async def spend(self, owner: str, what: str, count: int, limit: int) -> None:
        await self._channel.call("spend", owner, what, count, limit)

    def add_characters(self, owner: str, count: int) -> None:
        self._channel.tell("add_characters", owner, count)

    async def characters(self, owner: str) -> int:
        return cast(int, await self._channel.call("characters", owner))


class _RemoteRecorder(RemoteObserver, Recorder):
    def answered(self, route: str, status: int, seconds: float) -> None:
        self._channel.tell("answered", route, status, seconds)
