"""Saves a sentence encoder's tokenizer as one tokenizer.json, whichever files it came in."""

import sys
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.converters.scripts.transformers_tokenizer import load_tokenizer


def main(folder: str, output: str) -> dict[str, Any]:
    """Returns the tokens that go `before` and `after` a text, and the `unknown` token."""
    sys.modules["torch"] = None  # type: ignore[assignment]  # slow to import, and not needed
    tokenizer = load_tokenizer(folder, "AutoTokenizer")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UserError(
            f"The tokenizer in {folder} is a {type(tokenizer).__name__}, which needs code of its "
            "own. Choose an encoder whose tokenizer is WordPiece or SentencePiece."
        )
    tokenizer.backend_tokenizer.save(output, pretty=False)
    encoded = tokenizer("a", return_special_tokens_mask=True)
    tokens = tokenizer.convert_ids_to_tokens(encoded["input_ids"])
    own = [place for place, added in enumerate(encoded["special_tokens_mask"]) if not added]
    return {
        "before": tokens[: own[0]],
        "after": tokens[own[-1] + 1 :],
        "unknown": tokenizer.unk_token,
    }
