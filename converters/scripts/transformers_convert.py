"""Runs CTranslate2's converter for Hugging Face models on a local folder.

Each release of the converter was written for the transformers of its day. The model is
therefore loaded here, and given the attributes that any of them reads.
"""

from collections.abc import Container, Mapping
from typing import Any
from unittest import mock

import ctranslate2
import torch
import transformers
from ctranslate2.converters import transformers as converter

from ct2serve.bundle.errors import UserError
from ct2serve.converters.scripts.transformers_load import load
from ct2serve.converters.scripts.transformers_tokenizer import tokens_by_id


def embedding_tokens(model: Any, by_id: Mapping[int, str], added: Container[int]) -> list[str]:
    """One distinct token for each row of the embedding, in the order of their ids.

    The converter would sort the tokenizer's dict, which goes wrong if the ids have gaps.
    """
    rows = model.get_input_embeddings().num_embeddings
    needed = 1 + max(index for index in by_id if index not in added)
    if needed > rows or len(by_id) < rows / 2:
        raise UserError(
            f"The tokenizer has {len(by_id)} tokens, but the model's embedding has {rows} rows. "
            "They do not belong together."
        )
    return [by_id.get(index) or f"<unused:{index}>" for index in range(rows)]


def _prepare_marian(model: Any, tokens: list[str]) -> None:
    """The converter drops the last row as <pad>, and starts the decoder from zeros. Fine-tuning
    can break both: tokens are added after <pad>, and its row is trained away from zero."""
    decoder, pad = model.model.decoder, model.config.pad_token_id
    start = decoder.embed_tokens.weight[model.config.decoder_start_token_id]
    decoder.embed_positions.weight[0] += start * decoder.embed_scale
    tables = (model.model.encoder.embed_tokens, decoder.embed_tokens, model.lm_head)
    rows = {table.weight.data_ptr(): table.weight for table in tables}
    for table in (*rows.values(), model.final_logits_bias[0]):
        table[pad:] = table[pad:].roll(-1, 0)
    del tokens[pad]


def _prepare(model: Any, tokenizer: Any, tokens: list[str]) -> None:
    config = model.config
    if config.model_type in ("t5", "mt5"):
        # transformers 5 reports tied embeddings for every T5, and keeps the real setting under
        # another name.
        config.tie_word_embeddings = getattr(config, "scale_decoder_outputs", False)
        return
    for stack in (model.model.encoder, model.model.decoder):
        stack.embed_scale = config.d_model**0.5 if config.scale_embedding else 1.0
    if config.model_type == "marian":
        _prepare_marian(model, tokens)
    elif config.model_type == "mbart":
        tokenizer.bos_token = tokens[0]  # with none, CTranslate2 would not load the model
        config.normalize_before = config.normalize_embedding = True
        config.tokenizer_class = type(tokenizer).__name__  # decides what starts the decoder


def libraries() -> dict[str, str]:
    return {
        "ctranslate2": ctranslate2.__version__,
        "transformers": transformers.__version__,
        "torch": torch.__version__,
    }


def main(
    folder: str,
    tokenizer_class: str,
    safetensors: bool,
    output: str,
    quantization: str | None,
    vmap: str | None,
) -> dict[str, Any]:
    model, tokenizer = load(folder, tokenizer_class, safetensors)
    tokens = embedding_tokens(model, tokens_by_id(tokenizer), tokenizer.added_tokens_decoder)
    _prepare(model, tokenizer, tokens)
    loader = converter._MODEL_LOADERS[type(model.config).__name__]
    with (
        mock.patch.object(type(model), "from_pretrained", return_value=model),
        mock.patch.object(transformers.AutoConfig, "from_pretrained", return_value=model.config),
        mock.patch.object(transformers.AutoTokenizer, "from_pretrained", return_value=tokenizer),
        mock.patch.object(loader, "get_vocabulary", return_value=tokens),
    ):
        converter.TransformersConverter(folder).convert(
            output, vmap=vmap, quantization=quantization
        )
    added = tokenizer.added_tokens_decoder.values()
    return {
        "added_words": [token.content for token in added if not token.special],
        "libraries": libraries(),
    }
