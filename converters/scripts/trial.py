"""Translates greedily with a CTranslate2 folder, on the CPU."""

import sys
from typing import Any


def main(folder: str, batches: list[dict[str, Any]], limit: int) -> list[list[Any]]:
    """Translate each batch, which has `sources` and one target `prefix` for all of them.

    Returns the tokens and the log probability of each output, batch by batch.
    """
    # CTranslate2 3 imports these if they are installed, which takes seconds.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2

    translator = ctranslate2.Translator(folder)
    replies = []
    for batch in batches:
        results = translator.translate_batch(
            batch["sources"],
            [batch["prefix"]] * len(batch["sources"]) if batch["prefix"] else None,
            beam_size=1,
            max_decoding_length=limit,
            max_batch_size=16,
            return_scores=True,
            length_penalty=0,  # the score is then a plain sum in every release
        )
        replies.append([(result.hypotheses[0], result.scores[0]) for result in results])
    return replies
