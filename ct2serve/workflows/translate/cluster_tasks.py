"""What runs on a Ray cluster's nodes. Ray may run any of it again, so each step can be repeated.

read_shard    a shard -> its blocks, always the same ones
BlockActor    a block -> a file in the shard's `BlockFolder`
write_shard   the shard and that folder -> the output, and its receipt
"""

import asyncio
import hashlib
import pickle
import shutil
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ct2serve.bundle.errors import UserError
from ct2serve.core.blocks import BLOCKS_AT_ONCE, Block, cut_into_blocks
from ct2serve.core.config.schema import Config
from ct2serve.core.file_progress import UnitOutcome
from ct2serve.core.local import with_resources
from ct2serve.core.meter import Meter
from ct2serve.core.options import Options
from ct2serve.formats.document import FileOptions
from ct2serve.workflows.translate.blocks import block_as_line, block_from_line
from ct2serve.workflows.translate.item import (
    ItemProgress,
    TranslateListener,
    open_source,
    translate_item,
)
from ct2serve.workflows.translate.output import hidden_beside, written_whole
from ct2serve.workflows.translate.ray_resources import given_resources
from ct2serve.workflows.translate.receipt import Receipt
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worker import Worker
from ct2serve.workflows.translate.worklist import WorkItem

Batch = dict[str, Any]  # of Ray Data. Ours have one row, which holds a pickled message.


@dataclass(frozen=True)
class Job:
    settings: TranslateSettings
    config: Config
    options: Options  # of one language
    is_one_of_several: bool


class BlockFolder:
    """The translated blocks of one shard, each in a file of its own beside the output."""

    def __init__(self, output: Path, fingerprint: str) -> None:
        self.of_all_runs = hidden_beside(output, "blocks")
        self.path = self.of_all_runs / hashlib.sha256(fingerprint.encode()).hexdigest()[:16]

    def has(self, block: Block) -> bool:
        return (self.path / str(block.number)).exists()

    def add(self, block: Block, outcomes: list[UnitOutcome]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with written_whole(self.path / str(block.number)) as file:
            file.write(block_as_line(outcomes))

    def get(self, block: Block) -> list[UnitOutcome]:
        return block_from_line((self.path / str(block.number)).read_bytes())


class Shard(NamedTuple):
    place: int  # in the worklist
    item: WorkItem  # with absolute paths
    output: Path
    fingerprint: str

    @property
    def blocks(self) -> BlockFolder:
        return BlockFolder(self.output, self.fingerprint)

    @property
    def receipt(self) -> Receipt:
        return Receipt(self.output, self.fingerprint)


class Step(NamedTuple):
    """What the driver hears of a shard. Steps arrive in any order."""

    place: int
    size: float = 0  # the bytes of the source that it stands for
    total: int | None = None  # in the reader's last step, the number of all the shard's steps
    failure: str | None = None


def as_batch(message: object) -> Batch:
    return {"message": [pickle.dumps(message)]}


def message_of(batch: Batch) -> Any:
    (pickled,) = batch["message"].to_pylist()
    return pickle.loads(pickled)


def try_models(job: Job, visible: list[Path]) -> FileOptions | str:
    """What a reader must be told, or else why no actor could do the job."""

    async def attempt() -> FileOptions:
        worker = Worker()
        try:
            return await _open(worker, job)
        finally:
            await worker.close()

    if absent := [path for path in visible if not path.exists()]:
        return f"A node of the cluster does not see {absent[0]}. All must have it under that path."
    try:
        return asyncio.run(attempt())
    except UserError as error:
        return f"On the cluster: {error}"


def read_shard(batch: Batch, settings: TranslateSettings, options: FileOptions) -> Iterator[Batch]:
    """Blocks that are done are passed on too. When Ray runs this again, it drops as many results as
    it had, so they must not depend on what has happened since."""
    shard, count, failure = message_of(batch), 0, None
    try:
        with open_source(shard.item, settings) as source:
            for placed in cut_into_blocks(source.read(options)):
                count += 1
                yield as_batch((Step(shard.place, placed.size), shard.blocks, placed.block))
    except (UserError, OSError) as error:
        failure = str(error)
    yield as_batch((Step(shard.place, total=count + 1, failure=failure), None, None))


class BlockActor:
    def __init__(self, job: Job) -> None:
        self._job, self._worker = job, Worker()
        self._opening: asyncio.Future[FileOptions] | None = None

    async def __call__(self, batch: Batch) -> AsyncIterator[Batch]:
        step, folder, block = message_of(batch)
        try:
            if block and block.units and not folder.has(block):
                self._opening = self._opening or asyncio.create_task(_open(self._worker, self._job))
                await self._opening
                outcomes = await self._worker.translate(self._job.options.target, block)
                await asyncio.to_thread(folder.add, block, outcomes)
        except (UserError, OSError) as error:
            step = step._replace(failure=str(error))
        yield as_batch(step)


async def _open(worker: Worker, job: Job) -> FileOptions:
    config = with_resources(job.config, **given_resources())
    await worker.open(config, None, job.options.memory)
    return await worker.add_language(job.options, job.settings.records, job.is_one_of_several)


@dataclass
class _StoredBlocks:
    """A `BlockTranslator` whose work the actors have done."""

    folder: BlockFolder
    file_options: FileOptions
    at_once: int = BLOCKS_AT_ONCE

    async def translate(self, block: Block, meter: Meter) -> list[UnitOutcome]:
        return await asyncio.to_thread(self.folder.get, block)


def write_shard(shard: Shard, settings: TranslateSettings, options: FileOptions) -> str | None:
    """Returns why the shard could not be written, or None."""
    try:
        if not shard.receipt.holds():
            stored, progress = (
                _StoredBlocks(shard.blocks, options),
                ItemProgress(shard.item, TranslateListener()),
            )
            asyncio.run(translate_item(stored, settings, progress, None, shard.receipt))
    except (UserError, OSError) as error:
        return str(error)
    shutil.rmtree(shard.blocks.of_all_runs, ignore_errors=True)
    return None
