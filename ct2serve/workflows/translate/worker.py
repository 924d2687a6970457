"""Runs one process of `translate --workers`. The argument is the descriptor of its channel."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Collection

from ct2serve.bundle.errors import RequestError, UserError
from ct2serve.core.blocks import Block, BlockTranslator
from ct2serve.core.channel import Channel
from ct2serve.core.config.schema import Config
from ct2serve.core.file_progress import UnitOutcome
from ct2serve.core.files import open_translator
from ct2serve.core.local import open_service
from ct2serve.core.options import Options
from ct2serve.formats.document import FileOptions, RecordOptions


class Worker:
    """Holds the models until its process ends. An actor on Ray has one too."""

    def __init__(self) -> None:
        self._resources = contextlib.AsyncExitStack()
        self._translator: BlockTranslator

    async def open(
        self,
        config: Config,
        cards: Collection[int] | None,
        options: Options,
        records: RecordOptions,
    ) -> FileOptions:
        try:
            service = await self._resources.enter_async_context(
                open_service(config, cards, repeatable=True)
            )
            self._translator = await open_translator(service, options, records)
        except (UserError, OSError) as error:  # a channel carries only this kind of error
            raise RequestError(getattr(error, "code", UserError.code), str(error)) from None
        return self._translator.file_options

    async def translate(self, block: Block) -> list[UnitOutcome]:
        return await self._translator.translate(block)

    async def close(self) -> None:
        await self._resources.aclose()


async def _serve(end: socket.socket) -> None:
    worker = Worker()
    channel = Channel({"open": worker.open, "translate": worker.translate})
    await channel.connect(end)
    await channel.closed.wait()
    os._exit(0)  # the main process is gone, so no batch that is running is wanted any more


if __name__ == "__main__":
    asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
