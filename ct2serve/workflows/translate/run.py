"""Translating each item of a worklist, on this machine."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import loky

from ct2serve.bundle.errors import UserError
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.config.schema import Config
from ct2serve.core.files import open_translator
from ct2serve.core.local import open_service
from ct2serve.workflows.translate.item import (
    ItemOutcome,
    ItemProgress,
    TranslateListener,
    translate_item,
)
from ct2serve.workflows.translate.receipt import Receipt
from ct2serve.workflows.translate.report import Report
from ct2serve.workflows.translate.report_file import check_report_path, write_report
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.workers import open_workers
from ct2serve.workflows.translate.worklist import WorkItem, Worklist

_CORES_A_BLOCK = 4


async def translate_worklist(
    worklist: Worklist, settings: TranslateSettings, listener: TranslateListener
) -> list[ItemOutcome]:
    """With an output folder, an item that fails does not stop the rest. Otherwise it raises.

    Either way the report is written, and names the failure. An interrupted run writes none.
    """
    config = settings.read_config()
    if settings.report:
        check_report_path(settings.report, worklist, settings.files_read(config))
    outcomes = []
    async with _open_translator(settings, config) as translator:
        listener.started(sum(item.size for item in worklist.items))
        with _reporting(settings.report, has_checker=bool(config.checker)) as report:
            for item in worklist.items:
                progress, was_finished = ItemProgress(item, listener, report), False
                try:
                    file = item.source_file
                    fingerprint = settings.fingerprint(file, config) if file else None
                    receipt = _receipt(item, settings, fingerprint)
                    # A report needs every segment, and a receipt has only the warnings.
                    if receipt and (was_finished := not report and receipt.holds()):
                        progress.repeat(receipt)
                    else:
                        await translate_item(translator, settings, progress, fingerprint, receipt)
                except (UserError, OSError) as error:
                    progress.failed(error)
                    if not worklist.output_folder:
                        raise
                outcomes.append(progress.finish(was_finished))
    return outcomes


def _receipt(
    item: WorkItem, settings: TranslateSettings, fingerprint: str | None
) -> Receipt | None:
    """The shards of a dataset get one."""
    if fingerprint and settings.records.fields and item.is_dataset and item.makes_folders:
        assert isinstance(item.output, Path)
        return Receipt(item.output, fingerprint)
    return None


@contextlib.asynccontextmanager
async def _open_translator(
    settings: TranslateSettings, config: Config
) -> AsyncIterator[BlockTranslator]:
    options = settings.read_options(config)
    if (settings.workers or 1) > 1:
        async with open_workers(settings, config, options) as workers:
            yield workers
        return
    repeatable = bool(settings.workers or settings.records.fields)
    async with open_service(config, repeatable=repeatable) as service:
        translator = await open_translator(service, options, settings.records)
        if repeatable:  # a block's few batches are then not divided among the cores
            translator.at_once += (config.server.cpu_threads or loky.cpu_count()) // _CORES_A_BLOCK
        yield translator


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
