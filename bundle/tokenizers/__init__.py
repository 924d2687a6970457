"""Tokenizers: one kind a file, each imported only when a model needs it."""

import importlib
from pathlib import Path

from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.base import Lowercased, Tokenizer

_MODULES = {"sentencepiece": "spm", "bpe": "bpe", "pyonmttok": "onmt", "none": "pretokenized"}

__all__ = ["Tokenizer", "load_tokenizer"]


def load_tokenizer(spec: TokenizerSpec, folder: Path, language: str) -> Tokenizer:
    module = importlib.import_module(f"{__name__}.{_MODULES[spec.type]}")
    tokenizer: Tokenizer = module.load(spec, folder)
    if spec.lowercase:
        # Inside Moses, whose rules for abbreviations and sentence ends read the capitals.
        tokenizer = Lowercased(tokenizer)
    if spec.moses:
        from ct2serve.bundle.tokenizers.moses import Moses

        tokenizer = Moses(tokenizer, language, spec)
    if spec.normalize or spec.replace:
        from ct2serve.bundle.tokenizers.punctuation import Punctuation

        tokenizer = Punctuation(tokenizer, language, spec)
    return tokenizer
