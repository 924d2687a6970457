"""No tokenizer: the client sends and receives tokens with spaces between them."""

from collections.abc import Sequence
from pathlib import Path

from ct2serve.bundle.recipe import TokenizerSpec


class Pretokenized:
    def encode(self, text: str) -> list[str]:
        return text.split()

    def decode(self, tokens: Sequence[str]) -> str:
        return " ".join(tokens)


def load(spec: TokenizerSpec, folder: Path) -> Pretokenized:
    return Pretokenized()
