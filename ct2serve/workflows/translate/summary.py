"""What a whole run came to: the sentences that sum it up, and whether it succeeded."""

from collections.abc import Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats import FORMATS
from ct2serve.workflows.translate.item import ItemOutcome
from ct2serve.workflows.translate.worklist import Worklist

_KINDS_LISTED = 10


class Summary(NamedTuple):
    sentences: list[str]
    is_success: bool


def summary_of(worklist: Worklist, outcomes: Sequence[ItemOutcome]) -> Summary:
    sentences, failures = [], sum(bool(outcome.failure) for outcome in outcomes)
    if worklist.output_folder:
        warnings = sum(outcome.warning_count for outcome in outcomes)
        sentences.append(
            f"translated {len(outcomes) - failures:,} of {len(outcomes):,} file(s) "
            f"into {worklist.output_folder}, with {warnings:,} warning(s)."
        )
    if failures:
        sentences.append(f"{failures:,} failed.")
    if earlier := sum(outcome.was_finished for outcome in outcomes):
        sentences.append(f"{earlier:,} file(s) had been finished by an earlier run.")
    sentences += (faults := _other_faults(worklist, outcomes))
    left_out = [outcome.totals.skipped for outcome in outcomes if outcome.totals]
    if texts := sum(each.texts for each in left_out):
        characters = sum(each.characters for each in left_out)
        sentences.append(f"Skipped {texts:,} text(s) with {characters:,} character(s), as asked.")
    if worklist.copies:
        sentences.append(f"Copied {len(worklist.copies):,} other file(s).")
    if skipped := worklist.skipped:
        kinds = ", ".join(sorted({path.suffix or path.name for path in skipped})[:_KINDS_LISTED])
        sentences.append(
            f"Skipped {len(skipped):,} in other formats ({kinds}). --copy-others copies them."
        )
    return Summary(sentences, not (failures or faults))


def _other_faults(worklist: Worklist, outcomes: Sequence[ItemOutcome]) -> list[str]:
    faults = []
    if bad_records := sum(outcome.bad_records for outcome in outcomes):
        faults.append(f"{bad_records:,} bad record(s) were kept as they were.")
    unmatched = [each.totals.skipped.unmatched for each in outcomes if each.totals]
    for pattern in unmatched[0] if unmatched else ():
        if all(pattern in others for others in unmatched):
            faults.append(f"No file has a key, column, sheet or style {quoted(pattern)}.")
    if worklist.output_folder and all(map(_had_no_text, outcomes)):
        faults.append("Nothing was translated, since no file had a text to translate.")
    return faults


def _had_no_text(outcome: ItemOutcome) -> bool:
    """A catalogue whose entries were all finished before does not count as empty."""
    if outcome.was_finished or not outcome.totals or outcome.totals.characters:
        return False
    kind = FORMATS.get(outcome.item.suffix.lower())
    return bool(outcome.totals.skipped.texts) or not (kind and kind.is_bilingual)
