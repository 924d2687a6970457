"""Translating one item of a worklist, and resuming it if an earlier run began it."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.errors import RequestError, UserError
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.file_progress import FileSegment, FileWarning, Progress, Totals, UnitOutcome
from ct2serve.core.files import SourceFile, write_translation
from ct2serve.formats import local_format
from ct2serve.formats.document import WHOLE_FILE
from ct2serve.workflows.translate.blocks import block_as_line, block_from_line
from ct2serve.workflows.translate.output import ResumableOutput, open_output
from ct2serve.workflows.translate.receipt import Entry, Listed, Receipt
from ct2serve.workflows.translate.report import STANDARD_INPUT, Report
from ct2serve.workflows.translate.saved_blocks import SavedBlocks
from ct2serve.workflows.translate.settings import FileSettings
from ct2serve.workflows.translate.shared_source import SharedSource
from ct2serve.workflows.translate.worklist import WorkItem
from ct2serve.workflows.update.updater import Change, FileUpdate


@dataclass(frozen=True)
class ItemOutcome:
    item: WorkItem
    codes: Counter[str]  # of its warnings
    error: UserError | None = None  # why it was not translated
    was_finished: bool = False  # by an earlier run
    totals: Totals | None = None  # unless it failed
    update: FileUpdate | None = None  # in an update or a check, unless it failed
    warnings: tuple[FileWarning, ...] = ()  # if the listener keeps them

    @property
    def failure(self) -> str | None:
        return self.error.message if self.error else None

    @property
    def warning_count(self) -> int:
        return self.codes.total()

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.update.changes if self.update else ()

    @property
    def is_written(self) -> bool:
        if self.update:
            return self.update.is_written
        return not (self.error or self.was_finished or self.item.kind == "orphan")


class TranslateListener:
    """Follows the work on a worklist. Override what you need."""

    keeps_warnings = False  # in the outcomes, which a large dataset's would fill memory with

    def language_failed(self, target: str, error: UserError) -> None:
        """Nothing is translated into this one of several languages. No item of it is finished."""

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
        self._codes: Counter[str] = Counter()
        self._warnings: list[FileWarning] = []
        self._error: UserError | None = None
        self._update: FileUpdate | None = None
        self._name = str(item.source) if isinstance(item.source, Path) else STANDARD_INPUT
        if report:
            report.files.setdefault(self._name, None)
        self._bytes_done = 0.0
        self._saved: SavedBlocks | None = None
        self._earlier_blocks: Iterator[bytes] = iter(())
        self._add_to_receipt: Callable[[Entry], object] | None = None
        self._totals: Totals | None = None

    @contextlib.contextmanager
    def saving_to(self, saved: SavedBlocks) -> Iterator[None]:
        if saved.count:
            self.listener.resumed(self.item)
        with contextlib.closing(saved.earlier()) as blocks:
            self._saved, self._earlier_blocks = saved, blocks
            yield

    @contextlib.contextmanager
    def writing(self, receipt: Receipt) -> Iterator[None]:
        with receipt.writing() as self._add_to_receipt:
            yield

    def repeat(self, receipt: Receipt) -> None:
        for entry in receipt.entries():
            if isinstance(entry, Totals):
                self.written(entry)
            elif isinstance(entry, Listed):
                self.listed(entry.listed)
            else:
                self.warned(entry)

    def written(self, totals: Totals) -> None:
        self._totals = totals
        if self._add_to_receipt:
            self._add_to_receipt(totals)

    def updated(self, update: FileUpdate) -> None:
        self._update, self._totals = update, update.totals

    def advanced(self, size: float) -> None:
        reported = round(self._bytes_done)
        self._bytes_done += size
        self.listener.advanced(round(self._bytes_done) - reported)

    def warned(self, warning: FileWarning) -> None:
        self._codes[warning.code] += 1
        if self.listener.keeps_warnings:
            self._warnings.append(warning)
        if self._add_to_receipt:
            self._add_to_receipt(warning)
        self.listener.warned(self.item, warning)

    def listed(self, entry: FileSegment | FileWarning) -> None:
        if self._report:
            self._report.add(self._name, entry, self.item.target)
            if self._add_to_receipt:
                self._add_to_receipt(Listed(entry))

    def replay(self) -> list[UnitOutcome] | None:
        return block_from_line(line) if (line := next(self._earlier_blocks, None)) else None

    def save(self, units: Sequence[UnitOutcome]) -> None:
        if self._saved:
            self._saved.append(block_as_line(units))

    def failed(self, error: UserError | OSError) -> None:
        self._error = failure_of(error)
        if self._report:
            self._report.add_failure(self._name, self._error.message, self.item.target)

    @contextlib.contextmanager
    def catching(self, raises: bool = False) -> Iterator[None]:
        """An error becomes the item's failure."""
        try:
            yield
        except (UserError, OSError) as error:
            self.failed(error)
            if raises:
                raise

    def finish(self, was_finished: bool = False) -> ItemOutcome:
        if size := self.item.size:
            self.advanced(size - self._bytes_done)
        results = self._totals, self._update, tuple(self._warnings)
        outcome = ItemOutcome(self.item, self._codes, self._error, was_finished, *results)
        self.listener.finished(outcome)
        return outcome

    def give_up(self, error: UserError) -> ItemOutcome:
        """Its language has failed, which the listener has heard."""
        self.failed(error)
        self.advanced(self.item.size)
        return ItemOutcome(self.item, self._codes, self._error)


def failure_of(error: UserError | OSError) -> UserError:
    """The error without its traceback, which would keep a file's content in memory."""
    message = str(getattr(error, "strerror", None) or error)
    return RequestError(getattr(error, "code", UserError.code), message)


async def translate_item(
    translator: BlockTranslator,
    settings: FileSettings,
    progress: ItemProgress,
    fingerprint: str | None,
    receipt: Receipt | None = None,
    shared: SharedSource | None = None,
) -> None:
    """Only a run with the same `fingerprint` resumes this one. With None, none can."""
    item = progress.item
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(open_source(item, settings, shared))
        if item.makes_folders and isinstance(item.output, Path):
            item.output.parent.mkdir(parents=True, exist_ok=True)
        if receipt:
            stack.enter_context(progress.writing(receipt))
        warn_of_format(progress)
        on_work_kept = progress.listener.work_kept
        output = stack.enter_context(open_output(item.output, fingerprint, on_work_kept))
        if isinstance(output, ResumableOutput):
            if fingerprint:
                stack.enter_context(progress.saving_to(output.blocks))
            output = output.draft
        progress.written(await write_translation(translator, source, output, progress))


def warn_of_format(progress: ItemProgress) -> None:
    if notice := local_format(progress.item.suffix)[1]:
        progress.warned(warning := FileWarning(notice.code, notice.message, WHOLE_FILE))
        progress.listed(warning)


@contextlib.contextmanager
def open_source(
    item: WorkItem, settings: FileSettings, shared: SharedSource | None = None
) -> Iterator[SourceFile]:
    suffix, _ = local_format(item.suffix)
    with (shared or SharedSource(item)).open() as content:
        yield SourceFile(
            content,
            str(item.source) if isinstance(item.source, Path) else "The input",
            suffix,
            settings.encoding,
            settings.fuzzy,
            settings.translate_attributes,
            settings.records,
            output_name=item.output.name if isinstance(item.output, Path) else "",
            is_one_of_many=item.in_folder,
        )
