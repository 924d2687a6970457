"""Translates greedily with transformers and its own tokenizer, for `--check`."""

from typing import Any

import transformers

from ct2serve.converters.scripts.transformers_load import load

_BATCH = 16


def main(
    folder: str,
    tokenizer_class: str,
    safetensors: bool,
    texts: list[str],
    limit: int,
    before: str = "",  # text that goes before each sentence
    src_lang: str | None = None,
    forced: str | None = None,  # the token that the output must begin with
    start: str | None = None,  # the token that starts the decoder, if not the config's
) -> list[dict[str, Any]]:
    model, tokenizer = load(folder, tokenizer_class, safetensors)
    if src_lang:
        tokenizer.src_lang = src_lang
    config, ids = model.config, tokenizer.convert_tokens_to_ids
    default_start = getattr(config, "decoder_start_token_id", None)
    if config.model_type == "mbart" or default_start is None:
        default_start = config.eos_token_id if forced else config.pad_token_id
    # This replaces the model's own settings, which may ask for a beam or forbid repetition.
    model.generation_config = transformers.GenerationConfig(
        max_new_tokens=limit + bool(forced),
        decoder_start_token_id=ids(start) if start else default_start,
        forced_bos_token_id=ids(forced) if forced else None,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        suppress_tokens=[config.pad_token_id] if config.model_type == "marian" else None,
    )
    rows = []
    for first in range(0, len(texts), _BATCH):
        batch = [before + text for text in texts[first : first + _BATCH]]
        inputs = tokenizer(batch, return_tensors="pt", padding=True)
        outputs = model.generate(input_ids=inputs.input_ids, attention_mask=inputs.attention_mask)
        for row, mask, output in zip(inputs.input_ids, inputs.attention_mask, outputs, strict=True):
            text = tokenizer.decode(
                output[1 + bool(forced) :],
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,
            )
            tokens = tokenizer.convert_ids_to_tokens(row[mask.bool()].tolist())
            rows.append({"tokens": tokens, "text": text})
    return rows
