"""Getting a glossary's terms into a sentence without spoiling it.

The model reads the real sentence. A term that it wrote anyway is left as it is, inflected or not.
Where it chose another word, that word is found and replaced. Only if it cannot be found is the
sentence translated again with a mask for the term, which hides the term's meaning from the model.
"""

import difflib
import functools
from collections.abc import Callable, Iterator, Mapping

import regex

from ct2serve.text.draft import Draft
from ct2serve.text.protect.glossary import FoundTerm
from ct2serve.text.ranges import Range, edited
from ct2serve.text.scripts import IN_WORD, LETTER, WORD_CHARACTER
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Task

_TranslateSentence = Callable[[str, Task], Steps[Draft]]
_OwnWords = Mapping[FoundTerm, list[str]]  # what the model wrote in place of a term, if it is known

_WORD = regex.compile(rf"{IN_WORD}+|\S", regex.V1)
_ENDING = regex.compile(rf"{IN_WORD}*+", regex.V1)
_HINTS = 4  # translations of a term alone
_LEAST_LIKENESS = 0.82
_LONGEST_ENDING = 3  # letters that inflection may add
_SHORTEST_STEM = 4  # a shorter term inside a longer word may be there by chance
_SURE_ENDING = regex.compile(r"s|e|es|en|\w{4,}")  # lets a shorter term count: a plural or compound


def are_all_the_words(text: str, terms: list[FoundTerm]) -> bool:
    return not LETTER.search(edited(text, ((start, end, "") for start, end, _ in terms)))


def put_in(
    draft: Draft, text: str, terms: list[FoundTerm], own_words: _OwnWords
) -> tuple[Draft, list[FoundTerm]]:
    """The draft with the terms in it, and the terms for which its best version has no place."""
    place = functools.cache(lambda output: _placed(output, text, terms, own_words))
    complete = draft.without(lambda output: place(output)[1])
    return complete.rewrite(lambda output: place(output)[0]), place(draft.text)[1]


def _placed(
    output: str, text: str, terms: list[FoundTerm], own_words: _OwnWords
) -> tuple[str, list[FoundTerm]]:
    """Give each term a place of its own in the output. Also return those that got none."""
    places: list[FoundTerm] = []

    def take(term: FoundTerm, found: Iterator[Range], replace: bool) -> bool:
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
    return edited(output, sorted(places)), lacking


def _occurrences(words: str, output: str) -> Iterator[Range]:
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
    return at > 0 and all(WORD_CHARACTER.match(output, each) for each in (at - 1, at))


def _whole(words: str, output: str) -> Iterator[Range]:
    for start, end in _occurrences(words, output):
        if not _joins(output, start) and not _joins(output, end):
            yield start, end


def _written(translation: str, output: str) -> Iterator[Range]:
    """Where the model wrote the term itself, perhaps with an ending or to begin a compound."""
    for start, end in _occurrences(translation, output):
        opens_sentence = not LETTER.search(output, 0, start)
        capitalised = translation[0].upper() + translation[1:] if opens_sentence else None
        if _joins(output, start) or output[start:end] not in (translation, capitalised):
            continue
        ending = _ENDING.match(output, end) if _joins(output, end) else None
        if not ending or len(translation) >= _SHORTEST_STEM or _SURE_ENDING.fullmatch(ending[0]):
            yield start, end


def _ending_a_compound(translation: str, output: str) -> Iterator[Range]:
    for start, end in _occurrences(translation, output):
        is_long = end - start >= _SHORTEST_STEM and output[start:end].islower()
        if is_long and _joins(output, start) and _joins(output, start - 2):
            yield start, end


def own_words_for(
    output: str, text: str, term: FoundTerm, task: Task, translate: _TranslateSentence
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

    # A hint may begin with an article, which counts only if it too goes when the term is left out.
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
    if not WORD_CHARACTER.match(words[-1][0]):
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
