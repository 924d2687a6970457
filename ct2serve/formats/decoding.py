"""A file's bytes as text.

The encoding is that of a byte-order mark, or else the one that was named, or else the one that the
file declares, or else UTF-8. It is never guessed.

An editor that saves a file as UTF-8 leaves its old declaration in place. So a declaration is set
aside if all of the file is valid UTF-8, which text in an older encoding hardly ever is.
"""

import codecs
import contextlib
import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

import webencodings  # type: ignore[import-untyped]

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.formats.declarations import HEAD, Declaration, Declarations, in_xml
from ct2serve.formats.document import invalid
from ct2serve.text import stopping

# What an error advises. The page knows such an error by the words "name its encoding".
_NAME_IT = (
    "If it is text, save it as UTF-8, or name its encoding, such as cp1252 or utf-16, with "
    "--encoding or the field `encoding`."
)
_SAVE_IT = "Save the file as UTF-8, and let it declare no other encoding."  # if none can be named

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
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


class Encoding(NamedTuple):
    """How a file is read."""

    codec: str = "utf-8"
    set_aside: str | None = None  # an encoding that it declares, though its text is in UTF-8


def encoding_named(name: str | None) -> str | None:
    """Python's own name for an encoding that a user named, if one was."""
    if name is None:
        return None
    if codec := _codec(name):
        return codec
    message = f"{quoted(name)} is not a text encoding. Expected one such as utf-16 or cp1252."
    raise BadRequest("invalid_option", message)


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark declares, if the data begins with one."""
    return next((_MARKS[mark] for mark in _MARKS if data.startswith(mark)), None)


def own_encoding(
    chunks: Iterator[bytes], name: str, declarations: Declarations | None, is_source: bool = True
) -> Encoding:
    """The encoding of a file for which none was named. The file is read to its end only if it
    declares another than UTF-8. Only a source can be warned of, or have its encoding named."""
    first = next(chunks, b"")
    if codec := marked_encoding(first):
        return Encoding(codec)
    if not declarations:
        return Encoding()
    for codec in _WIDE:  # XML may do without a mark, since its declaration shows the byte order
        if first.startswith("<?xml".encode(codec)):
            return Encoding(codec)
    if not (declared := next(declarations(first[:HEAD].decode("latin-1")), None)):
        return Encoding()
    codec = _declared_codec(declared)
    # The declaration was found as ASCII, which it would not be in UTF-16.
    if codec == "utf-8" or (codec and b"charset".decode(codec, "replace") != "charset"):
        return Encoding()
    with contextlib.suppress(UnicodeDecodeError):
        texts = codecs.iterdecode(stopping.stoppable(itertools.chain([first], chunks)), "utf-8")
        has_other_letters = False in {text.isascii() for text in texts}
        if has_other_letters if codec else is_source:
            return Encoding(set_aside=declared.label)
    if not codec:
        problem = f"declares the encoding {quoted(declared.label)}, which is unknown"
        raise invalid(f"{name} {problem}. {_NAME_IT if is_source else _SAVE_IT}")
    return Encoding(codec)


def _codec(name: str) -> str | None:
    with contextlib.suppress(LookupError, ValueError):
        "".encode(name)  # fails for a codec such as rot13
        if (found := codecs.lookup(name).name) not in _NOT_FOR_FILES:
            return found
    return None


def _declared_codec(declared: Declaration) -> str | None:
    """Browsers have their own names and meanings, and each side knows some that the other lacks."""
    known = webencodings.lookup(declared.label)
    of_browsers = known and _codec("gb18030" if known.name == "gbk" else known.codec_info.name)
    usual = _codec(declared.label)
    return (of_browsers or usual) if declared.is_for_browsers else (usual or of_browsers)


def chunks_of(file: BinaryIO | io.RawIOBase) -> Iterator[bytes]:
    """The bytes from where the file is. The first chunk holds all of a byte-order mark."""
    data = _first_bytes(file)
    while data:
        yield data
        data = file.read(_BLOCK) or b""


def whole_text(data: bytes, name: str, declarations: Declarations | None) -> str:
    """The text of a file for which no encoding can be named, without a byte-order mark."""
    codec = own_encoding(chunks_of(io.BytesIO(data)), name, declarations, is_source=False).codec
    return "".join(text for text, _ in _decoded(chunks_of(io.BytesIO(data)), name, codec, _SAVE_IT))


def xml_in_utf8(read: Callable[[], Iterator[bytes]], name: str) -> Iterator[bytes]:
    """An XML file of any size, for a parser that is told to expect UTF-8. Each call of `read` gives
    the file's bytes from its start."""
    codec = own_encoding(read(), name, in_xml, is_source=False).codec
    if codec == "utf-8":
        return read()  # the parser finds its faults
    return (text.encode() for text, _ in _decoded(read(), name, codec, _SAVE_IT) if text)


def read_blocks(
    file: BinaryIO | io.RawIOBase, name: str, encoding: str | None
) -> Iterator[tuple[str, int]]:
    """Each block of whole lines, with the number of bytes read for it.

    A byte-order mark outranks `encoding`, and is dropped. If `file` is unbuffered, a pipe's lines
    are passed on as soon as they come.
    """
    first = next(chunks := chunks_of(file), b"")
    codec = marked_encoding(first) or encoding or "utf-8"
    pending, size = "", 0
    for text, read in _decoded(itertools.chain([first], chunks), name, codec, _NAME_IT):
        pending, size = pending + text, size + read
        if cut := _cut(pending) if read else len(pending):
            yield pending[:cut], (own := size * cut // len(pending))
            pending, size = pending[cut:], size - own


def _decoded(
    chunks: Iterable[bytes], name: str, codec: str, advice: str
) -> Iterator[tuple[str, int]]:
    """Each chunk's text and size. The last size is 0."""
    decoder, line, started = codecs.getincrementaldecoder(codec)(), 1, False
    for data in itertools.chain(filter(None, chunks), [b""]):
        stopping.check()
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeError as error:
            line += data[: getattr(error, "start", 0)].decode(codec, "replace").count("\n")
            raise not_text(name, codec, line, advice) from None
        if "\0" in text:  # UTF-16 and many binary files are valid UTF-8
            raise not_text(name, codec, line + text.count("\n", 0, text.index("\0")), advice)
        yield (text if started else text.removeprefix("\ufeff")), len(data)
        line, started = line + text.count("\n"), started or bool(text)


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


def not_text(name: str, encoding: str | None, line: int, advice: str = _NAME_IT) -> BadRequest:
    return invalid(f"{name} is not {(encoding or 'utf-8').upper()} text, at line {line}. {advice}")
