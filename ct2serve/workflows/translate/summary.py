"""What a whole run came to: the sentences that sum it up, and whether it succeeded."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import quoted
from ct2serve.formats import FORMATS
from ct2serve.formats.document import BAD_RECORD
from ct2serve.workflows.translate.item import ItemOutcome
from ct2serve.workflows.translate.settings import Update
from ct2serve.workflows.translate.source_files import told_of
from ct2serve.workflows.translate.worklist import Worklist

_KINDS_LISTED = 10


class Summary(NamedTuple):
    sentences: list[str]
    is_success: bool


def summary_of(
    worklist: Worklist,
    outcomes: Sequence[ItemOutcome],
    update: Update | None = None,
    fail_on: Collection[str] = (),
) -> Summary:
    """A warning whose code is in `fail_on` fails the run."""
    translations = [each for each in outcomes if each.item.kind == "translation"]
    codes: Counter[str] = sum((each.codes for each in outcomes), Counter())
    sentences, failures = [], sum(bool(outcome.failure) for outcome in outcomes)
    if update:
        sentences += _of_update(outcomes, codes, update.is_check)
    elif worklist.is_folder or worklist.has_several_targets:
        sentences.append(
            f"translated {sum(not each.failure for each in translations):,} of "
            f"{len(translations):,} file(s) into {worklist.output}, "
            f"with {codes.total():,} warning(s)."
        )
    if failures:
        sentences.append(f"{failures:,} failed.")
    if earlier := sum(outcome.was_finished for outcome in outcomes):
        sentences.append(f"{earlier:,} file(s) had been finished by an earlier run.")
    faults = [*_other_faults(translations, codes, fail_on)]
    if worklist.is_folder and not update and all(map(_had_no_text, translations)):
        faults.append("Nothing was translated, since no file had a text to translate.")
    sentences += [*faults, *_of_the_rest(worklist, outcomes)]
    is_outdated = bool(update and update.is_check) and any(each.changes for each in outcomes)
    return Summary(sentences, not (failures or faults or is_outdated))


def _of_update(outcomes: Sequence[ItemOutcome], codes: Counter[str], is_check: bool) -> list[str]:
    files = [each for each in outcomes if each.item.kind != "orphan"]
    kinds = Counter(change.kind for each in files for change in each.changes)
    entries = ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
    written, of_all = sum(each.is_written for each in files), f"of {len(files):,} file(s)"
    if is_check and kinds:
        outdated = sum(bool(each.changes) for each in files)
        sentences = [f"{outdated:,} {of_all} are out of date ({entries}). Run --update."]
    elif written or kinds:
        texts = sum(each.update.translated for each in files if each.update)
        of_entries = f" ({entries})" if entries else ""
        sentences = [f"wrote {written:,} {of_all}{of_entries}, and translated {texts:,} text(s)."]
    else:
        sound = sum(not each.failure for each in files)
        sentences = [f"{sound:,} {of_all} are up to date."]
        sentences += [] if is_check or sound < len(files) else ["Nothing had to be translated."]
    if waiting := codes["needs_review"]:
        sentences.append(f"{waiting:,} correction(s) wait for review.")
    if others := codes.total() - waiting:
        sentences.append(f"There were {others:,} {'other ' * bool(waiting)}warning(s).")
    return sentences


def _other_faults(
    translations: Sequence[ItemOutcome], codes: Counter[str], fail_on: Collection[str]
) -> Iterator[str]:
    if codes[BAD_RECORD]:
        yield f"{codes[BAD_RECORD]:,} bad record(s) were kept as they were."
    unmatched = [each.totals.skipped.unmatched for each in translations if each.totals]
    for pattern in unmatched[0] if unmatched else ():
        if all(pattern in others for others in unmatched):
            yield f"No file has a key, column, sheet or style {quoted(pattern)}."
    if fatal := [f"{codes[code]:,} {code}" for code in fail_on if codes[code]]:
        yield f"These warnings fail the run, as asked: {', '.join(fatal)}."


def _of_the_rest(worklist: Worklist, outcomes: Sequence[ItemOutcome]) -> Iterator[str]:
    """What was not translated, and is no fault."""
    left_out = [outcome.totals.skipped for outcome in outcomes if outcome.totals]
    if texts := sum(each.texts for each in left_out):
        characters = sum(each.characters for each in left_out)
        yield f"Skipped {texts:,} text(s) with {characters:,} character(s), as asked."
    if copied := sum(each.item.kind == "copy" and each.is_written for each in outcomes):
        yield f"Copied {copied:,} other file(s)."
    if skipped := worklist.skipped:
        kinds = ", ".join(sorted({path.suffix or path.name for path in skipped})[:_KINDS_LISTED])
        yield f"Skipped {len(skipped):,} in other formats ({kinds}). --copy-others copies them."
    if folders := ", ".join(map(str, worklist.passed_over)):
        yield f"Passed over the translations in {folders}."
    if worklist.unread:
        yield told_of(worklist.unread)


def _had_no_text(outcome: ItemOutcome) -> bool:
    """A catalogue whose entries were all finished before does not count as empty."""
    if outcome.was_finished or not outcome.totals or outcome.totals.characters:
        return False
    kind = FORMATS.get(outcome.item.suffix.lower())
    return bool(outcome.totals.skipped.texts) or not (kind and kind.is_bilingual)
