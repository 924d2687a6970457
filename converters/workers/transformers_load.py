"""Loading a Hugging Face model from a local folder, with none of the folder's own code."""

import pickle
from pathlib import Path
from typing import Any

import torch
import transformers

from ct2serve.bundle.errors import UserError


def load(folder: str, tokenizer_class: str) -> tuple[Any, Any]:
    try:
        tokenizer = getattr(transformers, tokenizer_class).from_pretrained(folder)
    except Exception as error:  # each tokenizer class fails in its own way
        raise UserError(
            f"The tokenizer files in {folder} are incomplete or damaged: {error!s:.200}"
        ) from error
    if tokenizer_class == "NllbTokenizer" and not Path(folder, "tokenizer.json").exists():
        # From the SentencePiece model alone, transformers numbers the added tokens wrongly.
        mask, english = tokenizer.convert_tokens_to_ids(["<mask>", "eng_Latn"])
        if english == tokenizer.unk_token_id or mask < english:
            raise UserError(
                f"{folder} has no tokenizer.json, which holds the ids of NLLB's language tokens. "
                "Copy it from the model that this one was made from."
            )
    try:
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder,
            dtype=torch.float32,
            attn_implementation="eager",
            trust_remote_code=False,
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
    # transformers would go on with random numbers in their place.
    if missing := sorted(key for key in report["missing_keys"] if "embed_positions" not in key):
        raise UserError(
            f"The weights in {folder} lack {len(missing)} tensors, such as {missing[0]}."
        )
    return model.eval().requires_grad_(False), tokenizer
