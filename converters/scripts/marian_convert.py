"""Runs CTranslate2's converter on a model in Marian's own format."""

import sys
from types import ModuleType
from unittest import mock


def vocabulary_reader(converter: ModuleType) -> str:
    """The name of the converter's function that reads a vocabulary. It is private in 2.24."""
    return "load_vocab" if hasattr(converter, "load_vocab") else "_load_vocab"


def main(
    weights: str,
    vocabularies: dict[str, list[str]],
    output: str,
    quantization: str | None,
    vmap: str | None,
) -> dict[str, str]:
    if "bfloat16" not in str(quantization):  # only bfloat16 needs torch, which is slow to import
        sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2
    from ctranslate2.converters import marian

    # The converter reads only YAML vocabularies, so it is handed the tokens themselves.
    with mock.patch.object(marian, vocabulary_reader(marian), vocabularies.get):
        marian.MarianConverter(weights, ["source", "target"]).convert(
            output, vmap=vmap, quantization=quantization
        )
    return {"ctranslate2": ctranslate2.__version__}
