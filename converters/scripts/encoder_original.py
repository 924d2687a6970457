"""Runs a sentence encoder with transformers and its own tokenizer, for `--check`."""

import numpy
import torch

from ct2serve.converters.scripts.transformers_load import load_model
from ct2serve.converters.scripts.transformers_tokenizer import load_tokenizer


def main(
    folder: str, safetensors: bool, texts: list[str], longest: int, output: str
) -> list[list[str]]:
    """Returns each text's tokens, and saves its last layer as `encoder_trial` does."""
    tokenizer = load_tokenizer(folder, "AutoTokenizer")
    model = load_model(folder, "AutoModel", safetensors, optional="pooler.")
    inputs = tokenizer(texts, truncation=True, max_length=longest, padding=False)["input_ids"]
    numpy.savez(output, *(model(torch.tensor([ids])).last_hidden_state[0] for ids in inputs))
    return [tokenizer.convert_ids_to_tokens(ids) for ids in inputs]
