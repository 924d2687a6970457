"""Translating a worklist on this machine, with models that are loaded for it."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import loky

from ct2serve.bundle.errors import UserError
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.config.schema import Config
from ct2serve.core.files import open_translator
from ct2serve.core.local import open_service
from ct2serve.core.options import Options
from ct2serve.formats.document import RecordOptions
from ct2serve.text.memory import Memory
from ct2serve.workflows.translate.footprint import check_footprint
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.items import OpenTranslator, open_languages, translate_items
from ct2serve.workflows.translate.report import Report
from ct2serve.workflows.translate.report_file import check_report_path, write_report
from ct2serve.workflows.translate.settings import TranslateSettings
from ct2serve.workflows.translate.targets import Target
from ct2serve.workflows.translate.updating import check_updatable
from ct2serve.workflows.translate.workers import open_workers
from ct2serve.workflows.translate.worklist import Worklist

_CORES_A_BLOCK = 4


async def translate_worklist(
    worklist: Worklist, settings: TranslateSettings, listener: TranslateListener
) -> list[ItemOutcome]:
    """An item that fails does not stop the rest, unless the worklist `raises`.

    Either way the report is written, and names the failure. An interrupted run writes none.
    """
    config = settings.read_config()
    if settings.update:
        check_updatable(worklist, settings.update)
    others = settings.footprint(config, worklist.targets)
    check_footprint(worklist, settings.update, others, settings.report)
    if settings.report:
        check_report_path(settings.report, worklist)
    options = settings.read_options(config, worklist.targets)

    def fingerprint(source: Path, target: Target) -> str:
        return settings.fingerprint(source, config, options[target])

    async with _open_models(settings, config, options[worklist.targets[0]].memory) as opener:
        translators = await open_languages(opener, options, settings.records, listener)
        with _reporting(settings.report, bool(config.checker), len(options) > 1) as report:
            return await translate_items(
                worklist, translators, settings, listener, report, fingerprint
            )


@contextlib.asynccontextmanager
async def _open_models(
    settings: TranslateSettings, config: Config, memory: Memory | str | Path | None
) -> AsyncIterator[OpenTranslator]:
    if (settings.workers or 1) > 1:
        async with open_workers(settings, config, memory) as workers:
            yield workers.open_translator
        return
    repeatable = bool(settings.workers or settings.records.fields)

    async def opener(options: Options, records: RecordOptions, loads: bool) -> BlockTranslator:
        translator = await open_translator(service, options, records, loads)
        if repeatable:  # a block's few batches are then not divided among the cores
            translator.at_once += (config.server.cpu_threads or loky.cpu_count()) // _CORES_A_BLOCK
        return translator

    async with open_service(config, repeatable=repeatable) as service:
        yield opener


@contextlib.contextmanager
def _reporting(
    path: Path | None, has_checker: bool, has_several_targets: bool
) -> Iterator[Report | None]:
    if not path:
        yield None
        return
    with contextlib.closing(Report(has_checker, has_several_targets)) as report:
        try:
            yield report
        except (UserError, OSError):
            write_report(report, path)
            raise
        write_report(report, path)
