"""Moses word tokenisation around a subword tokenizer.

sacremoses makes every decision here, but it is slow, and its rules hardly look at the letters of a
word. So it is shown only a text's shape, in which a placeholder stands for letters. Few shapes are
common, so its answer to each is remembered, and the letters are put back into that answer.
"""

import functools
import re
from collections.abc import Callable, Sequence

from sacremoses import MosesDetokenizer, MosesTokenizer

from ct2serve.bundle.language_tags import iso_code
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.base import Tokenizer

# Latin, Greek and Cyrillic letters. Words in other scripts are shown to sacremoses as they are.
LETTERS = "A-Za-zÀ-ÖØ-öø-žȘ-țΑ-ΡΣ-ώЀ-џҐґ"
# sacremoses takes these three for letters, and none is in `LETTERS`. The placeholder stands for a
# run of letters. `_SMALL` or `_CAPITAL` may go before it, to show the case of the run's first
# letter.
_PLACEHOLDER, _SMALL, _CAPITAL = "ǂ", "ɐ", "Ǝ"
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 100, 4096  # characters of a shape, and shapes

_HIDDEN_LETTERS = re.compile(f"[{_SMALL}{_CAPITAL}]?{_PLACEHOLDER}")
# A text that holds one of those three is passed to sacremoses unchanged. So is one that holds
# MULTI, which ends the word that sacremoses writes in place of several dots.
_RESERVED = re.compile(f"[{_PLACEHOLDER}{_SMALL}{_CAPITAL}]|MULTI")
_LETTER_RUN = re.compile(f"([{LETTERS}]+)")
# These patterns match each word with the space before it, which is the quickest thing to search
# for.
_MIXED_WORD = rf" [{LETTERS}]*+[^{LETTERS} ][^ ]*+"  # it holds more than letters
_MIXED_WORDS = re.compile(rf"{_MIXED_WORD}(?:{_MIXED_WORD})*+")
_PLAIN_WORDS = re.compile(rf" ([{LETTERS} ]+)(?= )")


def _remembering(function: Callable[[str], str]) -> Callable[[str], str]:
    """Wrap `function` in a cache of shapes. Its results have `%s` in place of each placeholder."""

    def template(shape: str) -> str:
        return _HIDDEN_LETTERS.sub("%s", function(shape).replace("%", "%%"))

    remembered = functools.lru_cache(_MOST_REMEMBERED)(template)
    return lambda shape: (remembered if len(shape) <= _LONGEST_REMEMBERED else template)(shape)


@functools.cache
def _as_set(letters: str) -> frozenset[str]:
    return frozenset(letters)


class _QuickTokenizer(MosesTokenizer):  # type: ignore[misc]
    """sacremoses's tokenizer, with its sets of letters built only once.

    The original builds a set of all Unicode letters for each word that ends in a full stop.
    """

    def islower(self, text: str) -> bool:
        return _as_set(self.IsLower).issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not _as_set(self.IsAlpha).isdisjoint(text)


class WordSplitter:
    """Gives the tokens of sacremoses's tokenizer, with spaces between them.

    A word of letters alone is never changed, and no rule reaches across one. So each stretch of
    other words is tokenised by itself, between stand-ins for its neighbours. In `he met "Paul", a
    friend`, that stretch is `"Paul",` and its shape is `a "Ǝǂ", a`.
    """

    def __init__(self, language: str, split_dashes: bool, escape: bool) -> None:
        rules = _QuickTokenizer(language)
        self._tokenize: Callable[[str], str] = functools.partial(
            rules.tokenize, aggressive_dash_splits=split_dashes, escape=escape, return_str=True
        )
        self._template, self._small = _remembering(self._tokenize), _as_set(rules.IsLower)
        self._abbreviations = set(_LETTER_RUN.findall(" ".join(rules.NONBREAKING_PREFIXES)))

    def split(self, text: str) -> str:
        spaced = " ".join(text.split())
        # sacremoses drops control characters, which can join two parts of a word.
        if not spaced.isprintable() or _RESERVED.search(spaced):
            return self._tokenize(text)
        return _MIXED_WORDS.sub(self._split_stretch, f" {spaced}")[1:]

    def _split_stretch(self, stretch: re.Match[str]) -> str:
        parts, letters = _LETTER_RUN.split(stretch[0]), []
        for at in range(1, len(parts), 2):
            if len(run := parts[at]) == 1 or run in self._abbreviations:
                continue
            if run[0] == "s":  # a rule of Moses looks for this s, as in "1990's"
                parts[at], run = "s" + _PLACEHOLDER, run[1:]
            else:
                parts[at] = (_SMALL if run[0] in self._small else _CAPITAL) + _PLACEHOLDER
            letters.append(run)
        before, after = "a" if stretch.start() else "", ""
        if following := stretch.string[stretch.end() + 1 : stretch.end() + 2]:
            after = " a" if following in self._small else " A"
        tokens = self._template(before + "".join(parts) + after) % tuple(letters)
        return " " + tokens[len(before) : len(tokens) - len(after)].strip()


class WordJoiner:
    """Gives the text of sacremoses's detokenizer.

    Words of letters alone keep the spaces between them, so one placeholder stands for each row of
    them. The shape of `He said , &quot; go home &quot; .` is `ǂ , &quot; ǂ &quot; .`
    """

    def __init__(self, language: str, escape: bool) -> None:
        rules = MosesDetokenizer(language)
        self._detokenize: Callable[[str], str] = lambda words: rules.detokenize(
            [words], True, escape
        )
        self._template = _remembering(self._detokenize)
        self._counts_words = language == "cs"  # the rules for Czech depend on a word's position

    def join(self, words: str) -> str:
        words = " ".join(words.split())
        if self._counts_words or _RESERVED.search(words):
            return self._detokenize(words)
        parts = _PLAIN_WORDS.split(f" {words} ")
        rows = parts[1::2]
        for at, row in enumerate(rows):
            # An apostrophe after an s is read as a possessive, so that letter stays in the shape.
            ending = "s" if row[-1] == "s" else ""
            parts[2 * at + 1], rows[at] = f" {_PLACEHOLDER}{ending}", row.removesuffix(ending)
        return self._template("".join(parts)) % tuple(rows)


class Moses:
    def __init__(self, subwords: Tokenizer, language: str, spec: TokenizerSpec) -> None:
        # sacremoses knows its rules only by two-letter code, and falls back to English.
        language = iso_code(language) or language
        self._subwords = subwords
        self._splitter = WordSplitter(language, spec.split_dashes, spec.escape)
        self._joiner = WordJoiner(language, spec.escape)

    def encode(self, text: str) -> list[str]:
        return self._subwords.encode(self._splitter.split(text))

    def decode(self, tokens: Sequence[str]) -> str:
        return self._joiner.join(self._subwords.decode(tokens))
