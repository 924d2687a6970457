"""Reads a Marian model's two vocabularies, and checks their sizes against its weights."""

import sys
import tempfile
from pathlib import Path

import numpy

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.tokenizers.spm import SentencePiece
from ct2serve.converters.scripts.marian_convert import vocabulary_reader


def _read(path: Path) -> list[str]:
    """Marian has three formats, and tells them apart by the file's suffix."""
    if path.suffix.lower() == ".spm":
        return SentencePiece(path).pieces()
    text = read_text(path, "vocabulary")
    if path.suffix.lower() not in (".yml", ".yaml"):
        return [line.split("\t")[0] for line in text.split("\n") if line]
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    from ctranslate2.converters import marian

    # The converter's reader takes a file's name, and would keep a byte-order mark.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=Path.cwd()) as clean:
        print(text, file=clean, flush=True)
        return list(getattr(marian, vocabulary_reader(marian))(clean.name))


def main(weights: str, paths: list[str]) -> list[list[str]]:
    tokens = {path: _read(Path(path)) for path in set(paths)}
    with numpy.load(weights) as arrays:
        for path, stack in zip(paths, ("encoder", "decoder"), strict=True):
            rows = len(arrays[f"{stack}_Wemb" if f"{stack}_Wemb" in arrays else "Wemb"])
            if rows != len(tokens[path]):
                raise UserError(
                    f"{path} has {len(tokens[path])} tokens, but the model's {stack} embedding "
                    f"has {rows} rows. It is not the vocabulary that the model was trained with."
                )
    return [tokens[path] for path in paths]
