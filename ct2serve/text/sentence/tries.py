"""One sentence, whose protected spans are stand-ins, to its checked translation.

Everything that is returned to a user passes through `translate`, and so through the last check.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator

from ct2serve.text.draft import Draft, combine, fixed
from ct2serve.text.protect.glossary import Match
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence import checks, last_check, masking, numbers, punctuation, terms
from ct2serve.text.sentence.attempts import as_fragment, in_halves
from ct2serve.text.sentence.masks import RUN, STYLES, Masked, set_aside
from ct2serve.text.split.chunks import halves
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task

_CANDIDATES = 4  # hypotheses that a second search returns
_LONGEST_CHEAP = 100  # characters
_ALREADY_RETRIED = (checks.CUT, checks.LOOP, checks.SHORT, checks.COPY)
_COLON = re.compile(r": ")


def draft(text: str, task: Task) -> Steps[Draft]:
    """Translate without the last check. Call it only for a hint, whose text is thrown away."""
    if found := _terms(text, task):
        return terms.translate(text, found, task.with_whole_vocabulary(), masking.translate)
    return masking.translate(text, task)


def translate(text: str, task: Task) -> Steps[Draft]:
    """Translate and check. A sentence that fails is tried in other ways, and then flagged."""
    outcome = yield from draft(text, task)
    source = terms.as_wanted(text, _terms(text, task)) if task.glossary else text
    outcome, faults = _checked(source, outcome, task)
    if not faults:
        return outcome
    flagged = {notice.code for notice in outcome.warnings}
    if flagged.isdisjoint(_ALREADY_RETRIED):
        ways = _other_ways(text, outcome.text, faults, task.with_whole_vocabulary())
        for other in (yield from gather(ways)):
            if not other or checks.copies_more(text, outcome.text, other.text):
                continue
            other, remaining = _checked(source, other, task, any_version=True)
            if not remaining and _is_no_worse(other, flagged, faults):
                outcome = Draft(other.versions[: task.alternatives + 1], other.warnings)
                # A model that invented words once may do so again, only more briefly.
                faults = [fault for fault in faults if fault == checks.LONG]
                break
    else:
        flagged.add(checks.LONG)  # a loop is long, and its warning says more
    if not last_check.is_usable(source, outcome.text):
        return fixed(source).warn(checks.notice(checks.COPY, text))
    return outcome.warn(*(checks.notice(fault, text) for fault in faults if fault not in flagged))


def _terms(text: str, task: Task) -> list[Match]:
    return list(task.glossary.find(text)) if task.glossary else []


def _checked(
    source: str, outcome: Draft, task: Task, any_version: bool = False
) -> tuple[Draft, list[str]]:
    """The outcome mended and without its faulty alternatives, and the faults of its best version.

    With `any_version`, a sound alternative takes the place of a faulty best version.
    """
    kept, faults = [], []
    for rank, version in enumerate(outcome.versions):
        mended = last_check.mend(source, version.text)
        if not task.codec.pretokenized:
            mended = punctuation.without_stray_spaces(source, mended)
        if mended != version.text:
            version = version._replace(text=mended)
        found = last_check.faults(source, mended, task.codec.target)
        if rank == 0:
            faults = found
        if rank == 0 or not found:
            kept.append(version)
    if any_version and faults and len(kept) > 1:
        kept, faults = kept[1:], []
    return Draft(tuple(kept), outcome.warnings), faults


def _is_no_worse(other: Draft, flagged: set[str], faults: list[str]) -> bool:
    """A second try may bring no new warning, except that parts are better than lost words."""
    accepted = flagged | ({masking.IN_PARTS.code} if checks.SHORT in faults else set())
    return all(notice.code in accepted for notice in other.warnings)


def _other_ways(
    text: str, output: str, faults: list[str], task: Task
) -> Iterator[Steps[Draft | None]]:
    """The second tries that may cure these faults, the most natural first.

    They run side by side. A long sentence costs more, so it gets only the one most likely to help.
    """
    words = functools.partial(_words, task=task)
    is_long = len(text) > _LONGEST_CHEAP
    lost_words = checks.SHORT in faults
    if checks.LONG in faults:
        # The model is inventing, and its other hypotheses would only be shorter inventions.
        if (bare := text.rstrip(".!")) != text:
            yield _with_ending(bare, text[len(bare) :], task)
        return
    colons = _outside_terms([found.span() for found in _COLON.finditer(text)], text, task)
    asides = [punctuation.asides(text, kind) for kind in punctuation.unaccounted(text, output)]
    if lost_words and colons:
        yield masking.in_parts(text, colons, task, words)
    elif is_long and any(asides):
        yield _asides_apart(text, max(asides, key=len), task)
    elif is_long and (lost_words or checks.NUMBER in faults) and _may_halve(text, task):
        yield in_halves(text, task, words)
    else:
        count = max(task.alternatives, 1 if is_long else _CANDIDATES - 1)
        yield draft(text, dataclasses.replace(task, alternatives=count))
    if is_long:
        return
    if lost_words and not colons and (runs := [run.span() for run in RUN.finditer(text)]):
        yield draft(text, dataclasses.replace(task, numeric_masks=not task.numeric_masks))
        yield masking.in_parts(text, _outside_terms(runs, text, task), task, words)
    if lost := _outside_terms(numbers.missing(text, output, task.codec.target), text, task):
        yield _with_masks(text, lost, task)
    if any(asides):
        yield _asides_apart(text, max(asides, key=len), task)


def _may_halve(text: str, task: Task) -> bool:
    first, space, _ = halves(text)
    return bool(_outside_terms([(len(first), len(first) + len(space))], text, task))


def _with_ending(text: str, ending: str, task: Task) -> Steps[Draft]:
    outcome = yield from draft(text, task)
    return outcome.rewrite(lambda output: as_fragment(output, text) + ending)


def _outside_terms(ranges: list[tuple[int, int]], text: str, task: Task) -> list[tuple[int, int]]:
    found = _terms(text, task)
    return [(a, b) for a, b in ranges if all(b <= term.start or term.end <= a for term in found)]


def _with_masks(text: str, ranges: list[tuple[int, int]], task: Task) -> Steps[Draft | None]:
    """Translate once with a mask for each range, so that the model cannot change it."""
    source, stand_ins = set_aside(text, ranges)
    masked = Masked(source, STYLES[0])
    outcome = yield from draft(masked.text, dataclasses.replace(task, alternatives=0))
    if masked.lost(outcome.text):
        return None
    table = {ord(code): text[a:b] for code, (a, b) in zip(stand_ins, ranges, strict=True)}
    return outcome.rewrite(lambda output: masked.restore(output).translate(table))


def _asides_apart(text: str, pairs: list[tuple[int, int]], task: Task) -> Steps[Draft]:
    """Translate what each pair of marks holds on its own, and the sentence with masks for them."""
    source, stand_ins = set_aside(text, [(opener, closer + 1) for opener, closer in pairs])
    inner = [text[opener + 1 : closer] for opener, closer in pairs]
    outcomes = yield from gather(_words(part, task) for part in [source, *inner])

    def join(outputs: list[str]) -> str:
        table = {
            ord(code): text[opener] + as_fragment(output, words) + text[closer]
            for code, (opener, closer), words, output in zip(
                stand_ins, pairs, inner, outputs[1:], strict=True
            )
        }
        return outputs[0].translate(table)

    return combine(outcomes, join)


def _words(text: str, task: Task) -> Steps[Draft]:
    return (yield from draft(text.strip(), task)) if LETTER.search(text) else fixed(text)
