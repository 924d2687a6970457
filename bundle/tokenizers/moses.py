"""Moses word tokenisation around a subword tokenizer."""

import functools
from collections.abc import Sequence

import langcodes
from sacremoses import MosesDetokenizer, MosesTokenizer

from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.base import Tokenizer


@functools.cache
def _as_set(letters: str) -> frozenset[str]:
    return frozenset(letters)


class _Words(MosesTokenizer):  # type: ignore[misc]
    """sacremoses builds a set of all Unicode letters for each word that ends in a full stop."""

    def islower(self, text: str) -> bool:
        return _as_set(self.IsLower).issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not _as_set(self.IsAlpha).isdisjoint(text)


class Moses:
    def __init__(self, subwords: Tokenizer, language: str, spec: TokenizerSpec) -> None:
        # sacremoses knows its rules only by two-letter code, and falls back to English.
        if langcodes.tag_is_valid(language):
            language = langcodes.get(language).language or language
        self._subwords = subwords
        self._spec = spec
        self._words = _Words(language)
        self._joiner = MosesDetokenizer(language)

    def encode(self, text: str) -> list[str]:
        words = self._words.tokenize(
            text,
            aggressive_dash_splits=self._spec.split_dashes,
            escape=self._spec.escape,
            return_str=True,
        )
        return self._subwords.encode(words)

    def decode(self, tokens: Sequence[str]) -> str:
        words = self._subwords.decode(tokens).split()
        return str(self._joiner.detokenize(words, unescape=self._spec.escape))
