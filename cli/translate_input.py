"""The input of `ct2serve translate`, in blocks of whole lines."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from ct2serve.bundle.errors import UserError

_BLOCK = 1 << 16  # bytes: a few hundred sentences, enough for batches of like length
_LONGEST_LINE = 1 << 20  # characters; a longer one is passed on in parts


def read_blocks(file: BinaryIO, name: str, encoding: str) -> Iterator[tuple[str, int]]:
    """Each block, with the number of bytes read for it.

    `file` is unbuffered, so a pipe's lines are passed on as soon as they come.
    """
    decoder = codecs.getincrementaldecoder(encoding)()
    pending, size, line, started = "", 0, 1, False
    while True:
        data = file.read(_BLOCK)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            line += data[: getattr(error, "start", 0)].count(b"\n")
            raise _not_text(name, encoding, line) from None
        if "\0" in text:  # UTF-16 and many binary files are valid UTF-8
            raise _not_text(name, encoding, line + text.count("\n", 0, text.index("\0")))
        pending += text if started else text.removeprefix("\ufeff")
        size, line, started = size + len(data), line + text.count("\n"), started or bool(text)
        if cut := _cut(pending) if data else len(pending):
            yield pending[:cut], size
            pending, size = pending[cut:], 0
        if not data:
            return


def _cut(text: str) -> int:
    """After the last line end. A CR at the very end may be half of one."""
    cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
    if cut or len(text) < _LONGEST_LINE:
        return cut
    return text.rfind(". ") + 1 or text.rfind(" ") + 1 or len(text)


def _not_text(name: str, encoding: str, line: int) -> UserError:
    return UserError(
        f"{name} is not {encoding.upper()} text, at line {line}. If it is text, name its "
        "encoding with --encoding, such as cp1252 or utf-16."
    )
