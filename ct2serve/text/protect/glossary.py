"""Terms that must be translated one way, and where they stand in a text."""

import bisect
import itertools
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.text.scripts import IN_WORD
from ct2serve.text.stopping import stoppable

_LONGEST_TERM = 1024  # characters
_MOST_WORDS = 64  # bounds the work at each word of a text
# The space before it, and then a word, a sign, or one character of a script that has no spaces.
_WORD = regex.compile(rf"(\s*+)({IN_WORD}+|\S|\Z)", regex.V1)
_BREAK = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]")
_END = "\0"  # after each word of a key; no term holds it
_ENTRY_BYTES = 300  # of one term's objects, apart from its strings
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]")


class FoundTerm(NamedTuple):
    start: int
    end: int
    translation: str


class Glossary:
    """Finds terms in a text.

    A small letter in a term matches either case, and a capital only itself.
    So `cart` is found at the start of a sentence, and `IT` is not found in `it is`.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms: dict[str, str] = {}
        spellings: dict[str, list[str]] = {}
        for typed, translation in terms.items():
            term, translation = " ".join(typed.split()), translation.strip()
            if problem := entry_problem(term, translation, self.terms):
                raise BadRequest("invalid_glossary", f"The glossary has {problem}")
            if term not in self.terms:
                key = "".join(_key(*word) for word in _WORD.findall(term)[:-1])
                spellings.setdefault(key, []).append(term)
            self.terms[term] = translation
        # A term's key is its words in lower case. Sorted keys take far less memory than a tree of
        # words, and show as quickly whether any term goes on from the words so far.
        self._keys = sorted(spellings)
        self._spellings = [_Spellings(spellings[key]) for key in self._keys]
        self._first_words = {key[: key.index(_END) + 1] for key in self._keys}
        self._keeping: Glossary | None = None
        self.characters = sum(len(term) + len(other) for term, other in self.terms.items())
        # The most by which a match makes a text longer, as a factor.
        self.growth = max((len(other) / len(term) for term, other in self.terms.items()), default=1)
        strings = itertools.chain(self.terms, self.terms.values(), self._keys)
        self.size = sum(map(sys.getsizeof, strings)) + _ENTRY_BYTES * len(self.terms)  # in bytes

    def find(self, text: str) -> Iterator[FoundTerm]:
        """Whole words only, from left to right, and the longest term at each place."""
        done = 0
        for word in stoppable(_WORD.finditer(text)):
            first = word.start(2) >= done and _key("", word[2])
            if first in self._first_words and (match := self._longest(text, word.start(2))):
                yield match
                done = match.end

    def keeping(self) -> "Glossary":
        """A glossary that leaves this one's translations as they are, for a second model."""
        if self._keeping is None:
            parts = (part for each in self.terms.values() for part in _short_enough(each))
            self._keeping = Glossary({part: part for part in parts})
        return self._keeping

    def _longest(self, text: str, start: int) -> FoundTerm | None:
        best, key, at = None, "", 0
        for word in _WORD.finditer(text, start):
            key += _key(*word.groups())
            at = bisect.bisect_left(self._keys, key, at)
            if at == len(self._keys) or not self._keys[at].startswith(key):
                break
            if self._keys[at] == key and (
                term := self._spellings[at].pick(text[start : word.end()])
            ):
                best = FoundTerm(start, word.end(), self.terms[term])
        return best


class _Spellings:
    """Terms that differ only in case. The time to pick one does not depend on their number."""

    __slots__ = ("_capitals", "_terms")

    def __init__(self, terms: list[str]) -> None:
        self._terms = terms
        # For each place, which of the terms have a capital there, as the bits of a number.
        self._capitals: dict[int, int] = {}
        for number, term in enumerate(terms if len(terms) > 1 else ()):
            for at in (at for at, letter in enumerate(term) if letter.isupper()):
                self._capitals[at] = self._capitals.get(at, 0) | 1 << number

    def pick(self, found: str) -> str | None:
        """The term that `found` spells exactly, or else the first whose capitals it has."""
        found = " ".join(found.split())
        if len(self._terms) == 1:
            (term,) = self._terms
            fits = all(a == b for a, b in zip(term, found, strict=False) if a.isupper())
            return term if fits else None
        fitting = exact = (1 << len(self._terms)) - 1
        for at, letter in enumerate(found):
            if letter.isupper():
                exact &= self._capitals.get(at, 0)
            else:
                fitting &= ~self._capitals.get(at, 0)
        chosen = fitting & exact or fitting
        return self._terms[(chosen & -chosen).bit_length() - 1] if chosen else None


def _key(space: str, word: str) -> str:
    if space not in ("", " ") and _BREAK.search(space):
        return "\n"  # no term reaches over a line end, or from one cell to the next
    return (" " if space else "") + word.lower().replace("’", "'") + _END


def _short_enough(translation: str) -> Iterator[str]:
    """A translation may have more words than a term may, so it is kept in equal parts."""
    words = list(_WORD.finditer(translation))[:-1]
    step = -(-len(words) // -(-len(words) // (_MOST_WORDS - 1)))
    for first in range(0, len(words), step):
        last = words[min(first + step, len(words)) - 1]
        yield " ".join(translation[words[first].start(2) : last.end()].split())


def entry_problem(term: str, translation: str, known: Mapping[str, str]) -> str | None:
    if not term:
        return f"an empty term, for the translation {quoted(translation)}. Add or remove it."
    if not translation:
        return f"no translation for {quoted(term)}. To keep a term as it is, repeat it."
    if max(len(term), len(translation)) > _LONGEST_TERM or len(_WORD.findall(term)) > _MOST_WORDS:
        limit = f"under {_MOST_WORDS} words and at most {_LONGEST_TERM} characters"
        return f"an entry that is too long, {quoted(term)}. A term has {limit}."
    if _CONTROL.search(term + translation):
        return f"a line end or control character in the entry for {quoted(term)}. Remove it."
    if known.get(term, translation) != translation:
        return f"two translations for {quoted(term)}. Keep one."
    return None
