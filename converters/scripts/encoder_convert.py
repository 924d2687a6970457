"""Runs CTranslate2's converter on the transformer of a sentence encoder."""

from types import SimpleNamespace
from typing import Any
from unittest import mock

import tokenizers
from ctranslate2.converters import transformers as converter

from ct2serve.converters.scripts.transformers_convert import embedding_tokens, libraries
from ct2serve.converters.scripts.transformers_load import load_model


def main(
    folder: str,
    safetensors: bool,
    tokenizer_json: str,
    unknown: str,
    output: str,
    quantization: str | None,
    vmap: str | None,
) -> dict[str, str]:
    """Returns the versions of the libraries."""
    model = load_model(folder, "AutoModel", safetensors, optional="pooler.")
    saved = tokenizers.Tokenizer.from_file(tokenizer_json)
    by_id = {index: token for token, index in saved.get_vocab().items()}
    tokens = embedding_tokens(model, by_id, saved.get_added_tokens_decoder())
    if pooler := getattr(model, "pooler", None):
        # The converter wants this layer, which the match does not use. Where the weights lack it,
        # transformers draws random ones, and no two conversions would give the same file.
        for weights in pooler.parameters():
            weights.zero_()
    model.config.position_embedding_type = "absolute"  # transformers 5 has no such setting
    loader = converter._MODEL_LOADERS[type(model.config).__name__]
    loaded: Any = model
    if model.config.model_type == "xlm-roberta":  # its loader expects a classifier around it
        loaded = SimpleNamespace(config=model.config, roberta=model)
    with mock.patch.object(loader, "get_vocabulary", return_value=tokens):
        spec = loader(loaded, SimpleNamespace(unk_token=unknown))
    with mock.patch.object(converter.TransformersConverter, "_load", return_value=spec):
        converter.TransformersConverter(folder).convert(
            output, vmap=vmap, quantization=quantization
        )
    return libraries()
