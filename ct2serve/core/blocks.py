"""A block of a file's units, and what translates it: this process's service, or other processes.

Reading and writing a file are apart from translating its blocks, so the same file comes out
wherever the models run.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, Self

from ct2serve.bundle.errors import BadRequest, RequestError, TooLarge
from ct2serve.bundle.language_tags import standard_tag
from ct2serve.core import planning
from ct2serve.core.file_progress import UnitOutcome
from ct2serve.core.hops import work_of
from ct2serve.core.meter import Meter
from ct2serve.core.options import Options
from ct2serve.core.routing import Router
from ct2serve.core.service import Service
from ct2serve.formats.document import (
    BLOCK_CHARACTERS,
    BLOCK_UNITS,
    WHOLE_FILE,
    Document,
    FileOptions,
    bad_record,
)
from ct2serve.text.notices import Notice
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.unit import Result, Unit

BLOCKS_AT_ONCE = 2  # for one service. One waits behind another, so that the model is never idle.


class Block(NamedTuple):
    """All that is needed to translate some units. It can be sent to another process."""

    number: int  # among the blocks of its file that have units
    units: Sequence[Unit]
    context: Sequence[str]  # texts that show the file's language
    of_records: bool  # a unit that fails then spoils its record, and not the file


class PlacedBlock(NamedTuple):
    block: Block
    document: Document
    first: int  # the index of its first unit
    size: float  # its share of the file's bytes

    @property
    def is_last(self) -> bool:
        return self.first + len(self.block.units) == len(self.document.units)


class BlockTranslator(Protocol):
    file_options: FileOptions  # what the models and the request tell a format's reader
    at_once: int  # the number of blocks that keeps it busy

    async def translate(self, block: Block, meter: Meter) -> list[UnitOutcome]:
        """It moves the block's `meter` as far as it can tell."""


def cut_into_blocks(documents: Iterable[Document]) -> Iterator[PlacedBlock]:
    """Each document has at least one block, which may have no units."""
    number = 0
    for document in documents:
        context = [unit.text for unit in itertools.islice(document.units, BLOCK_UNITS)]
        work = work_of(document.units)
        for first, end in itertools.pairwise([*_starts(document.units), len(document.units)]):
            block = Block(number, document.units[first:end], context, bool(document.owners))
            share = work_of(block.units) / work if work else 1
            yield PlacedBlock(block, document, first, document.size * share)
            number += bool(block.units)


def _starts(units: Sequence[Unit]) -> Iterator[int]:
    yield (first := 0)
    size = 0
    for index, unit in enumerate(units):
        if index - first == BLOCK_UNITS or size > BLOCK_CHARACTERS:
            yield (first := index)
            size = 0
        size += len(unit.text)


class ServiceTranslator:
    """A `BlockTranslator` that has the service in this process."""

    at_once = BLOCKS_AT_ONCE

    def __init__(self, service: Service, options: Options) -> None:
        self._service, self._options = service, options
        self.file_options = _file_options(service, options)

    @classmethod
    async def open(cls, service: Service, options: Options) -> Self:
        """Raises for a wrong option or language, before any file is read."""
        service.check(options)
        compiled = await service.compiled(options)
        return cls(service, replace(compiled, detect_together=True, alternatives=0))

    async def translate(self, block: Block, meter: Meter) -> list[UnitOutcome]:
        """If one unit is refused, it is found by halving, so that the error can say where it is."""
        units = block.units
        try:
            done = await self._service.translate_units(units, self._options, block.context, meter)
        except RequestError as error:
            if not _is_about_a_unit(error, block):
                raise
            if len(units) == 1 and block.of_records:
                return [UnitOutcome(FlatContent(units[0].content).text, (bad_record(str(error)),))]
            if len(units) == 1:
                raise type(error)(error.code, f"{units[0].location}: {error}") from None
            halves = units[: len(units) // 2], units[len(units) // 2 :]
            parts = zip(halves, meter.divided([*map(work_of, halves)]), strict=True)
            first, second = [await self.translate(block._replace(units=u), m) for u, m in parts]
            return first + second
        return [self._outcome(unit, *each) for unit, each in zip(units, done, strict=True)]

    def _outcome(self, unit: Unit, result: Result, warnings: tuple[Notice, ...]) -> UnitOutcome:
        content, options = result.content, self._options
        return UnitOutcome(
            content if isinstance(content, str) else FlatContent(unit.content).flattened(content),
            warnings,
            result.segments if options.segments else (),
            result.quality if options.quality else None,
        )


def _is_about_a_unit(error: RequestError, block: Block) -> bool:
    if error.code == "translation_failed":
        return block.of_records
    is_refusal = isinstance(error, TooLarge | BadRequest) and error.code != "invalid_option"
    return is_refusal and block.units[0].location != WHOLE_FILE


def file_plan(router: Router, options: Options) -> planning.Plan:
    """The way of a file. If its language is to be detected, that of the first one on offer."""
    if not options.detects_source:
        return planning.for_named_source(router, options.source, options)
    reads = router.detectable(options.target, options.model)[0]
    hops = router.route(reads, options.target, options.model)
    return planning.Plan(hops, reads, hops[-1].target)


def file_languages(router: Router, options: Options) -> tuple[str | None, str]:
    """The source and the target as a file states them. The source is None if it is detected."""
    plan = file_plan(router, options)
    source = None if options.detects_source else standard_tag(options.source or plan.source)
    return source, standard_tag(options.target or plan.target)


def _file_options(service: Service, options: Options) -> FileOptions:
    source, target = file_languages(service.models.router, options)
    limits = service.limits
    return FileOptions(
        target=target,
        source=source,
        join_lines=options.join_lines,
        raw=options.raw,
        has_checker=bool(service.models.config.checker),
        max_characters=limits.max_document_characters,
        max_unpacked_bytes=limits.max_unpacked_bytes,
        max_parts=limits.max_document_parts,
    )
