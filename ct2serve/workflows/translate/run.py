"""Translating each item of a worklist, and resuming those that an earlier run began."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ct2serve.bundle.errors import UserError
from ct2serve.core.file_progress import FileSegment, FileWarning, Progress, UnitRecord
from ct2serve.core.files import SourceFile, translate_file
from ct2serve.core.local import open_service
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats import local_format
from ct2serve.formats.decoding import encoding_named
from ct2serve.workflows.translate.blocks import block_as_line, block_from_line
from ct2serve.workflows.translate.output import ResumableOutput, open_output
from ct2serve.workflows.translate.report import STANDARD_INPUT, Report
from ct2serve.workflows.translate.report_file import check_report_path, write_report
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.worklist import WorkItem, Worklist


@dataclass(frozen=True)
class ItemOutcome:
    item: WorkItem
    warning_count: int
    failure: str | None  # why it was not translated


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


async def translate_worklist(
    worklist: Worklist, settings: TranslateSettings, listener: TranslateListener
) -> list[ItemOutcome]:
    """With an output folder, an item that fails does not stop the rest. Otherwise it raises.

    Either way the report is written, and names the failure. An interrupted run writes none.
    """
    encoding_named(settings.encoding)  # raises for an unknown one, before the models load
    config = settings.read_config()
    options = settings.read_options(config)
    if settings.report:
        check_report_path(settings.report, worklist, settings.files_read(config))
    outcomes = []
    async with open_service(config) as service:
        options = await service.compiled(options)
        await service.translate([], options)  # raises for a wrong option, before any file is read
        listener.started(sum(item.size for item in worklist.items))
        with _reporting(settings.report, has_checker=bool(config.checker)) as report:
            for item in worklist.items:
                progress = _ItemProgress(item, listener, report, has_checker=bool(config.checker))
                try:
                    await _translate_item(service, item, settings, options, progress)
                except (UserError, OSError) as error:
                    progress.failed(str(getattr(error, "strerror", None) or error))
                    if not worklist.output_folder:
                        raise
                progress.advance_to_end()
                outcomes.append(ItemOutcome(item, progress.warning_count, progress.failure))
                listener.finished(outcomes[-1])
    return outcomes


@contextlib.contextmanager
def _reporting(path: Path | None, has_checker: bool) -> Iterator[Report | None]:
    if not path:
        yield None
        return
    with contextlib.closing(Report(has_checker)) as report:
        try:
            yield report
        except (UserError, OSError):
            write_report(report, path)
            raise
        write_report(report, path)


class _ItemProgress(Progress):
    """Passes one item's progress, warnings and segments on, and saves its blocks to resume from."""

    def __init__(
        self, item: WorkItem, listener: TranslateListener, report: Report | None, has_checker: bool
    ) -> None:
        self.listener, self.warning_count = listener, 0
        self.failure: str | None = None
        self._item, self._report = item, report
        self._name = str(item.source) if isinstance(item.source, Path) else STANDARD_INPUT
        self._saves_in_full = has_checker or report is not None
        if report:
            report.files[self._name] = None
        self._bytes_done = 0.0
        self._output: ResumableOutput | None = None
        self._earlier_blocks: Iterator[bytes] = iter(())

    @contextlib.contextmanager
    def saving_to(self, output: ResumableOutput) -> Iterator[None]:
        if output.blocks_done:
            self.listener.resumed(self._item)
        with contextlib.closing(output.earlier_blocks()) as blocks:
            self._output, self._earlier_blocks = output, blocks
            yield

    def advanced(self, size: float) -> None:
        reported = round(self._bytes_done)
        self._bytes_done += size
        self.listener.advanced(round(self._bytes_done) - reported)

    def advance_to_end(self) -> None:
        if size := self._item.size:
            self.advanced(size - self._bytes_done)

    def warned(self, warning: FileWarning) -> None:
        self.warning_count += 1
        self.listener.warned(self._item, warning)

    def listed(self, entry: FileSegment | FileWarning) -> None:
        if self._report:
            self._report.add(self._name, entry)

    def failed(self, reason: str) -> None:
        self.failure = reason
        if self._report:
            self._report.files[self._name] = reason

    def replay(self) -> list[UnitRecord] | None:
        return block_from_line(line) if (line := next(self._earlier_blocks, None)) else None

    def record(self, units: Sequence[UnitRecord]) -> None:
        if self._output:
            self._output.append(block_as_line(units, self._saves_in_full))


async def _translate_item(
    service: Service,
    item: WorkItem,
    settings: TranslateSettings,
    options: Options,
    progress: _ItemProgress,
) -> None:
    suffix, notice = local_format(item.suffix)
    if notice:
        warning = FileWarning(notice.code, notice.message, "the file")
        progress.warned(warning)
        progress.listed(warning)
    if item.makes_folders and isinstance(item.output, Path):
        item.output.parent.mkdir(parents=True, exist_ok=True)
    file = item.source_file
    fingerprint = settings.fingerprint(file, service.models.config) if file else None
    with (
        _open_source(item.source) as content,
        open_output(item.output, fingerprint, progress.listener.work_kept) as output,
    ):
        source = SourceFile(
            content,
            str(item.source) if isinstance(item.source, Path) else "The input",
            suffix,
            settings.encoding,
            settings.fuzzy,
            settings.translate_attributes,
        )
        if not isinstance(output, ResumableOutput):
            await translate_file(service, source, output, options, progress)
            return
        # The partial file collects the translations, a block on each line. The translated file
        # is meanwhile written to a temporary one, and replaces them at the end.
        with tempfile.TemporaryFile(dir=output.partial.parent) as whole, progress.saving_to(output):
            await translate_file(service, source, whole, options, progress)
            output.replace_with(whole)


def _open_source(source: Path | BinaryIO) -> contextlib.AbstractContextManager[BinaryIO]:
    """Unbuffered, so that the lines of a named pipe are read as soon as they come."""
    if isinstance(source, Path):
        return source.open("rb", buffering=0)
    return contextlib.nullcontext(source)
