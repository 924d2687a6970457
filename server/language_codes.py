"""Languages as LibreTranslate and DeepL write them, on the wire and in stored glossaries."""

import functools

from ct2serve.text.languages import base

_SPELLINGS = {"no": "nb", "fil": "tl"}


def plain_code(code: str) -> str:
    """The language alone, in lower case: `de` for `deu_Latn`."""
    return _SPELLINGS.get(language := base(code), language)


@functools.lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    import langcodes  # its table of names takes 18 MB, so it is loaded only when needed

    return langcodes.get(code).display_name() if langcodes.tag_is_valid(code) else code
