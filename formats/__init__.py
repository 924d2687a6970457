"""Files as lists of texts: one reader for each format."""

import re
from collections.abc import Callable

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats import po, subtitles
from ct2serve.formats.document import Document

__all__ = ["SUFFIXES", "Document", "parse_document"]

_Reader = Callable[[str, str], Document]
_OTHER_CHARSET = re.compile(r"""(?i)(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)(?!utf-?8)[\w-]+""")


def _text(text: str, target: str) -> Document:
    return Document([text], "text", "".join)


def _html(text: str, target: str) -> Document:
    """Translations are written in UTF-8, so a page must not go on declaring another charset."""
    return Document([_OTHER_CHARSET.sub(r"\1utf-8", text, count=1)], "html", "".join)


_READERS: dict[str, _Reader] = {
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".srt": subtitles.parse_srt,
    ".vtt": subtitles.parse_vtt,
    ".po": po.parse,
    ".pot": po.parse,
}
SUFFIXES = tuple(_READERS)


def parse_document(text: str, suffix: str, target: str) -> Document:
    """`target` is the language of the translations. A byte-order mark is dropped."""
    reader = _READERS.get(suffix.lower())
    if not reader:
        raise BadRequest(
            "unsupported_format",
            f"Files that end in {quoted(suffix)} cannot be translated. "
            f"Expected one of {', '.join(SUFFIXES)}.",
        )
    return reader(text.removeprefix("\ufeff"), target)
