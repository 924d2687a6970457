"""Tokenizers. Each kind has a module, which is imported only when a model needs it."""

import importlib
from pathlib import Path

from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.base import Lowercased, Tokenizer

_MODULES = {
    "sentencepiece": "spm",
    "bpe": "bpe",
    "pyonmttok": "onmt",
    "tokenizer_json": "tokenizer_json",
    "none": "pretokenized",
}

__all__ = ["Tokenizer", "for_language", "load_subwords", "load_tokenizer"]


def load_tokenizer(spec: TokenizerSpec, folder: Path, language: str) -> Tokenizer:
    return for_language(load_subwords(spec, folder), spec, language)


def load_subwords(spec: TokenizerSpec, folder: Path) -> Tokenizer:
    """The subword tokenizer alone. It is the same for every language, and can be pickled."""
    module = importlib.import_module(f"{__name__}.{_MODULES[spec.type]}")
    tokenizer: Tokenizer = module.load(spec, folder)
    return tokenizer


def for_language(subwords: Tokenizer, spec: TokenizerSpec, language: str) -> Tokenizer:
    """The subword tokenizer, with the steps that go before it."""
    tokenizer = subwords
    if spec.lowercase:
        # Lower-casing comes after Moses, whose rules for abbreviations and sentence ends need the
        # capitals.
        tokenizer = Lowercased(tokenizer)
    if spec.moses:
        from ct2serve.bundle.tokenizers.moses import Moses

        tokenizer = Moses(tokenizer, language, spec)
    if spec.normalize or spec.replace:
        from ct2serve.bundle.tokenizers.punctuation import Punctuation

        tokenizer = Punctuation(tokenizer, language, spec)
    return tokenizer
