"""The OpenNMT tokenizer."""

import contextlib
import os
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
        self._mode, self._options = mode, options
        paths = {name: path for name, path in options.items() if name.endswith("_path") and path}
        self._files = {name: Path(path).read_bytes() for name, path in paths.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        """pyonmttok's tokenizer cannot be pickled, so the contents of its files are."""
        return _from_contents, (self._mode, self._options, self._files)

    def encode(self, text: str) -> list[str]:
        return list(self._tokenizer(text, training=False))

    def decode(self, tokens: Sequence[str]) -> str:
        return str(self._tokenizer.detokenize(list(tokens)))


def _from_contents(mode: str, options: dict[str, Any], files: dict[str, bytes]) -> Onmt:
    """Rebuild a pickled tokenizer.

    pyonmttok takes only paths, and there may be no writable folder, so the files are made in
    memory.
    """
    with contextlib.ExitStack() as stack:
        paths = {}
        for name, content in files.items():
            stack.callback(os.close, descriptor := os.memfd_create(name))
            paths[name] = f"/proc/self/fd/{descriptor}"
            Path(paths[name]).write_bytes(content)
        return Onmt(mode, options | paths)


def load(spec: TokenizerSpec, folder: Path) -> Onmt:
    options: dict[str, Any] = dict(spec.options or {})
    for field, name in spec.files.items():
        require_file(folder / name, "tokenizer file")
        options[_PATH_OPTIONS[field]] = str(folder / name)
    return Onmt(spec.mode or "conservative", options)
