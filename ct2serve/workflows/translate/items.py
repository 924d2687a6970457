"""The work on each item of a worklist, for the command line and the Python API alike."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import nullcontext
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.options import Options
from ct2serve.formats.document import RecordOptions
from ct2serve.workflows.translate.item import (
    ItemOutcome,
    ItemProgress,
    TranslateListener,
    translate_item,
)
from ct2serve.workflows.translate.output import copy_file, is_regular
from ct2serve.workflows.translate.receipt import Receipt
from ct2serve.workflows.translate.report import Report
from ct2serve.workflows.translate.settings import FileSettings
from ct2serve.workflows.translate.shared_source import by_source
from ct2serve.workflows.translate.targets import Target
from ct2serve.workflows.translate.updating import Updates
from ct2serve.workflows.translate.worklist import WorkItem, Worklist

# As `core.files.open_translator`, on models that are open already.
OpenTranslator = Callable[[Options, RecordOptions, bool], Awaitable[BlockTranslator]]

# These errors are no fault of one language, and would only be repeated for each.
_OF_ALL_LANGUAGES = ("invalid_memory", "invalid_option", "unknown_memory", "unknown_model")


async def open_languages(
    opener: OpenTranslator,
    options: Mapping[Target, Options],
    records: RecordOptions,
    listener: TranslateListener,
) -> dict[Target, BlockTranslator | UserError]:
    """Each language's translator, or why it has none. The failure of the only one is raised."""
    translators: dict[Target, BlockTranslator | UserError] = {}
    has_several = len(options) > 1
    for target, own in options.items():
        try:
            translators[target] = await opener(own, records, has_several)
        except UserError as error:
            if not has_several or error.code in _OF_ALL_LANGUAGES:
                raise
            translators[target] = error
            listener.language_failed(str(target), error)
    return translators


async def translate_items(
    worklist: Worklist,
    translators: Mapping[Target, BlockTranslator | UserError],
    settings: FileSettings,
    listener: TranslateListener,
    report: Report | None = None,
    fingerprint: Callable[[Path, Target], str] | None = None,
) -> list[ItemOutcome]:
    """Translate or update each item, and make the copies. Resuming needs a `fingerprint`."""
    listener.started(sum(item.size for item in worklist.items))
    outcomes, receipts = [], []
    with Updates.of(worklist, settings) if settings.update else nullcontext() as updates:
        for items, shared in by_source(worklist.items):
            # These are taken before the one reading, so that none describes a later file.
            file = items[0].source_file
            marks = [fingerprint(file, i.target) if fingerprint and file else None for i in items]
            for item, mark in zip(items, marks, strict=True):
                progress, was_finished = ItemProgress(item, listener, report), False
                if isinstance(translator := translators[item.target], UserError):
                    outcomes.append(progress.give_up(translator))
                    continue
                if receipt := _receipt(item, worklist, settings, mark, bool(report)):
                    receipts.append(receipt)
                with progress.catching(worklist.raises):
                    if updates:
                        await updates.update(translator, progress, shared)
                    elif receipt and (was_finished := receipt.holds()):
                        progress.repeat(receipt)
                    else:
                        await translate_item(translator, settings, progress, mark, receipt, shared)
                outcomes.append(progress.finish(was_finished))
        failed = [target for target, each in translators.items() if isinstance(each, UserError)]
        outcomes += copy_others(worklist, listener, failed, updates)
        for receipt in receipts:
            receipt.end_of_run()
        return outcomes + (updates.orphans(listener) if updates else [])


def check_items(
    worklist: Worklist,
    languages: Mapping[Target, tuple[str | None, str | None]],
    settings: FileSettings,
    listener: TranslateListener,
) -> list[ItemOutcome]:
    """What an update would change. `languages` has each target's pair, as far as it is known."""
    outcomes = []
    with Updates.of(worklist, settings) as updates:
        for items, shared in by_source(worklist.items):
            for item in items:
                progress = ItemProgress(item, listener)
                with progress.catching(worklist.raises):
                    updates.check(languages[item.target], progress, shared)
                outcomes.append(progress.finish())
        return outcomes + copy_others(worklist, listener, (), updates) + updates.orphans(listener)


def copy_others(
    worklist: Worklist,
    listener: TranslateListener,
    failed: Collection[Target],
    updates: Updates | None = None,
) -> list[ItemOutcome]:
    """A language that has `failed` gets no copies."""
    outcomes = []
    for item in (each for each in worklist.copies if each.target not in failed):
        progress = ItemProgress(item, listener)
        with progress.catching():
            if updates:
                updates.copy(progress)
            else:
                copy_file(*item.paths)
        outcomes.append(progress.finish())
    return outcomes


def _receipt(
    item: WorkItem,
    worklist: Worklist,
    settings: FileSettings,
    fingerprint: str | None,
    has_report: bool,
) -> Receipt | None:
    """A file gets one if the run may be interrupted after it. A dataset keeps its receipt, unless
    that holds all its segments for a report."""
    is_one_of_many = item.in_folder or worklist.has_several_targets
    if not (fingerprint and is_one_of_many) or settings.update or not is_regular(item.paths[1]):
        return None
    is_kept = bool(settings.records.fields) and item.is_dataset and not has_report
    return Receipt(item.paths[1], fingerprint, is_kept)
