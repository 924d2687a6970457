"""Runs CTranslate2's converter on a model in Marian's own format."""

import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text


def main(
    weights: str, vocabularies: list[str], output: str, quantization: str | None, vmap: str | None
) -> dict[str, str]:
    if "bfloat16" not in str(quantization):  # only that needs torch, which is slow to import
        sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2
    import numpy
    from ctranslate2.converters import marian

    reader = "load_vocab" if hasattr(marian, "load_vocab") else "_load_vocab"  # as 2.24 calls it

    def read(path: Path) -> list[str]:
        text = read_text(path, "vocabulary")
        if path.suffix.lower() not in (".yml", ".yaml"):  # Marian's other format: a token a line
            return [line.split("\t")[0] for line in text.split("\n") if line]
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=Path(output).parent) as clean:
            print(text, file=clean, flush=True)
            return list(getattr(marian, reader)(clean.name))

    if not zipfile.is_zipfile(weights):
        raise UserError(f"{weights} is cut short, or is not Marian's .npz. Download it again.")
    tokens = {path: read(Path(path)) for path in vocabularies}
    with numpy.load(weights) as arrays:
        for path, stack in zip(vocabularies, ("encoder", "decoder"), strict=True):
            rows = len(arrays[f"{stack}_Wemb" if f"{stack}_Wemb" in arrays else "Wemb"])
            if rows != len(tokens[path]):
                raise UserError(
                    f"{path} has {len(tokens[path])} tokens, but the model's {stack} embedding "
                    f"has {rows} rows. It is not the vocabulary that the model was trained with."
                )
    with mock.patch.object(marian, reader, tokens.get):
        marian.MarianConverter(weights, vocabularies).convert(
            output, vmap=vmap, quantization=quantization
        )
    return {"ctranslate2": ctranslate2.__version__}
