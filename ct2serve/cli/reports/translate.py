"""What `ct2serve translate` prints while it works, and at the end."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Never

from tqdm import tqdm

from ct2serve.bundle.errors import RequestError, UserError
from ct2serve.bundle.footprint import UnsafeStream
from ct2serve.cli.terminal import printable
from ct2serve.core.file_progress import FileWarning
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.result import RunResult, as_json, result_of
from ct2serve.workflows.translate.settings import Update
from ct2serve.workflows.translate.summary import Summary
from ct2serve.workflows.translate.worklist import WorkItem, Worklist


def is_standard_output(output: Path | None) -> bool:
    """Whether `--output` is absent or names it, as `-` and `/dev/stdout` do."""
    if output is None or output == Path("-"):
        return True
    with contextlib.suppress(OSError):
        return os.path.samestat(output.stat(), os.fstat(1))
    return False


class TranslatePrinter(TranslateListener):
    """Writes messages to standard error, above a progress bar if that is a terminal.

    Standard output gets the JSON, or else the findings of a check.
    """

    def __init__(self, prints_json: bool, update: Update | None, shows_codes: bool) -> None:
        self.keeps_warnings = self._prints_json = prints_json
        self._is_update, self._is_check = bool(update), bool(update and update.is_check)
        self._shows_codes = shows_codes or self._is_update
        self._worklist: Worklist
        self._bar: tqdm[Never] | None = None

    def follow(self, worklist: Worklist) -> None:
        self._worklist = worklist

    def started(self, total_bytes: int) -> None:
        # Translations that appear on the terminal show their own progress.
        if isinstance(self._worklist.output, Path) or not sys.stdout.isatty():
            # Without `miniters`, a step that is smaller than those before it is not drawn.
            self._bar = tqdm(
                total=total_bytes or None, unit="B", unit_scale=True, miniters=0, disable=None
            )

    def advanced(self, size: int) -> None:
        if self._bar is not None:
            self._bar.update(size)

    def language_failed(self, target: str, error: UserError) -> None:
        _tell(f"nothing is translated into {target}. {error}")

    def resumed(self, item: WorkItem) -> None:
        self._say(item, "resuming an interrupted run")

    def warned(self, item: WorkItem, warning: FileWarning) -> None:
        code = f" [{warning.code}]" if self._shows_codes else ""
        self._say(item, f"{warning.location}: {warning.message}{code}")

    def work_kept(self, partial: Path) -> None:
        _tell(f"the same command resumes from {printable(str(partial))}")

    def finished(self, outcome: ItemOutcome) -> None:
        item = outcome.item
        if outcome.failure:
            done = (
                "checked" if self._is_check else "copied" if item.kind == "copy" else "translated"
            )
            self._say(item, f"not {done}. {outcome.failure}")
        for change in outcome.changes if self._is_check and not self._prints_json else ():
            print(printable(f"{item.output}: {change.location}: {change.kind}"), flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def print_result(self, outcomes: Sequence[ItemOutcome], summary: Summary) -> None:
        if summary.sentences:
            print("ct2serve:", *map(printable, summary.sentences), file=sys.stderr)
        if self._prints_json:
            print(as_json(result_of(outcomes, summary, self._is_check)))

    def print_failure(self, error: UserError | OSError) -> None:
        """A program that waits for JSON gets it, also if the whole run has failed."""
        if self._prints_json and not isinstance(error, UnsafeStream):
            failure = RequestError(getattr(error, "code", UserError.code), str(error))
            print(as_json(RunResult(False, failure.message), failure))

    def _say(self, item: WorkItem, message: str) -> None:
        """With several languages, only the output tells two items apart, and in an update it is
        the file to look at."""
        if self._worklist.has_several_targets or self._is_update:
            message = f"{printable(str(item.output))}: {message}"
        elif self._worklist.is_folder:
            message = f"{printable(str(item.source))}: {message}"
        _tell(message)


def _tell(message: str) -> None:
    tqdm.write(f"ct2serve: {message}", file=sys.stderr)
