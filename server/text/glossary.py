"""Terms that must be translated one way, and where they stand in a text."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ct2serve.server.errors import BadRequest, quoted
from ct2serve.server.text.scripts import UNSPACED

_LONGEST_TERM = 1024  # characters
_MOST_WORDS = 64  # bounds the work at each word of a text
# A word, or one character of a script that marks no words, or one sign; with the space before it.
_WORD = regex.compile(rf"(\s*+)([\w--{UNSPACED}]+|\S|\Z)", regex.V1)
_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]")
_HEADERS = (("source", "target"), ("term", "translation"))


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
            if problem := _problem(term, translation, self.terms):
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


def _problem(term: str, translation: str, known: Mapping[str, str]) -> str | None:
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


def _columns(row: list[str]) -> list[int] | None:
    """If the row is a header, where it has the term and the translation."""
    names = [cell.lower() for cell in row]
    return next(([*map(names.index, pair)] for pair in _HEADERS if set(pair) <= set(names)), None)


def _unquoted(cell: str) -> str:
    """A spreadsheet may put a whole cell of TSV in quotation marks, as it does in CSV."""
    return cell[1:-1].replace('""', '"') if regex.fullmatch('"(?:[^"]|"")+"', cell) else cell


def parse_glossary(text: str, delimiter: str) -> dict[str, str]:
    """Rows of a term and its translation. A `source,target` header may name other columns too."""
    text = text.removeprefix("\ufeff")
    first = text.lstrip().partition("\n")[0]
    if delimiter == "," and "," not in first and ";" in first:
        delimiter = ";"  # as spreadsheets save CSV where the comma is the decimal sign
    lines = io.StringIO(text, newline="")
    # A quotation mark is an ordinary character in TSV.
    quote = None if delimiter == "\t" else '"'
    rows = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    separator = "a tab" if delimiter == "\t" else repr(delimiter)
    terms: dict[str, str] = {}
    problem, columns = None, None
    try:
        for row in rows:
            cells = [cell.strip() if quote else _unquoted(cell.strip()) for cell in row]
            if not any(cells):
                continue
            if columns:
                cells = [cells[column] for column in columns if column < len(cells)]
            elif not terms and (columns := _columns(cells)):
                continue
            if len(cells) < 2 or any(cells[2:]):
                problem = (
                    f"{quoted(delimiter.join(row))}. "
                    f"Expected a term and its translation, with {separator} between them."
                )
            else:
                term = " ".join(cells[0].split())
                problem = _problem(term, cells[1], terms)
                terms[term] = cells[1]
            if problem:
                break
    except csv.Error as error:
        problem = f"a row that cannot be read ({error})."
    if problem:
        raise BadRequest("invalid_glossary", f"Line {rows.line_num} of the glossary has {problem}")
    return terms
