"""Loading a Hugging Face model from a local folder, with none of the folder's own code."""

import pickle
from typing import Any

import torch
import transformers

from ct2serve.bundle.errors import UserError
from ct2serve.converters.scripts.transformers_tokenizer import load_tokenizer


def load(folder: str, tokenizer_class: str, safetensors: bool) -> tuple[Any, Any]:
    """A translation model and its tokenizer."""
    tokenizer = load_tokenizer(folder, tokenizer_class)
    return load_model(folder, "AutoModelForSeq2SeqLM", safetensors, "embed_positions"), tokenizer


def load_model(folder: str, model_class: str, safetensors: bool, optional: str) -> Any:
    """The model. Its weights may lack only the tensors whose names contain `optional`.

    `safetensors` says which format was downloaded completely. transformers would choose a format by
    its index file, even if the shards are missing.
    """
    try:
        model, report = getattr(transformers, model_class).from_pretrained(
            folder,
            dtype=torch.float32,
            attn_implementation="eager",
            trust_remote_code=False,
            use_safetensors=safetensors,
            weights_only=True,
            output_loading_info=True,
        )
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, pickle.UnpicklingError) and "GLOBAL" in str(error):
            raise UserError(
                f"Loading the weights in {folder} would run code, so they were not loaded."
            ) from error
        raise UserError(
            f"The weights in {folder} are cut short, or do not fit its config.json: "
            f"{str(error).splitlines()[0]:.200}"
        ) from error
    # transformers would fill missing tensors with random numbers, and carry on.
    if missing := sorted(key for key in report["missing_keys"] if optional not in key):
        raise UserError(
            f"The weights in {folder} lack {len(missing)} tensors, such as {missing[0]}."
        )
    return model.eval().requires_grad_(False)
