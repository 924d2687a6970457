"""What every tokenizer offers."""

from collections.abc import Sequence
from typing import Protocol


class Tokenizer(Protocol):
    """Both methods may be called from several threads at once."""

    def encode(self, text: str) -> list[str]: ...

    def decode(self, tokens: Sequence[str]) -> str: ...


class Lowercased:
    """For a model that was trained on lower-cased text."""

    def __init__(self, inner: Tokenizer) -> None:
        self._inner = inner

    def encode(self, text: str) -> list[str]:
        return self._inner.encode(text.lower())

    def decode(self, tokens: Sequence[str]) -> str:
        return self._inner.decode(tokens)
