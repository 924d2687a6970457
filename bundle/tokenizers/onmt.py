"""The OpenNMT tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError, install_hint
from ct2serve.bundle.files import require_file
from ct2serve.bundle.recipe import TokenizerSpec

_PATH_OPTIONS = {"model": "sp_model_path", "codes": "bpe_model_path"}


class Onmt:
    def __init__(self, mode: str, options: dict[str, Any]) -> None:
        try:
            import pyonmttok
        except ImportError:
            raise UserError(
                f"Its tokenizer needs pyonmttok: {install_hint('pyonmttok')}."
            ) from None
        try:
            self._tokenizer = pyonmttok.Tokenizer(mode, **options)
        except TypeError:
            raise UserError(
                f"pyonmttok does not take these options: {', '.join(options)}. "
                "Check their names and types."
            ) from None
        except (ValueError, RuntimeError) as error:
            raise UserError(f"pyonmttok refused its settings: {error}") from None

    def encode(self, text: str) -> list[str]:
        return list(self._tokenizer(text, training=False))

    def decode(self, tokens: Sequence[str]) -> str:
        return str(self._tokenizer.detokenize(list(tokens)))


def load(spec: TokenizerSpec, folder: Path) -> Onmt:
    options: dict[str, Any] = dict(spec.options or {})
    for field, name in spec.files.items():
        require_file(folder / name, "tokenizer file")
        options[_PATH_OPTIONS[field]] = str(folder / name)
    return Onmt(spec.mode or "conservative", options)
