"""All that the run of a worklist writes, held against all that it reads before any work."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from ct2serve.bundle.footprint import Footprint, real_path
from ct2serve.formats import FORMATS
from ct2serve.workflows.config_files import MEMORY
from ct2serve.workflows.translate.output import files_beside, hidden_beside, is_regular
from ct2serve.workflows.translate.settings import Update
from ct2serve.workflows.translate.worklist import WorkItem, Worklist
from ct2serve.workflows.update.state import STATE_FILE, State, draft_of, journal_of

INPUT = "the input"


def check_footprint(
    worklist: Worklist, update: Update | None, others: Footprint, report: Path | None = None
) -> None:
    """Raise if the run would destroy a file. `others` has its models, glossaries and memories."""
    items = *worklist.items, *worklist.copies
    others.reads(INPUT, *dict.fromkeys(item.source for item in items), *worklist.skipped)
    for item in items:
        what = _described(item, worklist)
        # An update keeps the work that is in a catalogue, so that may serve as a memory too.
        kind = FORMATS.get(item.suffix.lower())
        is_merged = update and item.kind == "translation" and kind and kind.is_bilingual
        others.writes(what, item.output, may_rewrite=MEMORY if is_merged else None)
        others.writes(f"the draft of {what}", *_working_files(item, update))
    for state in _states(worklist, update) if update else ():
        others.writes("the state file", state)
        others.writes("the draft of the state file", journal_of(state.resolve()), draft_of(state))
    others.writes("the report", report).writes("the results", worklist.printout).check()


def _described(item: WorkItem, worklist: Worklist) -> str:
    source = f" of {item.source}" if worklist.is_folder else ""
    return f"the {item.kind}{source}" + f" into {item.target}" * worklist.has_several_targets


def _working_files(item: WorkItem, update: Update | None) -> list[Path]:
    """A file that is created under a random name, or only if none has its name, harms no other."""
    output = item.output
    if not isinstance(output, Path) or not is_regular(output):
        return []
    real = real_path(output) if output.is_symlink() else output
    if update:
        return [hidden_beside(real, "update")]
    if item.kind == "copy":
        return []
    return [*files_beside(real), hidden_beside(output, "done")]


def _states(worklist: Worklist, update: Update) -> set[Path]:
    """The one that is named, or else all that an update may find above its outputs, or make."""
    if update.state:
        return {update.state}
    exists: Callable[[Path], bool] = functools.cache(State.exists)
    found = {state.resolve() for state in _above_outputs(worklist) if exists(state)}
    return found | {(worklist.home / STATE_FILE).resolve()}


def _above_outputs(worklist: Worklist) -> Iterator[Path]:
    for folder in {item.paths[1].parent for item in (*worklist.items, *worklist.copies)}:
        yield from (each / STATE_FILE for each in (real_path(folder) / STATE_FILE).parents)
