"""The one owner of second tries: which fault is worth which try, and what all of them may cost.

A segment passes down through these stages, and each checks what the one below it returns:

    segment     is a label translated, and has each tag a place?
    sentence    does it mean what its source means?
    _checked    does it pass the last check?
    _draft      has it the glossary's terms?
    _counted    did a plural form's example number come back?
    _masked     did each mask come back?
    _run        is the model's output whole, free of loops, and no copy?

The other modules of this folder only translate in the way that they are told, or judge a text.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator

from ct2serve.text import capitals
from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.draft import Draft, fixed
from ct2serve.text.passage import Passage
from ct2serve.text.protect.glossary import FoundTerm
from ct2serve.text.ranges import Range, edited
from ct2serve.text.scripts import LETTER
from ct2serve.text.sentence import (
    checks,
    examples,
    last_check,
    meaning,
    model_run,
    numbers,
    parts,
    punctuation,
    terms,
    unknown_tokens,
)
from ct2serve.text.sentence.legible import Legible
from ct2serve.text.sentence.masks import RUN, STYLES, Masked, set_aside
from ct2serve.text.sentence.model_run import ModelOutput
from ct2serve.text.split.chunks import halves
from ct2serve.text.steps import Steps, gather
from ct2serve.text.tags import hints
from ct2serve.text.tags.outline import phrases
from ct2serve.text.tags.tagged import TaggedSentence
from ct2serve.text.task import Task

BUDGET = 12  # the second tries of a segment may send the model this many times its length
_LEAST_COST = 20  # characters; a shorter text costs the engine about as much

_MOST_HINTS = 16  # tagged phrases of one sentence that are also translated alone
_MOST_OMISSIONS = 3  # phrases for which the sentence is translated again without them
_MOST_SEARCHED_TERMS = 6
_CANDIDATES = 4  # hypotheses that a second search returns
_LONGEST_CHEAP = 100  # characters; a longer sentence gets only the try most likely to help
_FEWEST_TO_HALVE = 12  # pieces
_SHORTEST_TO_HALVE = 50  # characters
_RUN_FAULTS = (checks.CUT, checks.LOOP, checks.SHORT, checks.COPY)  # `_run` has tried these again
_COLON = re.compile(r": ")


class Tries:
    """Translates one segment. Its second tries, at whatever stage, draw on one budget.

    Once that is spent, a fault gets a warning and no second try. Four last resorts run even then,
    since a span, a term or a tag would be lost without them. Each takes a bounded number of steps.
    """

    __slots__ = ("_count_places", "_counts", "_left")

    def __init__(self, text: str, count_places: list[int] | None = None) -> None:
        """`count_places` say which of the segment's spans are a plural form's count."""
        self._count_places = count_places
        self._counts: set[str] | None = None  # their stand-ins
        self._left = BUDGET * max(len(text), _LEAST_COST)

    def _afford(self, text: str) -> bool:
        """Pay for a second try of this text, if enough of the budget is left."""
        if is_affordable := max(len(text), _LEAST_COST) <= self._left:
            self._pay(text)
        return is_affordable

    def _pay(self, text: str) -> None:
        self._left -= max(len(text), _LEAST_COST)

    def segment(
        self, passage: Passage, start: int, end: int, task: Task, is_label: bool = False
    ) -> Steps[Draft]:
        """What to write for a range of a passage, with its spans and tags."""
        tagged = TaggedSentence(passage, start, end)
        if self._count_places:
            self._counts = examples.stand_ins(tagged.source, self._count_places)
        if tagged.tags:
            draft = yield from self._with_tags(tagged, task)
        else:
            draft = (yield from self.sentence(tagged.source, task)).rewrite(tagged.written)
        if is_label and draft.text == passage.written(start, end):
            return (yield from self._in_lower_case(passage.part(start, end), task)) or draft
        return draft

    def _in_lower_case(self, label: Passage, task: Task) -> Steps[Draft | None]:
        """Try a label again in lower case: a model takes "Save As" for a name, and copies it."""
        text, lowered = label.reading, label.reading.lower()
        if len(lowered) != len(text) or text.isupper() or not self._afford(text):
            return None
        label = dataclasses.replace(label, reading=lowered)
        draft = yield from self.segment(label, 0, len(lowered), task)
        # "Name" is not improved by "Namen", nor "Domain" by "-Domain".
        is_copy = draft.text == label.written() or lowered.rstrip(".…:") in draft.text.lower()
        if is_copy or draft.warnings:
            return None
        return draft.rewrite(lambda output: capitals.capitalise(output, task.codec.target))

    def _with_tags(self, tagged: TaggedSentence, task: Task) -> Steps[Draft]:
        source, single = tagged.source, task.with_alternatives(0)
        unchecked = functools.partial(self._draft, task=single)
        wanted = phrases(tagged.outline)[:_MOST_HINTS]
        alone = (hints.from_phrase(phrase, unchecked) for phrase in wanted)
        draft, *found = yield from gather([self.sentence(source, task), *alone])
        known = {phrase: [hint.text] for phrase, hint in zip(wanted, found, strict=True)}
        best = tagged.place(draft.text, known)
        doubted = best.doubted[:_MOST_OMISSIONS] if best else []
        if doubted := [node for node in doubted if self._afford(source)]:
            omissions = (hints.by_omission(each, source, draft.text, unchecked) for each in doubted)
            for node, runs in zip(doubted, (yield from gather(omissions)), strict=True):
                known.setdefault(node.phrase, []).extend(runs)
            best = tagged.place(draft.text, known)
        if not (phrase := tagged.misplaced(best)):
            return tagged.with_tags(draft, best, known)
        self._pay(source)  # a last resort
        return (yield from parts.between_tags(tagged, phrase, lambda p: self.sentence(p, single)))

    def sentence(self, text: str, task: Task) -> Steps[Draft]:
        """Translate a text that has no tags and whose spans are stand-ins, and check the result."""
        source = edited(text, task.glossary.find(text)) if task.glossary else text
        draft = yield from self._checked(text, source, task)
        if not (checker := task.checker) or not meaning.is_wanted(draft, task, checker):
            return draft.warn(meaning.UNCHECKED) if task.checker_is_down else draft
        second_tries = self._other_readings(text, source, draft, task)
        (best, verdict), *rest = yield from meaning.best_of(source, draft, second_tries, checker)
        if best is not draft:
            sound = [
                other.versions[0] for other, its in rest if not (other.warnings or its.is_changed)
            ]
            draft = best._replace(versions=(*best.versions, *sound[: task.alternatives]))
        return draft._replace(quality=verdict.quality).warn(*verdict.warnings(text))

    def _other_readings(
        self, text: str, source: str, first: Draft, task: Task
    ) -> Iterator[Steps[list[Draft]]]:
        """Other hypotheses, and the text in halves.

        Hypotheses read better, so they come first. But their wider beam runs in a batch of its own,
        at many times the cost of halves, so not for someone who chose a beam of 1 for its speed.
        """
        task, accepted = task.with_whole_vocabulary(), {notice.code for notice in first.warnings}

        def without_new_faults(way: Steps[Draft]) -> Steps[list[Draft]]:
            if not self._afford(text):
                return []
            draft, others = (yield from way), []
            for alone in (draft._replace(versions=(each,)) for each in draft.versions):
                other, faults = last_check.checked(source, alone, task.codec)
                other = other.warn(*(checks.notice(fault, text) for fault in faults))
                codes = {notice.code for notice in other.warnings}
                if codes <= accepted and last_check.is_usable(source, other.text):
                    others.append(other)
            return others

        count = max(task.alternatives, meaning.HYPOTHESES - 1)
        ways = [self._draft(text, task.with_alternatives(count))]
        if len(text) >= _SHORTEST_TO_HALVE and _may_halve(text, task):
            # A half that is poor gets second tries of its own.
            judged = dataclasses.replace(task, alternatives=0, quality=True)
            each_half = parts.continuing(text, task, lambda half: self.sentence(half, judged))
            ways.append(parts.in_halves(text, task, each_half))
        yield from map(without_new_faults, ways if task.decoding.beam_size > 1 else reversed(ways))

    def _checked(self, text: str, source: str, task: Task) -> Steps[Draft]:
        """`source` is the text with the glossary's translations in place of its terms."""
        draft = yield from self._draft(text, task)
        draft, faults = last_check.checked(source, draft, task.codec)
        if not faults:
            return draft
        flagged = {notice.code for notice in draft.warnings}
        if flagged.isdisjoint(_RUN_FAULTS):
            ways = self._other_ways(text, draft.text, faults, task.with_whole_vocabulary())
            # A try with a new warning is refused, unless it was in parts and words were lost.
            accepted = flagged | ({checks.IN_PARTS} if checks.SHORT in faults else set())
            for other in (yield from gather([way for way in ways if self._afford(text)])):
                if not other or checks.copies_more(text, draft.text, other.text):
                    continue
                other, remaining = last_check.checked(source, other, task.codec)
                if remaining and len(other.versions) > 1:  # a sound alternative takes its place
                    other, remaining = other._replace(versions=other.versions[1:]), []
                if not remaining and all(notice.code in accepted for notice in other.warnings):
                    draft = Draft(other.versions[: task.alternatives + 1], other.warnings)
                    # A model that invented words once may do so again, only more briefly.
                    faults = [fault for fault in faults if fault == checks.LONG]
                    break
        else:
            flagged.add(checks.LONG)  # a loop is long too, and its own warning says more
        if not last_check.is_usable(source, draft.text):
            return fixed(source).warn(checks.notice(checks.COPY, text))
        return draft.warn(*(checks.notice(fault, text) for fault in faults if fault not in flagged))

    def _other_ways(
        self, text: str, output: str, faults: list[str], task: Task
    ) -> Iterator[Steps[Draft | None]]:
        """The tries that may cure these faults of the last check, the most natural first."""

        def words(part: str) -> Steps[Draft]:
            return self._draft(part.strip(), task)

        is_long, lost_words = len(text) > _LONGEST_CHEAP, checks.SHORT in faults
        if checks.LONG in faults:
            # The model is inventing, and its other hypotheses would only be shorter inventions.
            if (length := len(text.rstrip(".!"))) < len(text):
                yield parts.without_ending(text, length, lambda part: self._draft(part, task))
            return
        colons = _outside_terms([found.span() for found in _COLON.finditer(text)], text, task)
        unbalanced = punctuation.unaccounted(text, output)
        asides = max((punctuation.asides(text, kind) for kind in unbalanced), key=len, default=[])
        if lost_words and colons:
            yield parts.around(text, colons, task, words)
        elif is_long and asides:
            yield parts.asides_apart(text, asides, words)
        elif is_long and (lost_words or checks.NUMBER in faults) and _may_halve(text, task):
            yield parts.in_halves(text, task, words)
        else:
            count = max(task.alternatives, 1 if is_long else _CANDIDATES - 1)
            yield self._draft(text, task.with_alternatives(count))
        if is_long:
            return
        if lost_words and not colons and (runs := [run.span() for run in RUN.finditer(text)]):
            yield self._draft(text, dataclasses.replace(task, numeric_masks=not task.numeric_masks))
            yield parts.around(text, _outside_terms(runs, text, task), task, words)
        if lost := _outside_terms(numbers.missing(text, output, task.codec.target), text, task):
            yield parts.with_masks(
                text, lost, lambda new: self._draft(new, task.with_alternatives(0))
            )
        if asides:
            yield parts.asides_apart(text, asides, words)

    def _draft(self, text: str, task: Task) -> Steps[Draft]:
        if task.glossary and (found := list(task.glossary.find(text))):
            return self._with_terms(text, found, task.with_whole_vocabulary())
        return self._legibly(text, task)

    def _with_terms(self, text: str, found: list[FoundTerm], task: Task) -> Steps[Draft]:
        """Replace the model's own word for each term. Else mask those terms, and at last all."""
        masked = found if terms.are_all_the_words(text, found) else []
        while True:
            source, table = set_aside(text, masked)
            first = yield from self._legibly(source, task)
            shown = [term for term in found if term not in masked]
            draft, lacking = terms.put_in(first, text, shown, {})
            if 0 < len(lacking) <= _MOST_SEARCHED_TERMS:
                searched = [term for term in lacking if self._afford(text)]
                words = yield from gather(
                    terms.own_words_for(first.text, text, term, task, self._legibly)
                    for term in searched
                )
                own_words = dict(zip(searched, words, strict=True))
                draft, lacking = terms.put_in(first, text, shown, own_words)
            if not lacking:
                break
            self._pay(text)  # a last resort
            masked = found if masked else sorted(lacking)
        return draft.rewrite(lambda output: output.translate(table))

    def _legibly(self, text: str, task: Task) -> Steps[Draft]:
        legible = Legible(text, task.codec)
        if legible.pieces:
            return legible.restore((yield from self._run(legible.text, legible.pieces, task)))
        if self._counts and not self._counts.isdisjoint(text) and LETTER.search(text):
            return legible.restore((yield from self._counted(legible.text, self._counts, task)))
        return legible.restore((yield from self._masked(legible.text, task)))

    def _counted(self, text: str, counts: set[str], task: Task) -> Steps[Draft]:
        """Try each example for the count, then other hypotheses, and at last an ordinary mask."""
        assert task.counted
        language = task.codec.target
        shown = [examples.WithExample(text, counts, n, language) for n in task.counted.examples]
        shown.sort(key=lambda example: example.is_ambiguous)
        wider = task.with_alternatives(max(task.alternatives, _CANDIDATES - 1))
        ways = [*((example, task) for example in shown), (shown[0], wider.with_whole_vocabulary())]
        for tried, (example, way) in enumerate(ways):
            if tried and not self._afford(text):
                break
            draft = yield from self._masked(example.text, way)
            if restored := example.restore(draft):
                return restored._replace(versions=restored.versions[: task.alternatives + 1])
        self._pay(text)  # a last resort
        if task.counted.examples[0] == 1:  # a mask such as 7341 would ask for a plural
            task = dataclasses.replace(task, numeric_masks=False)
        return (yield from self._masked(text, task)).warn(examples.unsure_notice(text))

    def _masked(self, text: str, task: Task, is_part: bool = False) -> Steps[Draft]:
        """Try each style of mask, and then translate around the spans that none kept."""
        if not LETTER.search(text):
            return fixed(text)
        alphabet = alphabet_of(task.codec)
        lost = every = [run.span() for run in RUN.finditer(text)]
        if not every:
            return (yield from self._run(text, alphabet.pieces(text), task))
        # With `X1 files`, a model writes "the files named X1". With `7341 files`, it counts them.
        styles, has_failed = STYLES[::-1] if task.numeric_masks else STYLES, False
        for style in styles[:1] if is_part else styles:
            masked = Masked(text, style)
            pieces = alphabet.pieces(masked.text)
            if not pieces or not alphabet.spelling(style.write(0)):
                continue
            if has_failed and not self._afford(text):
                break
            draft = yield from self._run(masked.text, pieces, task)
            if not (missing := masked.lost(draft.text)):
                return draft.without(masked.lost).rewrite(masked.restore)
            lost, task, has_failed = min(lost, missing, key=len), task.with_whole_vocabulary(), True
        self._pay(text)  # a last resort
        translate_part = functools.partial(self._masked, task=task, is_part=True)
        return (yield from parts.around(text, every if is_part else lost, task, translate_part))

    def _run(
        self, text: str, pieces: list[str] | None, task: Task, may_retry: bool = True
    ) -> Steps[Draft]:
        """`pieces` are the text's, or None if the model cannot read it."""
        is_too_long = len(pieces or ()) > model_run.most_pieces(task)
        if not pieces or (is_too_long and len(text) < 2):
            return checks.untranslated(text)
        if is_too_long:
            return (yield from self._halves(text, task, may_retry))
        ask = model_run.first_ask(pieces, task)
        (answer,) = yield [ask]
        output = ModelOutput(answer, text, pieces, task)
        if output.fault and may_retry and self._afford(text):
            task, looped = task.with_whole_vocabulary(), output.loops()
            if len(pieces) >= _FEWEST_TO_HALVE and not looped:
                halved = yield from self._halves(text, task, may_retry=False)
                if checks.is_short(text, halved.text) and not halved.warnings:
                    halved = halved.warn(checks.notice(checks.SHORT, text))
                # If the first try lost words, even faulty halves have more of them.
                is_sound = all(warning.code == checks.UNKNOWN for warning in halved.warnings)
                if is_sound or output.fault in (checks.CUT, checks.SHORT):
                    return halved
            else:
                (answer,) = yield [model_run.wider_ask(ask, looped, task)]
                second = ModelOutput(answer, text, pieces, task)
                output = second if not second.fault or not output.text else output
        if unknown_tokens.GAP in output.text and self._afford(text):
            output.text = yield from unknown_tokens.fill(output.text, text, ask.source, task)
        return output.draft()

    def _halves(self, text: str, task: Task, may_retry: bool) -> Steps[Draft]:
        pieces = alphabet_of(task.codec).pieces
        return parts.in_halves(
            text, task, lambda half: self._run(half, pieces(half), task, may_retry)
        )


def _outside_terms(ranges: list[Range], text: str, task: Task) -> list[Range]:
    found = list(task.glossary.find(text)) if task.glossary else []
    return [(a, b) for a, b in ranges if all(b <= term.start or term.end <= a for term in found)]


def _may_halve(text: str, task: Task) -> bool:
    first, space, _ = halves(text)
    return bool(_outside_terms([(len(first), len(first) + len(space))], text, task))
