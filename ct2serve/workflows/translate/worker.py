"""Runs one process of `translate --workers`. The argument is the descriptor of its channel."""

import asyncio
import contextlib
import os
import socket
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from ct2serve.bundle.errors import RequestError, UserError
from ct2serve.core.blocks import Block, BlockTranslator
from ct2serve.core.channel import Channel
from ct2serve.core.config.schema import Config
from ct2serve.core.file_progress import UnitOutcome
from ct2serve.core.files import open_translator
from ct2serve.core.local import open_service
from ct2serve.core.meter import Meter
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats.document import FileOptions, RecordOptions
from ct2serve.text.memory import Memory
from ct2serve.workflows.translate.targets import Target


class Worker:
    """Holds the models until its process ends. An actor on Ray has one too."""

    def __init__(self) -> None:
        self._resources = contextlib.AsyncExitStack()
        self._service: Service
        self._memory: Memory | str | Path | None = None
        self._translators: dict[Target, BlockTranslator] = {}

    async def open(
        self, config: Config, cards: Collection[int] | None, memory: Memory | str | Path | None
    ) -> None:
        """The memory is given here, and so only once for all languages."""
        self._memory = memory
        with _as_request_error():
            self._service = await self._resources.enter_async_context(
                open_service(config, cards, repeatable=True)
            )

    async def add_language(
        self, options: Options, records: RecordOptions, loads_models: bool
    ) -> FileOptions:
        options = replace(options, memory=self._memory)
        with _as_request_error():
            translator = await open_translator(self._service, options, records, loads_models)
        self._translators[options.target] = translator
        return translator.file_options

    async def translate(
        self, target: Target, block: Block, advanced: Callable[[float], None] | None = None
    ) -> list[UnitOutcome]:
        return await self._translators[target].translate(block, Meter(advanced))

    async def close(self) -> None:
        await self._resources.aclose()


@contextlib.contextmanager
def _as_request_error() -> Iterator[None]:
    """A channel carries only this kind of error."""
    try:
        yield
    except (UserError, OSError) as error:
        raise RequestError(getattr(error, "code", UserError.code), str(error)) from None


async def _serve(end: socket.socket) -> None:
    worker = Worker()
    channel = Channel(
        {"open": worker.open, "add_language": worker.add_language, "translate": worker.translate}
    )
    await channel.connect(end)
    await channel.closed.wait()
    os._exit(0)  # the main process is gone, so no batch that is running is wanted any more


if __name__ == "__main__":
    asyncio.run(_serve(socket.socket(fileno=int(sys.argv[1]))))
