"""Terms that must be translated one way, and where they stand in a text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.text.scripts import UNSPACED

_LONGEST_TERM = 1024  # characters
_MOST_WORDS = 64  # bounds the work at each word of a text
# A word, or one character of a script that marks no words, or one sign; with the space before it.
_WORD = regex.compile(rf"(\s*+)([\w--{UNSPACED}]+|\S|\Z)", regex.V1)
_BREAK = regex.compile(r"[\p{Cc}\p{Zl}\p{Zp}]")
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]")


class Match(NamedTuple):
    start: int
    end: int
    translation: str


@dataclass(slots=True)
class _Node:
    next: dict[str, "_Node"] = field(default_factory=dict)
    terms: list[str] = field(default_factory=list)


class Glossary:
    """A lower-case letter in a term matches either case, and a capital only itself.

    So `cart` is found at the start of a sentence, and `IT` is not found in `it is`.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms: dict[str, str] = {}
        self._root = _Node()
        for typed, translation in terms.items():
            term, translation = " ".join(typed.split()), translation.strip()
            if problem := entry_problem(term, translation, self.terms):
                raise BadRequest("invalid_glossary", f"The glossary has {problem}")
            self.terms[term] = translation
            node = self._root
            for index, (space, word) in enumerate(_WORD.findall(term)[:-1]):
                node = node.next.setdefault(_key(space if index else "", word), _Node())
            node.terms.append(term)

    def find(self, text: str) -> Iterator[Match]:
        """Whole words only, from left to right, and the longest term at each place."""
        words = [word for word in _WORD.finditer(text) if word[2]]
        index = 0
        while index < len(words):
            start, best, after = words[index].start(2), None, index + 1
            node, last = self._root.next.get(_key("", words[index][2])), index
            while node:
                end = words[last].end()
                if node.terms and (term := _spelt(text[start:end], node.terms)):
                    best, after = Match(start, end, self.terms[term]), last + 1
                last += 1
                node = node.next.get(_key(*words[last].groups())) if last < len(words) else None
            if best:
                yield best
            index = after


def _key(space: str, word: str) -> str:
    if space not in ("", " ") and _BREAK.search(
        space
    ):  # no term reaches over a line end, or from one cell to the next
        return "\n"
    return (" " if space else "") + word.lower().replace("’", "'")


def _spelt(found: str, terms: list[str]) -> str | None:
    """Of terms that differ only in case, the one that `found` spells."""
    found = " ".join(found.split())
    if found in terms:
        return found
    for term in terms:
        if all(a == b for a, b in zip(term, found, strict=False) if a.isupper()):
            return term
    return None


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
