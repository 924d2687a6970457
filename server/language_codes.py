"""Languages as LibreTranslate and DeepL write them, on the wire and in stored glossaries."""

from ct2serve.bundle.language_tags import base

_SPELLINGS = {"no": "nb", "fil": "tl"}


def plain_code(code: str) -> str:
    """The language alone, in lower case: `de` for `deu_Latn`."""
    return _SPELLINGS.get(language := base(code), language)
