"""Translates greedily with a new bundle, on the CPU."""

import sys


def main(folder: str, sources: list[list[str]], prefix: list[str], limit: int) -> list[list[str]]:
    # CTranslate2 3 imports these if they are installed, which takes seconds.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2

    results = ctranslate2.Translator(folder).translate_batch(
        sources,
        [prefix] * len(sources) if prefix else None,
        beam_size=1,
        max_decoding_length=limit,
        max_batch_size=16,
    )
    return [result.hypotheses[0] for result in results]
