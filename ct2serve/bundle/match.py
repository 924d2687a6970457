"""The match: how much of one text a sentence encoder finds again in another."""

from typing import Any

ENCODER_SPEC = "TransformerEncoderSpec"  # what the model.bin of a checker calls itself
USUAL_CHECKER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def match(source: Any, translation: Any) -> float:
    """The mean, over the source's tokens, of each one's best cosine with a translation's token.

    Each argument is an array with the encoder's last layer for each of a text's own tokens, without
    control tokens or padding.
    """
    import numpy

    source, translation = (
        rows / numpy.linalg.norm(rows, axis=1, keepdims=True) for rows in (source, translation)
    )
    # `@` would start the threads of numpy's BLAS, which would take cores from the replicas.
    return float(numpy.einsum("sd,td->st", source, translation).max(axis=1).mean())
