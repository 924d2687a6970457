"""Runs a checker's bundle on the CPU, and saves each sentence's last layer."""

import sys

import numpy

_BATCH = 16


def main(folder: str, sentences: list[list[str]], output: str) -> None:
    """`output` becomes an .npz file with one array for each sentence, and a row for each token."""
    # CTranslate2 3 imports these if they are installed, which takes seconds.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    import ctranslate2

    encoder = ctranslate2.Encoder(folder)
    states = []
    for first in range(0, len(sentences), _BATCH):
        batch = sentences[first : first + _BATCH]
        padded = numpy.array(encoder.forward_batch(batch).last_hidden_state)
        states += [rows[: len(tokens)] for rows, tokens in zip(padded, batch, strict=True)]
    numpy.savez(output, *states)
