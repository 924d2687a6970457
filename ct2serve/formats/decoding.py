"""A file's bytes as text, in blocks of whole lines.

The encoding is the one that a byte-order mark declares, or else the one that was named. It is never
guessed.
"""

import codecs
import contextlib
import io
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.document import invalid

_BLOCK = 1 << 16  # bytes: a few hundred sentences, enough for batches of like length
LONGEST_LINE = 1 << 20  # characters; a longer one is passed on in parts
# No file is stored in these codecs of Python's. They are slow, or give broken characters.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}
# The mark of little-endian UTF-32 begins with that of UTF-16, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def encoding_named(name: str) -> str:
    """Python's own name for an encoding that a user named."""
    with contextlib.suppress(LookupError, ValueError):
        "".encode(name)  # fails for a codec such as rot13
        if (found := codecs.lookup(name).name) not in _NOT_FOR_FILES:
            return found
    message = f"{quoted(name)} is not a text encoding. Expected one such as utf-16 or cp1252."
    raise BadRequest("invalid_option", message)


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark declares, if the data begins with one."""
    return next((_MARKS[mark] for mark in _MARKS if data.startswith(mark)), None)


def read_blocks(
    file: BinaryIO | io.RawIOBase, name: str, encoding: str
) -> Iterator[tuple[str, int]]:
    """Each block, with the number of bytes read for it.

    A byte-order mark is dropped. If `file` is unbuffered, a pipe's lines are passed on as soon as
    they come.
    """
    data = _first_bytes(file)
    encoding = marked_encoding(data) or encoding
    decoder = codecs.getincrementaldecoder(encoding)()
    pending, size, line, started = "", 0, 1, False
    while True:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            line += data[: getattr(error, "start", 0)].decode(encoding, "replace").count("\n")
            raise not_text(name, encoding, line) from None
        if "\0" in text:  # UTF-16 and many binary files are valid UTF-8
            raise not_text(name, encoding, line + text.count("\n", 0, text.index("\0")))
        pending += text if started else text.removeprefix("\ufeff")
        size, line, started = size + len(data), line + text.count("\n"), started or bool(text)
        if cut := _cut(pending) if data else len(pending):
            yield pending[:cut], size
            pending, size = pending[cut:], 0
        if not data:
            return
        data = file.read(_BLOCK) or b""


def _first_bytes(file: BinaryIO | io.RawIOBase) -> bytes:
    """Enough to tell whether there is a mark. A pipe may give one in pieces."""
    data = b""
    while any(mark.startswith(data) and mark != data for mark in _MARKS):
        if not (more := file.read(_BLOCK)):
            break
        data += more
    return data


def _cut(text: str) -> int:
    """Where the text's last whole line ends. A CR at the very end may be half of a CRLF."""
    cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
    if cut or len(text) < LONGEST_LINE:
        return cut
    return text.rfind(". ") + 1 or text.rfind(" ") + 1 or len(text)


def not_text(name: str, encoding: str, line: int) -> BadRequest:
    return invalid(
        f"{name} is not {encoding.upper()} text, at line {line}. If it is text, save it as UTF-8, "
        "or name its encoding, such as cp1252 or utf-16, with --encoding or the field `encoding`."
    )
