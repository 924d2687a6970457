"""Translating a file, for the command line, the Python API and every protocol."""

import asyncio
import concurrent.futures
import itertools
import threading
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple, TypeVar

from ct2serve import formats
from ct2serve.bundle.errors import BadRequest, TooLarge
from ct2serve.bundle.language_tags import standard_tag
from ct2serve.core import planning
from ct2serve.core.file_progress import Progress, Teller, UnitRecord, own_warnings
from ct2serve.core.options import Options
from ct2serve.core.service import Account, Service
from ct2serve.formats.decoding import encoding_named
from ct2serve.formats.document import WHOLE_FILE, Document, FileOptions
from ct2serve.text.notices import Notice
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.unit import Content, Result, Unit, words

T = TypeVar("T")

# A block is what the service gets at once: enough for batches of sentences of like length.
_BLOCK_UNITS, _BLOCK_CHARACTERS = 500, 2**16
_BLOCKS_AT_ONCE = 2  # one waits behind another, so that the model is never idle
_MOST_GROWTH = 4  # a translation may have this many times the characters that a file may


@dataclass(frozen=True)
class SourceFile:
    """A file to translate, and how to read it."""

    content: BinaryIO
    name: str  # what an error calls it
    suffix: str  # names its format, such as ".docx"
    encoding: str = "utf-8"
    fuzzy: bool = False  # mark new gettext translations for review
    translate_attributes: bool = True  # of a web page


class _Done(NamedTuple):
    """The translation of one block."""

    contents: list[Content]
    records: Sequence[UnitRecord]
    replayed: bool = False  # from the records of an earlier run


class _Block(NamedTuple):
    document: Document
    first: int  # the index of its first unit
    units: Sequence[Unit]
    last: bool  # of its document


async def translate_file(
    service: Service,
    source: SourceFile,
    output: BinaryIO,
    options: Options,
    progress: Progress,
    account: Account | None = None,
) -> int:
    """Write the translation of `source` to `output`. Returns the number of its characters.

    With an `account`, the file is first read to its end, held to the limits and paid for, so it
    must be seekable. Without one, plain text is written while it is still being read.

    With a checker, an entry's warnings also go into the file, if its format has notes.
    """
    service.check(options)
    options = replace(await service.compiled(options), detect_together=True, alternatives=0)
    settings = _file_options(service, source, options)

    def read() -> Iterator[Document]:
        return formats.read_file(source.content, source.name, source.suffix, settings)

    documents = read()
    if account:
        count, only = await _in_thread(lambda: _measure(documents, settings.max_characters))
        await account.spend_characters(count)
        if not only:
            source.content.seek(0)
        documents = iter([only]) if only else read()
    options = replace(options, translate_attributes=source.translate_attributes)
    blocks = (block for document in documents for block in _blocks(document))
    writer = _Writer(output, progress, settings, adds_notes=bool(service.models.config.checker))
    async with aclosing(_translated(service, blocks, options, progress)) as translated:
        async for block, done in translated:
            await writer.add(block, done)
    return writer.characters


def _file_options(service: Service, source: SourceFile, options: Options) -> FileOptions:
    """Finds the route too, so that a wrong language is reported before the file is read."""
    formats.format_of(source.suffix)
    router, limits = service.models.router, service.limits
    if options.detects_source:
        reads = router.detectable(options.target, options.model)[0]
        known, target = None, router.route(reads, options.target, options.model)[-1].target
    else:
        _, known, target, *_ = planning.for_named_source(router, options.source, options)
    return FileOptions(
        target=standard_tag(options.target or target),
        source=known and standard_tag(options.source or known),
        encoding=encoding_named(source.encoding),
        fuzzy=source.fuzzy,
        join_lines=options.join_lines,
        raw=options.raw,
        max_characters=limits.max_document_characters,
        max_unpacked_bytes=limits.max_unpacked_bytes,
        max_parts=limits.max_document_parts,
    )


def _measure(documents: Iterator[Document], limit: int) -> tuple[int, Document | None]:
    """The file's characters, and its document if it has only one, which need not be read again."""
    count, only = 0, None
    for number, document in enumerate(documents):
        count, only = count + document.characters, None if number else document
        if count > limit:
            message = f"The file has more than the limit of {limit:,} characters. Split it."
            raise TooLarge("document_too_large", message)
    return count, only


def _blocks(document: Document) -> Iterator[_Block]:
    units, first, size = document.units, 0, 0
    for index, unit in enumerate(units):
        if index - first == _BLOCK_UNITS or size > _BLOCK_CHARACTERS:
            yield _Block(document, first, units[first:index], last=False)
            first, size = index, 0
        size += len(unit.text)
    yield _Block(document, first, units[first:], last=True)


async def _translated(
    service: Service, blocks: Iterator[_Block], options: Options, progress: Progress
) -> AsyncGenerator[tuple[_Block, _Done], None]:
    """Each block with its translations, in order. Reading goes on beside the translating, since
    a pipe's next line may come only when its last has been answered."""
    started: asyncio.Queue[tuple[_Block, asyncio.Task[_Done]] | None] = asyncio.Queue()
    room = asyncio.Semaphore(_BLOCKS_AT_ONCE)

    async def translate_block(block: _Block) -> _Done:
        recorded = progress.replay() if block.units else []
        if recorded is not None:
            return _Done([*map(_replayed, block.units, recorded)], recorded, replayed=True)
        context = [unit.text for unit in itertools.islice(block.document.units, _BLOCK_UNITS)]
        done = await _translate_units(service, block.units, options, context)
        records = [
            UnitRecord(
                _flat(unit, result.content), warnings, result.segments if options.segments else ()
            )
            for unit, (result, warnings) in zip(block.units, done, strict=True)
        ]
        return _Done([result.content for result, _ in done], records)

    async def read() -> None:
        try:
            while await room.acquire() and (block := await _in_thread(lambda: next(blocks, None))):
                started.put_nowait((block, asyncio.create_task(translate_block(block))))
        finally:
            started.put_nowait(None)

    reader = asyncio.create_task(read())
    try:
        while entry := await started.get():
            done = await entry[1]
            room.release()
            yield entry[0], done
        await reader  # its error is raised after all that was read before it has been written
    finally:
        waiting = [started.get_nowait() for _ in range(started.qsize())]
        tasks = [reader, *(entry[1] for entry in waiting if entry)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _flat(unit: Unit, translation: Content) -> str:
    return (
        translation
        if isinstance(translation, str)
        else FlatContent(unit.content).flattened(translation)
    )


def _replayed(unit: Unit, record: UnitRecord) -> Content:
    return FlatContent(unit.content).content(record.translation) or record.translation


async def _translate_units(
    service: Service, units: Sequence[Unit], options: Options, context: list[str]
) -> list[tuple[Result, tuple[Notice, ...]]]:
    """If one unit is refused, it is found by halving, so that the error can say where it is."""
    try:
        return await service.translate_units(units, options, context)
    except (TooLarge, BadRequest) as error:
        if error.code == "invalid_option" or units[0].location == WHOLE_FILE:
            raise
        if len(units) == 1:
            raise type(error)(error.code, f"{units[0].location}: {error}") from None
        for half in (units[: len(units) // 2], units[len(units) // 2 :]):
            await _translate_units(service, half, options, context)
        raise


class _Writer:
    """Gathers the translations of a document, reports on them, and writes it once it is whole."""

    def __init__(
        self, output: BinaryIO, progress: Progress, settings: FileOptions, adds_notes: bool
    ) -> None:
        self.characters = 0  # of the source
        self._room = _MOST_GROWTH * settings.max_characters  # what the translation may still have
        self._output, self._progress, self._adds_notes = output, progress, adds_notes
        self._teller = Teller(progress, settings)
        self._contents: list[Content] = []
        self._notes: dict[int, tuple[Notice, ...]] = {}

    async def add(self, block: _Block, done: _Done) -> None:
        document, progress = block.document, self._progress
        self._teller.tell(document, block.first, done.records)
        if not block.first:  # a chapter's markup is in its unit, but does not count as characters
            self._room += max(0, sum(len(u.text) for u in document.units) - document.characters)
        self._room -= sum(len(words(content)) for content in done.contents)
        if self._room < 0:
            message = "The glossary makes the translation far larger than a file may be."
            raise TooLarge("reply_too_large", message)
        if not done.replayed:
            progress.record(done.records)
        self._contents += done.contents
        if self._adds_notes:
            numbered = enumerate(done.records, block.first)
            self._notes |= {
                at: own_warnings(each.warnings) for at, each in numbered if each.warnings
            }
        if block.last:
            await _in_thread(lambda: self._write(document))
            self._contents, self._notes = [], {}
            self.characters += document.characters
        total = len(document.units)
        progress.advanced(document.size * (len(block.units) / total if total else 1))

    def _write(self, document: Document) -> None:
        if document.write_with_notes:
            document.write_with_notes(self._contents, self._output, self._notes)
        else:
            document.write(self._contents, self._output)
        self._output.flush()


async def _in_thread(work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, a read that waits on a terminal does not hold up the exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def fulfil() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return await asyncio.wrap_future(future)
