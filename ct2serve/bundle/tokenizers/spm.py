"""SentencePiece, by piece and never by id: a model's ids need not be SentencePiece's."""

from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import require_file
from ct2serve.bundle.recipe import TokenizerSpec


class SentencePiece:
    def __init__(self, path: Path) -> None:
        require_file(path, "SentencePiece model")
        try:
            self._processor = SentencePieceProcessor(model_file=str(path))
        except (OSError, RuntimeError):
            raise UserError(f"{path} is not a SentencePiece model.") from None

    def encode(self, text: str) -> list[str]:
        return list(self._processor.encode(text, out_type=str))

    def decode(self, tokens: Sequence[str]) -> str:
        # SentencePiece leaves the word mark on a piece that is in the model's vocabulary but not in
        # its own.
        return str(self._processor.decode_pieces(list(tokens))).replace("▁", " ").strip(" ")

    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self._processor)))))


def load(spec: TokenizerSpec, folder: Path) -> SentencePiece:
    return SentencePiece(folder / spec.files["model"])
