"""How likely a text is to be in each language, by py3langid."""

import functools
import threading
from typing import Any

from ct2serve.bundle.errors import Unavailable
from ct2serve.bundle.language_tags import base

_LOADING = threading.Lock()


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # over 100 MB, so only if asked

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError as error:
        raise Unavailable(
            "detection_unavailable",
            "The language detector unpacks into the server's temporary folder, and could not: "
            f"{error.strerror}. Name the source language, or give the server a writable /tmp.",
        ) from None


def likelihoods(text: str) -> dict[str, float]:
    """From 0 to 1, for each language that the identifier knows. Empty for a text with no letter."""
    with _LOADING:
        identifier = _identifier()
    scores: dict[str, float] = {}
    if any(map(str.isalpha, text)):
        for label, score in identifier.rank(text.lower() if text.isupper() else text):
            scores[base(label)] = scores.get(base(label), 0.0) + score
    return scores
