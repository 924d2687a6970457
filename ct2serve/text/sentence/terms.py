"""Getting a glossary's terms into a sentence without spoiling it.

The model reads the real sentence. A term that it wrote anyway is left as it is, inflected or not.
Where it chose another word, that word is found and replaced. Only if it cannot be found is the
sentence translated again with a mask for the term, which hides the term's meaning from the model.
"""

import difflib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

import regex

from ct2serve.text.draft import Draft
from ct2serve.text.protect.glossary import FoundTerm
from ct2serve.text.scripts import LETTER, UNSPACED
from ct2serve.text.sentence.masks import set_aside
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task

TranslateSentence = Callable[[str, Task], Steps[Draft]]
_Range = tuple[int, int]

_WORD = regex.compile(rf"[\w--{UNSPACED}]+|\S", regex.V1)
_SPACED_LETTER = regex.compile(rf"[\w--{UNSPACED}]", regex.V1)
_ENDING = regex.compile(rf"[\w--{UNSPACED}]*+", regex.V1)
_HINTS = 4  # translations of a term alone
_LEAST_LIKENESS = 0.82
_LONGEST_ENDING = 3  # letters that inflection may add
_SHORTEST_STEM = 4  # a shorter term inside a longer word may be there by chance
_SURE_ENDING = regex.compile(r"s|e|es|en|\w{4,}")  # after such a term: a plural, or another word


def are_all_the_words(text: str, terms: list[FoundTerm]) -> bool:
    return not LETTER.search(_replaced(text, terms, lambda _: ""))


def masking(text: str, terms: list[FoundTerm]) -> tuple[str, dict[int, str]]:
    """The sentence with a stand-in for each term, and the table that turns those into the terms'
    translations."""
    source, stand_ins = set_aside(text, [(term.start, term.end) for term in terms])
    return source, {
        ord(code): term.translation for code, term in zip(stand_ins, terms, strict=True)
    }


def as_wanted(text: str, terms: list[FoundTerm]) -> str:
    """The source with its terms translated, which is what the last check compares with."""
    return _replaced(text, terms, lambda term: term.translation)


def _replaced(text: str, terms: Sequence[FoundTerm], by: Callable[[FoundTerm], str]) -> str:
    for term in sorted(terms, reverse=True):
        text = text[: term.start] + by(term) + text[term.end :]
    return text


def put_in(
    draft: Draft, text: str, terms: list[FoundTerm], own_words: Mapping[FoundTerm, list[str]]
) -> tuple[Draft, list[FoundTerm]]:
    """The draft with the terms in it, and the terms for which no place was found.

    `own_words` has what the model wrote in place of a term, where that was searched for.
    """
    output, lacking = _placed(draft.text, text, terms, own_words)
    versions = [draft.versions[0]._replace(text=output)]
    for version in draft.versions[1:]:
        other, absent = _placed(version.text, text, terms, own_words)
        if not absent:
            versions.append(version._replace(text=other))
    return Draft(tuple(versions), draft.warnings), lacking


def _placed(
    output: str, text: str, terms: list[FoundTerm], own_words: Mapping[FoundTerm, list[str]]
) -> tuple[str, list[FoundTerm]]:
    """Give each term a place of its own in the output. Also return those that got none."""
    places: list[FoundTerm] = []

    def take(term: FoundTerm, found: Iterator[_Range], replace: bool) -> bool:
        free = [(a, b) for a, b in found if all(b <= p.start or p.end <= a for p in places)]
        if not free:
            return False
        expected = term.start * len(output) / len(text)
        start, end = min(free, key=lambda place: abs(place[0] - expected))
        places.append(FoundTerm(start, end, term.translation if replace else output[start:end]))
        return True

    longest_first = sorted(terms, key=lambda term: -len(term.translation))
    lacking = [t for t in longest_first if not take(t, _written(t.translation, output), False)]
    for term in list(lacking):
        words = [term.translation, *own_words.get(term, ()), text[term.start : term.end]]
        is_placed = any(take(term, _whole(word, output), True) for word in words)
        # `Präsident` is in `Vizepräsident`, unless that is the model's word for the term itself.
        if not is_placed and term in own_words:
            is_placed = take(term, _ending_a_compound(term.translation, output), False)
        if is_placed:
            lacking.remove(term)
    return as_wanted(output, places), lacking


def _occurrences(words: str, output: str) -> Iterator[_Range]:
    """Where the words stand in any case, also inside longer words."""
    wanted, lowered = _lower(" ".join(words.split())), _lower(output)
    start = lowered.find(wanted)
    while start >= 0:
        yield start, start + len(wanted)
        start = lowered.find(wanted, start + 1)


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one letter that would become two


def _joins(output: str, at: int) -> bool:
    """Whether this offset lies inside a word."""
    return at > 0 and all(_SPACED_LETTER.match(output, each) for each in (at - 1, at))


def _whole(words: str, output: str) -> Iterator[_Range]:
    for start, end in _occurrences(words, output):
        if not _joins(output, start) and not _joins(output, end):
            yield start, end


def _written(translation: str, output: str) -> Iterator[_Range]:
    """Where the model wrote the term itself, perhaps with an ending or to begin a compound."""
    for start, end in _occurrences(translation, output):
        opens_sentence = not LETTER.search(output, 0, start)
        capitalised = translation[0].upper() + translation[1:] if opens_sentence else None
        if _joins(output, start) or output[start:end] not in (translation, capitalised):
            continue
        ending = _ENDING.match(output, end) if _joins(output, end) else None
        if not ending or len(translation) >= _SHORTEST_STEM or _SURE_ENDING.fullmatch(ending[0]):
            yield start, end


def _ending_a_compound(translation: str, output: str) -> Iterator[_Range]:
    for start, end in _occurrences(translation, output):
        is_long = end - start >= _SHORTEST_STEM and output[start:end].islower()
        if is_long and _joins(output, start) and _joins(output, start - 2):
            yield start, end


def own_words_for(
    output: str, text: str, term: FoundTerm, task: Task, translate: TranslateSentence
) -> Steps[list[str]]:
    """The words of the output that translate the term, if the model gives them away.

    They are like the translation of the term alone, and they go when the term is left out.
    """
    words = text[term.start : term.end]
    rest = " ".join((text[: term.start] + text[term.end :]).split())
    alone, without = yield from gather(
        [
            translate(words, task.with_alternatives(_HINTS - 1)),
            translate(rest, task.with_alternatives(0)),
        ]
    )
    hints = [hint for version in alone.versions for hint in _hints(version.text, words)]
    likeness = functools.partial(_likeness, hints=[*hints, _lower(term.translation)])
    most_words = max(len(_WORD.findall(hint)) for hint in [words, *hints])

    def goes(phrase: str) -> bool:
        return len(list(_whole(phrase, without.text))) < len(list(_whole(phrase, output)))

    # A hint may begin with an article. If that stays without the term, it is the sentence's.
    scored = [
        (score, phrase)
        for phrase in dict.fromkeys(_phrases(output, most_words))
        if goes(phrase)
        and goes(phrase.split()[0])
        and (score := likeness(phrase)) >= _LEAST_LIKENESS
    ]
    return [phrase for _, phrase in sorted(scored, key=lambda entry: -entry[0])[:1]]


def _hints(translation: str, term: str) -> list[str]:
    """A model that knows only sentences makes "A dog." of "dog", so the last word counts too."""
    words = [word for word in _WORD.finditer(translation) if word[0].isalnum()]
    if not words:
        return []
    count = len(_WORD.findall(term))
    starts = {words[0].start(), words[-min(count, len(words))].start()}
    if not _SPACED_LETTER.match(words[-1][0]):
        starts = {words[0].start()}
    return [_lower(translation[start : words[-1].end()]) for start in sorted(starts)]


def _phrases(output: str, most_words: int) -> Iterator[str]:
    """Each run of words, shortest first at each place. None holds a span or punctuation."""
    words = list(_WORD.finditer(output))
    for index, first in enumerate(words):
        for last in words[index : index + most_words + 1] if first[0].isalnum() else ():
            if last[0].isalnum():
                yield output[first.start() : last.end()]
            elif last[0] not in "-'’":
                break


def _likeness(phrase: str, hints: list[str]) -> float:
    """From 0 to 1. The best hint counts a little more than the next."""
    phrase, best = _lower(phrase), 0.0
    for rank, hint in enumerate(hints):
        if len(phrase) <= len(hint) + _LONGEST_ENDING:
            if len(hint) >= _SHORTEST_STEM and phrase.startswith(hint):
                best = max(best, _LEAST_LIKENESS)
            matcher = difflib.SequenceMatcher(None, hint, phrase, autojunk=False)
            if matcher.quick_ratio() >= _LEAST_LIKENESS:
                best = max(best, matcher.ratio() - 0.001 * rank)
    return best
