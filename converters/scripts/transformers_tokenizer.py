"""Loads a Hugging Face tokenizer from a local folder, with none of the folder's own code."""

import sys
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError


def load_tokenizer(folder: str, tokenizer_class: str) -> Any:
    import transformers

    try:
        tokenizer = getattr(transformers, tokenizer_class).from_pretrained(
            folder, trust_remote_code=False
        )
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
    return tokenizer


def tokens_by_id(tokenizer: Any) -> dict[int, str]:
    by_id = {index: token for token, index in tokenizer.get_vocab().items()}
    return by_id | dict(getattr(tokenizer, "id_to_lang_token", {}))


def main(folder: str, tokenizer_class: str) -> list[str]:
    """The tokens in the order of their ids, with an empty string for each unused id."""
    sys.modules["torch"] = None  # type: ignore[assignment]  # slow to import, and not needed
    by_id = tokens_by_id(load_tokenizer(folder, tokenizer_class))
    return [by_id.get(index, "") for index in range(max(by_id) + 1)]
