"""Files as lists of texts: one reader for each format."""

from collections.abc import Callable

from ct2serve.server.errors import BadRequest, quoted
from ct2serve.server.text.documents import po, subtitles
from ct2serve.server.text.documents.document import Document
from ct2serve.server.text.task import Format

__all__ = ["SUFFIXES", "Document", "parse_document"]

_Reader = Callable[[str, str], Document]


def _whole(format: Format) -> _Reader:
    """The pipeline keeps the layout of these itself."""
    return lambda text, _: Document([text], format, "".join)


_READERS: dict[str, _Reader] = {
    ".txt": _whole("text"),
    ".html": _whole("html"),
    ".htm": _whole("html"),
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
