"""Translating a file, for the command line, the Python API and every protocol."""

import asyncio
import gzip
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple, cast

from ct2serve import formats
from ct2serve.bundle.errors import TooLarge
from ct2serve.core.blocks import (
    BlockTranslator,
    PlacedBlock,
    ServiceTranslator,
    cut_into_blocks,
    file_plan,
)
from ct2serve.core.file_progress import Progress, Teller, Totals, UnitOutcome, own_warnings
from ct2serve.core.file_thread import in_thread
from ct2serve.core.meter import Meter
from ct2serve.core.options import Options
from ct2serve.core.service import Account, Service
from ct2serve.formats.decoding import encoding_named
from ct2serve.formats.document import (
    NO_RECORDS,
    Document,
    FileOptions,
    Finding,
    ReaderWarning,
    RecordOptions,
)
from ct2serve.formats.reading_back import checked
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.unit import Content, Unit, words

_MOST_GROWTH = 4  # a translation may have this many times the characters that a file may
_GZIP_LEVEL = 6


@dataclass(frozen=True)
class SourceFile:
    """A file to translate, and how to read it."""

    content: BinaryIO
    name: str  # what an error calls it
    suffix: str  # names its format, such as ".docx"
    encoding: str | None = None  # if it was named
    fuzzy: bool = False  # mark new gettext translations for review
    translate_attributes: bool = True  # of a web page
    records: RecordOptions = NO_RECORDS
    output_name: str = ""  # a dataset is written gzipped if this ends in .gz
    is_one_of_many: bool = False  # a pattern that names nothing here may do so in another file

    @property
    def is_dataset(self) -> bool:
        return bool(self.records.fields) and formats.format_of(self.suffix).is_dataset

    def read(self, options: FileOptions) -> Iterator[Document]:
        """This blocks, and reads only as far as the documents that are taken."""
        encoding = encoding_named(self.encoding)
        options = replace(
            options,
            encoding=encoding,
            fuzzy=self.fuzzy,
            records=self.records,
            is_one_of_many=self.is_one_of_many,
        )
        documents = formats.read_file(self.content, self.name, self.suffix, options)
        # Plain text and datasets are written as a stream, so they cannot be read again. Raw mode
        # promises the model's own output.
        if options.raw or self.suffix.lower() in (".txt", *formats.DATASET_SUFFIXES):
            return documents
        return (checked(document, self.suffix, options) for document in documents)


class Terms(NamedTuple):
    """Who pays for an upload, and the most that it may hold."""

    account: Account
    characters: int
    unpacked_bytes: int


class _Done(NamedTuple):
    """The translation of one block."""

    outcomes: Sequence[UnitOutcome]
    is_new: bool  # and not saved by an earlier run
    meter: Meter  # what is left on it is done once the block is written


async def translate_file(
    service: Service,
    source: SourceFile,
    output: BinaryIO,
    options: Options,
    progress: Progress,
    terms: Terms | None = None,
) -> Totals:
    """Write the translation of `source` to `output`.

    With `terms`, the file is first read to its end, held to their limits and paid for, so it
    must be seekable. Without them, plain text and datasets are written while they are being read.
    """
    formats.format_of(source.suffix)
    options = replace(options, translate_attributes=source.translate_attributes)
    translator = await open_translator(service, options, source.records)
    settings = translator.file_options
    if terms:
        most = terms.unpacked_bytes
        settings = replace(
            settings, text_limit=terms.characters, max_unpacked_bytes=most, max_dataset_bytes=most
        )
    documents = source.read(settings)
    if terms:
        count, only = await in_thread(lambda: _measure(documents))
        await terms.account.spend_characters(count)
        if not only:
            source.content.seek(0)
        documents = iter([only]) if only else source.read(settings)
    return await write_translation(translator, source, output, progress, documents)


async def open_translator(
    service: Service, options: Options, records: RecordOptions, loads_models: bool = False
) -> ServiceTranslator:
    """A record's details have its quality, so a checker then judges every sentence.

    With `loads_models`, a model that is refused or cannot load raises here, and not in each file.
    """
    if records.details and service.models.config.checker:
        options = replace(options, quality=True)
    service.check(replace(options, format=records.text_format))
    translator = await ServiceTranslator.open(service, options)
    for hop in file_plan(service.models.router, options).hops if loads_models else ():
        await service.load(hop.model)
    return translator


async def write_translation(
    translator: BlockTranslator,
    source: SourceFile,
    output: BinaryIO,
    progress: Progress,
    documents: Iterator[Document] | None = None,
) -> Totals:
    """As `translate_file`, with any translator. `documents` are the source's, if it was read."""
    documents = documents or source.read(translator.file_options)
    piped = not (source.content.seekable() and output.seekable())
    with ExitStack() as stack:
        if source.is_dataset and source.output_name.lower().endswith(".gz"):
            packed = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, output, mtime=0))
            output = cast(BinaryIO, packed)
        return await translate_documents(translator, documents, output, progress, piped)


async def translate_documents(
    translator: BlockTranslator,
    documents: Iterator[Document],
    output: BinaryIO,
    progress: Progress,
    piped: bool = False,
) -> Totals:
    """`piped` says that reading or writing may wait for ever, as on a pipe or a terminal."""
    writer = _Writer(output, progress, translator.file_options, piped)
    translated = _translated(translator, cut_into_blocks(documents), progress, piped)
    async with aclosing(translated) as blocks:
        async for block, done in blocks:
            await writer.add(block, done)
    return writer.totals


def _measure(documents: Iterator[Document]) -> tuple[int, Document | None]:
    """The file's characters, and its document if it has only one, which need not be read again."""
    count, only = 0, None
    for number, document in enumerate(documents):
        count, only = count + document.characters, None if number else document
    return count, only


async def _translated(
    translator: BlockTranslator, blocks: Iterator[PlacedBlock], progress: Progress, piped: bool
) -> AsyncGenerator[tuple[PlacedBlock, _Done], None]:
    """Each block with its translations, in order. Reading goes on beside the translating, since
    a pipe's next line may come only when its last has been answered."""
    started: asyncio.Queue[tuple[PlacedBlock, asyncio.Task[_Done]] | None] = asyncio.Queue()
    room = asyncio.Semaphore(translator.at_once)

    async def translate_block(placed: PlacedBlock) -> _Done:
        block, meter = placed.block, Meter(progress.advanced, placed.size)
        saved = progress.replay() if block.units else []
        if saved is not None:
            return _Done(saved, is_new=False, meter=meter)
        return _Done(await translator.translate(block, meter), is_new=True, meter=meter)

    def next_block() -> PlacedBlock | None:
        return next(blocks, None)

    async def read() -> None:
        try:
            while await room.acquire() and (placed := await in_thread(next_block, piped)):
                started.put_nowait((placed, asyncio.create_task(translate_block(placed))))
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


def _content(unit: Unit, outcome: UnitOutcome) -> Content:
    if isinstance(unit.content, str):
        return outcome.translation
    return FlatContent(unit.content).content(outcome.translation) or outcome.translation


class _Writer:
    """Gathers the translations of a document, reports on them, and writes it once it is whole."""

    def __init__(
        self, output: BinaryIO, progress: Progress, settings: FileOptions, piped: bool
    ) -> None:
        self.totals = Totals()
        self._room = _MOST_GROWTH * settings.max_characters  # what the translation may still have
        self._output, self._progress, self._has_checker = output, progress, settings.has_checker
        self._piped = piped
        self._teller = Teller(progress, settings)
        self._contents: list[Content] = []
        self._findings: dict[int, Finding] = {}

    async def add(self, placed: PlacedBlock, done: _Done) -> None:
        block, document, first, _ = placed
        self._teller.tell(document, first, done.outcomes)
        contents = [*map(_content, block.units, done.outcomes)]
        if not first:  # a chapter's markup is in its unit, but does not count as characters
            self._room += max(0, sum(len(u.text) for u in document.units) - document.characters)
        self._room -= sum(len(words(content)) for content in contents)
        if self._room < 0:
            message = "The glossary makes the translation far larger than a file may be."
            raise TooLarge("reply_too_large", message)
        if done.is_new:
            self._progress.save(done.outcomes)
        self._contents += contents
        if self._has_checker or block.of_records:
            self._findings |= {
                at: Finding(own_warnings(each.warnings), each.quality)
                for at, each in enumerate(done.outcomes, first)
                if each.warnings or each.quality is not None
            }
        if placed.is_last:
            warnings = await in_thread(lambda: self._write(document), self._piped)
            self._teller.tell_of_writing(warnings)
            self._contents, self._findings = [], {}
            self.totals = self.totals.plus(document)
        done.meter.finish()

    def _write(self, document: Document) -> list[ReaderWarning]:
        warnings = document.write_all(self._contents, self._output, self._findings)
        self._output.flush()
        return warnings
