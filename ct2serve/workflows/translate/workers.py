"""Several processes that translate blocks. Each has its own copy of the models, and its own part
of the cores and the cards. The process that starts them reads and writes the files."""

import asyncio
import contextlib
import socket
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ct2serve.bundle.errors import RequestError
from ct2serve.core.blocks import BLOCKS_AT_ONCE, Block, BlockTranslator
from ct2serve.core.channel import Channel
from ct2serve.core.config.schema import Config
from ct2serve.core.engine.host import Host, probe_host
from ct2serve.core.file_progress import UnitOutcome
from ct2serve.core.local import with_resources
from ct2serve.core.meter import Meter
from ct2serve.core.options import Options
from ct2serve.formats.document import FileOptions, RecordOptions
from ct2serve.text.memory import Memory
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.targets import Target


class Share(NamedTuple):
    """What one worker may use."""

    cpu_threads: int
    cards: tuple[int, ...] | None  # None for those that the models name
    gpu_share: float


def divide(config: Config, host: Host, count: int) -> list[Share]:
    """The cards are dealt out, unless a model names its own, which all workers then share."""
    cores, cards = config.server.cpu_threads or host.cpus, [gpu.index for gpu in host.gpus]
    is_dealt = cards and all(m.device in ("auto", "all", "cpu") for m in config.entries.values())
    shares = []
    for at in range(count):
        threads = max(len(range(at, cores, count)), 1)
        if is_dealt:
            first = at % len(cards)
            own, sharing = tuple(cards[first::count]), len(range(first, count, len(cards)))
            shares.append(Share(threads, own, config.server.gpu_share / sharing))
        else:
            shares.append(Share(threads, None, config.server.gpu_share / count))
    return shares


class _Worker(NamedTuple):
    process: asyncio.subprocess.Process
    channel: Channel

    async def call(
        self, name: str, *arguments: object, on_news: Callable[[Any], None] | None = None
    ) -> Any:
        try:
            return await self.channel.call(name, *arguments, on_news=on_news)
        except RequestError:
            if not self.channel.closed.is_set():
                raise
        raise RequestError(
            "worker_ended",
            f"A worker process ended with status {await self.process.wait()}. If it was killed "
            "for want of memory, use fewer --workers: each holds a copy of the models.",
        )


class Workers:
    """Gives each block to the next worker that has room for it."""

    def __init__(self, workers: Sequence[_Worker]) -> None:
        self._workers = workers
        self._with_room: asyncio.Queue[_Worker] = asyncio.Queue()
        for worker in [*workers] * BLOCKS_AT_ONCE:
            self._with_room.put_nowait(worker)

    async def open_translator(
        self, options: Options, records: RecordOptions, loads_models: bool
    ) -> BlockTranslator:
        arguments = replace(options, memory=None), records, loads_models
        calls = (worker.call("add_language", *arguments) for worker in self._workers)
        file_options, *_ = await asyncio.gather(*calls)
        # Blocks are written in order, so some more are read, lest a slow one hold up the others.
        at_once = len(self._workers) * (BLOCKS_AT_ONCE + 1)
        return _IntoLanguage(self, options.target, file_options, at_once)

    async def translate(self, target: Target, block: Block, meter: Meter) -> list[UnitOutcome]:
        worker = await self._with_room.get()
        try:
            return list(await worker.call("translate", target, block, on_news=meter.advance))
        finally:
            self._with_room.put_nowait(worker)


@dataclass
class _IntoLanguage:
    """The workers as the `BlockTranslator` of one language."""

    workers: Workers
    target: Target
    file_options: FileOptions
    at_once: int

    async def translate(self, block: Block, meter: Meter) -> list[UnitOutcome]:
        return await self.workers.translate(self.target, block, meter)


@contextlib.asynccontextmanager
async def open_workers(
    settings: TranslateSettings, config: Config, memory: Memory | str | Path | None
) -> AsyncIterator[Workers]:
    shares = divide(config, await asyncio.to_thread(probe_host), settings.workers or 1)
    async with contextlib.AsyncExitStack() as stack:
        workers = [await stack.enter_async_context(_started()) for _ in shares]

        async def load(worker: _Worker, share: Share) -> None:
            own = with_resources(config, settings.cpu_threads or share.cpu_threads, share.gpu_share)
            await worker.call("open", own, share.cards, memory)

        await asyncio.gather(*map(load, workers, shares))
        yield Workers(workers)


@contextlib.asynccontextmanager
async def _started() -> AsyncIterator[_Worker]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())),
            stdin=asyncio.subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # Ctrl-C is for this process, which then ends the workers
        )
    channel = Channel({})
    try:
        await channel.connect(ours)
        yield _Worker(process, channel)
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()  # it holds nothing that must be saved
        await process.wait()
        await channel.closed.wait()
