"""A worklist's items as the `Updater` takes them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from ct2serve.bundle.errors import UserError
from ct2serve.core.blocks import BlockTranslator
from ct2serve.core.file_progress import FileWarning
from ct2serve.formats.document import WHOLE_FILE
from ct2serve.workflows.translate.item import (
    ItemOutcome,
    ItemProgress,
    TranslateListener,
    open_source,
    warn_of_format,
)
from ct2serve.workflows.translate.output import is_regular
from ct2serve.workflows.translate.settings import FileSettings, Update
from ct2serve.workflows.translate.shared_source import SharedSource
from ct2serve.workflows.translate.targets import filled
from ct2serve.workflows.translate.worklist import WorkItem, Worklist
from ct2serve.workflows.update.updater import Files, Updater

_SOURCE_REMOVED = FileWarning(
    "source_removed", "Its source is gone. Delete it if it is no longer needed.", WHOLE_FILE
)


def check_updatable(worklist: Worklist, update: Update) -> None:
    """Raise for a stream, which an update can neither read twice nor replace."""
    subject = "A check" if update.is_check else "An update"
    for item in (*worklist.items, *worklist.copies):
        source, output = item.source, item.output
        if not isinstance(source, Path) or (source.exists() and not is_regular(source)):
            raise UserError(f"{subject} needs a file to read, and not standard input or a pipe.")
        if not isinstance(output, Path) or not (item.in_folder or is_regular(output)):
            raise UserError(
                f"{subject} compares the source with the file of its translation. "
                "Name that with --output or --output-dir."
            )


class Updates:
    """Updates or checks the items of one worklist."""

    def __init__(self, updater: Updater, worklist: Worklist, settings: FileSettings) -> None:
        self._updater, self._worklist, self._settings = updater, worklist, settings
        self._home = worklist.home

    @classmethod
    @contextlib.contextmanager
    def of(cls, worklist: Worklist, settings: FileSettings) -> Iterator[Self]:
        assert settings.update
        with Updater(*settings.update) as updater:
            yield cls(updater, worklist, settings)

    async def update(
        self, translator: BlockTranslator, progress: ItemProgress, shared: SharedSource
    ) -> None:
        with open_source(progress.item, self._settings, shared) as source:
            done = await self._updater.update(translator, source, self._files(progress), progress)
        if done.translated:
            warn_of_format(progress)
        progress.updated(done)

    def check(
        self, languages: tuple[str | None, str | None], progress: ItemProgress, shared: SharedSource
    ) -> None:
        with open_source(progress.item, self._settings, shared) as source:
            files = self._files(progress)
            progress.updated(self._updater.check(source, files, *languages, progress))

    def copy(self, progress: ItemProgress) -> None:
        progress.updated(self._updater.copy(self._files(progress), progress))

    def orphans(self, listener: TranslateListener) -> list[ItemOutcome]:
        """An outcome, with a warning, for each translation whose source is gone."""
        outcomes, folder = [], self._worklist.output_folder
        for target in self._worklist.targets:
            for path in self._updater.orphans(filled(folder, target)) if folder else ():
                item = WorkItem(path, path, "", target, in_folder=True, kind="orphan")
                progress = ItemProgress(item, listener)
                progress.warned(_SOURCE_REMOVED)
                outcomes.append(progress.finish())
        return outcomes

    def _files(self, progress: ItemProgress) -> Files:
        return Files(*progress.item.paths, self._home)
