"""Translating one item of a worklist, and resuming it if an earlier run began it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.file_progress import FileSegment, FileWarning, Progress, Totals, UnitOutcome
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats import local_format
from ct2serve.formats.document import BAD_RECORD, WHOLE_FILE
from ct2serve.workflows.translate.blocks import block_as_line, block_from_line
from ct2serve.workflows.translate.output import ResumableOutput, open_output
from ct2serve.workflows.translate.receipt import Receipt
from ct2serve.workflows.translate.report import STANDARD_INPUT, Report
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worklist import WorkItem


@dataclass(frozen=True)
class ItemOutcome:
    item: WorkItem
    warning_count: int
    failure: str | None  # why it was not translated
    bad_records: int = 0  # these are among the warnings
    was_finished: bool = False  # by an earlier run
    totals: Totals | None = None  # unless it failed


class TranslateListener:
    """Follows the work on a worklist. Override what you need."""

    def started(self, total_bytes: int) -> None:
        """The models have loaded. The total is 0 if no source has a known size."""

    def advanced(self, size: int) -> None:
        """This many more bytes of the sources are done."""

    def resumed(self, item: WorkItem) -> None:
        """The item goes on from where an interrupted run stopped."""

    def warned(self, item: WorkItem, warning: FileWarning) -> None:
        """Something in the item could not be kept."""

    def work_kept(self, partial: Path) -> None:
        """An item was stopped, and a run with the same settings will resume from this file."""

    def finished(self, outcome: ItemOutcome) -> None:
        """An item was translated, or has failed."""


class ItemProgress(Progress):
    """Passes one item's progress, warnings and segments on, and saves its blocks to resume from."""

    def __init__(
        self, item: WorkItem, listener: TranslateListener, report: Report | None = None
    ) -> None:
        self.item, self.listener, self._report = item, listener, report
        self._warning_count = self._bad_records = 0
        self._failure: str | None = None
        self._name = str(item.source) if isinstance(item.source, Path) else STANDARD_INPUT
        if report:
            report.files[self._name] = None
        self._bytes_done = 0.0
        self._output: ResumableOutput | None = None
        self._earlier_blocks: Iterator[bytes] = iter(())
        self._add_to_receipt: Callable[[FileWarning | Totals], object] | None = None
        self._totals: Totals | None = None

    @contextlib.contextmanager
    def saving_to(self, output: ResumableOutput) -> Iterator[None]:
        if output.blocks_done:
            self.listener.resumed(self.item)
        with contextlib.closing(output.earlier_blocks()) as blocks:
            self._output, self._earlier_blocks = output, blocks
            yield

    @contextlib.contextmanager
    def writing(self, receipt: Receipt) -> Iterator[None]:
        with receipt.writing() as self._add_to_receipt:
            yield

    def repeat(self, receipt: Receipt) -> None:
        for entry in receipt.entries():
            if isinstance(entry, Totals):
                self.written(entry)
            else:
                self.warned(entry)

    def written(self, totals: Totals) -> None:
        self._totals = totals
        if self._add_to_receipt:
            self._add_to_receipt(totals)

    def advanced(self, size: float) -> None:
        reported = round(self._bytes_done)
        self._bytes_done += size
        self.listener.advanced(round(self._bytes_done) - reported)

    def warned(self, warning: FileWarning) -> None:
        self._warning_count += 1
        self._bad_records += warning.code == BAD_RECORD
        if self._add_to_receipt:
            self._add_to_receipt(warning)
        self.listener.warned(self.item, warning)

    def listed(self, entry: FileSegment | FileWarning) -> None:
        if self._report:
            self._report.add(self._name, entry)

    def replay(self) -> list[UnitOutcome] | None:
        return block_from_line(line) if (line := next(self._earlier_blocks, None)) else None

    def save(self, units: Sequence[UnitOutcome]) -> None:
        if self._output:
            self._output.append(block_as_line(units))

    def failed(self, error: Exception) -> None:
        self._failure = str(getattr(error, "strerror", None) or error)
        if self._report:
            self._report.files[self._name] = self._failure

    def finish(self, was_finished: bool = False) -> ItemOutcome:
        if size := self.item.size:
            self.advanced(size - self._bytes_done)
        counts = self._warning_count, self._failure, self._bad_records
        outcome = ItemOutcome(self.item, *counts, was_finished, self._totals)
        self.listener.finished(outcome)
        return outcome


async def translate_item(
    translator: BlockTranslator,
    settings: TranslateSettings,
    progress: ItemProgress,
    fingerprint: str | None,
    receipt: Receipt | None = None,
) -> None:
    """Only a run with the same `fingerprint` resumes this one. With None, none can."""
    item = progress.item
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(open_source(item, settings))
        if item.makes_folders and isinstance(item.output, Path):
            item.output.parent.mkdir(parents=True, exist_ok=True)
        if receipt:
            stack.enter_context(progress.writing(receipt))
        if notice := local_format(item.suffix)[1]:
            progress.warned(warning := FileWarning(notice.code, notice.message, WHOLE_FILE))
            progress.listed(warning)
        on_work_kept = progress.listener.work_kept
        output = stack.enter_context(open_output(item.output, fingerprint, on_work_kept))
        if isinstance(output, ResumableOutput):
            if fingerprint:
                stack.enter_context(progress.saving_to(output))
            output = output.draft
        progress.written(await write_translation(translator, source, output, progress))


@contextlib.contextmanager
def open_source(item: WorkItem, settings: TranslateSettings) -> Iterator[SourceFile]:
    suffix, _ = local_format(item.suffix)
    with _opened(item.source) as content:
        yield SourceFile(
            content,
            str(item.source) if isinstance(item.source, Path) else "The input",
            suffix,
            settings.encoding,
            settings.fuzzy,
            records=settings.records,
            output_name=item.output.name if isinstance(item.output, Path) else "",
            is_one_of_many=item.makes_folders,
        )


def _opened(source: Path | BinaryIO) -> contextlib.AbstractContextManager[BinaryIO]:
    """Unbuffered, so that the lines of a named pipe are read as soon as they come."""
    if isinstance(source, Path):
        return source.open("rb", buffering=0)
    return contextlib.nullcontext(source)
