"""A tokenizer.json, run by Hugging Face's `tokenizers`. BERT's WordPiece is stored in this way."""

from collections.abc import Sequence
from pathlib import Path

import tokenizers

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.recipe import TokenizerSpec


class TokenizerJson:
    """Gives a text's own pieces, whatever the file says about padding and special tokens."""

    def __init__(self, saved: str) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_str(saved)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in the text is only text
        self._unknown = getattr(self._tokenizer.model, "unk_token", None)

    def __reduce__(self) -> tuple[type["TokenizerJson"], tuple[str]]:
        # The library's own pickle forgets `encode_special_tokens`.
        return TokenizerJson, (self._tokenizer.to_str(),)

    def encode(self, text: str) -> list[str]:
        """As with SentencePiece, what the tokenizer does not know comes back as its own text."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return [
            text[start:end] if piece == self._unknown else piece
            for piece, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True)
        ]

    def decode(self, tokens: Sequence[str]) -> str:
        decoder = self._tokenizer.decoder
        return str(decoder.decode(list(tokens))) if decoder else " ".join(tokens)


def load(spec: TokenizerSpec, folder: Path) -> TokenizerJson:
    path = folder / spec.files["model"]
    saved = read_text(path, "tokenizer")
    try:
        return TokenizerJson(saved)
    except Exception as error:  # the library has no class of its own for errors
        raise UserError(f"{path} is not a tokenizer.json: {error!s:.200}") from None
