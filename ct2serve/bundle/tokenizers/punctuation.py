"""Rewriting punctuation to the forms that a model saw in training."""

from collections.abc import Sequence

from ct2serve.bundle.language_tags import iso_code
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.base import Tokenizer


class Punctuation:
    def __init__(self, inner: Tokenizer, language: str, spec: TokenizerSpec) -> None:
        self._inner = inner
        self._table = str.maketrans(spec.replace)
        self._moses = None
        if spec.normalize:
            from sacremoses import MosesPunctNormalizer

            # Its rule for numbers would turn 10 000 into 10.000.
            self._moses = MosesPunctNormalizer(iso_code(language) or language, norm_numbers=False)

    def encode(self, text: str) -> list[str]:
        text = text.translate(self._table)
        return self._inner.encode(self._moses.normalize(text) if self._moses else text)

    def decode(self, tokens: Sequence[str]) -> str:
        return self._inner.decode(tokens)
