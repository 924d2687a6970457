"""The zip file of a document: its limits, its parts, and a copy with some parts changed."""

import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, BinaryIO
from urllib.parse import unquote

from ct2serve.bundle.errors import BadRequest, TooLarge, quoted
from ct2serve.formats.document import FileOptions, UnpacksTooFar, invalid
from ct2serve.text import stopping

CHUNK = 2**18
_DIRECTORY_ENTRY = b"PK\x01\x02"
_OLE = b"\xd0\xcf\x11\xe0"  # the container of Office's old formats, and of its encrypted files
_OTHER_FORMATS = {
    _OLE: "an Office file in the old binary format (.doc, .xls or .ppt)",
    b"%PDF": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"<": "an HTML or XML file",
}
_LEADS_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")
# What `zipfile` raises for bytes that are not what a zip file's directory says they are.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

Rewrite = Callable[[IO[bytes]], None]  # writes the new version of a part


def too_large(message: str) -> TooLarge:
    return TooLarge("document_too_large", message)


def encrypted() -> BadRequest:
    return invalid(
        "The file is encrypted, so its text cannot be read. "
        "Save a copy without a password or other protection, and translate that."
    )


def damaged(problem: str) -> BadRequest:
    return invalid(
        f"The file is damaged: {problem}. "
        "Copy it again, or open it in the program that made it and save it again."
    )


def _leads_outside(path: str) -> BadRequest:
    return invalid(
        f"The file has the path {quoted(path)}, which leads outside the file. "
        "A document's parts must lie inside it. Save it again in the program that made it."
    )


class ZipPackage:
    """A zipped document that is within the limits. It is read from its file, and never unpacked.

    Names of parts are compared without regard to letter case or percent escapes, since programs
    that write these formats differ in both.
    """

    def __init__(self, file: BinaryIO, suffix: str, options: FileOptions) -> None:
        self.suffix, self.options = suffix, options
        self._zip = _open_zip(file, suffix, options.max_parts)
        self._entries: dict[str, zipfile.ZipInfo] = {}
        for entry in self._zip.infolist():
            _check_entry(entry)
            if self._entries.setdefault(_key(entry.filename), entry).CRC != entry.CRC:
                raise damaged(f"it has two different parts named {quoted(entry.filename)}")
        # `zipfile` never gives more than an entry declares, so the declared sizes can be trusted.
        size = sum(entry.file_size for entry in self._entries.values())
        if size > options.max_unpacked_bytes:
            raise UnpacksTooFar(
                "document_too_large",
                f"The file unpacks to {size:,} bytes, and the limit is "
                f"{options.max_unpacked_bytes:,}. Split the document, or raise the limit.",
            )

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    @property
    def names(self) -> list[str]:
        return [entry.filename for entry in self._entries.values()]

    def size(self, name: str) -> int:
        return self._entries[_key(name)].file_size

    def file_name(self, name: str) -> str:
        """A part's name for messages: without its folder, and spelled as in the zip file."""
        return quoted(posixpath.basename(self._entries[_key(name)].filename))

    def chunks(self, name: str) -> Iterator[bytes]:
        """The bytes of a part."""
        if name not in self:
            raise damaged(f"its part {quoted(name)} is missing")
        try:
            with self._zip.open(self._entries[_key(name)]) as part:
                while chunk := part.read(CHUNK):
                    stopping.check()
                    yield chunk
        except _DAMAGE:
            raise damaged(f"its part {quoted(name)} cannot be unpacked") from None

    def verify(self) -> None:
        """Check every part against its checksum, so that no work is spent on a damaged file."""
        for name in self.names:
            for _ in self.chunks(name):
                pass

    def media_type(self) -> str:
        """The type that an OpenDocument or EPUB file declares, or the empty string."""
        start = next(self.chunks("mimetype"), b"") if "mimetype" in self else b""
        return start[:100].decode("ascii", "ignore").strip()

    def mislabelled(self) -> BadRequest:
        """The error for a zip file that is not of the format that its name says."""
        media_type = self.media_type()
        signs = {
            ".docx": "word/document.xml" in self,
            ".pptx": "ppt/presentation.xml" in self,
            ".xlsx": "xl/workbook.xml" in self,
            ".odt": media_type.endswith("opendocument.text"),
            ".odp": media_type.endswith("opendocument.presentation"),
            ".epub": media_type == "application/epub+zip",
        }
        if signs[self.suffix]:
            return damaged("the list of its parts is missing or wrong")
        if suffix := next(filter(signs.get, signs), None):
            return invalid(
                f"The file's name ends in {self.suffix}, but it is a {suffix} file. "
                f"Rename it to end in {suffix}."
            )
        kind = f"of the type {media_type!r}" if media_type else "a zip file of another kind"
        return _another_format(self.suffix, kind)

    def write(
        self, output: BinaryIO, rewrites: Mapping[str, Rewrite], last: Sequence[str] = ()
    ) -> None:
        """Write the package again. Parts that `rewrites` does not name are copied unchanged.

        Those in `last` come after the others, in that order.
        """
        by_key = {_key(name): rewrite for name, rewrite in rewrites.items()}
        # OpenDocument and EPUB require `mimetype` to come first, without compression.
        turns = {"mimetype": -1, **{_key(name): turn for turn, name in enumerate(last, 1)}}
        entries = sorted(self._entries.items(), key=lambda item: turns.get(item[0], 0))
        with zipfile.ZipFile(output, "w") as result:
            for key, entry in entries:
                copy = zipfile.ZipInfo(entry.filename, entry.date_time)
                copy.create_system, copy.external_attr = entry.create_system, entry.external_attr
                copy.file_size = entry.file_size  # tells `zipfile` whether it needs ZIP64
                if key != "mimetype":
                    copy.compress_type = entry.compress_type
                with result.open(copy, "w") as target:
                    if key in by_key:
                        by_key[key](target)
                    else:
                        target.writelines(self.chunks(entry.filename))


def resolve(part: str, reference: str) -> str:
    """The name of the part that `reference`, written in `part`, points to."""
    path = unquote(reference.partition("#")[0]).replace("\\", "/")
    folder = "" if path.startswith("/") else posixpath.dirname(part)
    name = posixpath.normpath(posixpath.join(folder, path.lstrip("/")))
    if _LEADS_OUTSIDE.search(name):
        raise _leads_outside(reference)
    return _key(name)


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lower()


def _open_zip(file: BinaryIO, suffix: str, max_parts: int) -> zipfile.ZipFile:
    too_many = too_large(
        f"The file has more than {max_parts:,} parts, which is the limit. "
        "Split the document, or raise the limit."
    )
    # `zipfile` builds an object for every entry before it can say how many there are, so they are
    # counted in the raw bytes first. That also counts those of embedded zip files, hence a margin.
    if _occurrences(file, _DIRECTORY_ENTRY) > 2 * max_parts + 1000:
        raise too_many
    try:
        opened = zipfile.ZipFile(file)
    except (*_DAMAGE, ValueError):
        raise _not_a_zip(file, suffix) from None
    if len(opened.infolist()) > max_parts:
        raise too_many
    return opened


def _check_entry(entry: zipfile.ZipInfo) -> None:
    name = entry.filename
    if _LEADS_OUTSIDE.search(name.replace("\\", "/")) or stat.S_ISLNK(entry.external_attr >> 16):
        raise _leads_outside(name)
    if entry.flag_bits & 1:
        raise encrypted()
    # The formats allow no other method, and `zipfile` cannot bound the memory of the others.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise damaged(f"its part {quoted(name)} is compressed with a method other than deflate")
    if entry.header_offset < 0:
        raise damaged("some of its bytes are missing")


def _not_a_zip(file: BinaryIO, suffix: str) -> BadRequest:
    file.seek(0)
    start = file.read(16).removeprefix(b"\xef\xbb\xbf")
    if not start:
        return invalid(f"The file is empty. Expected a {suffix} file.")
    if start.startswith(b"PK"):
        return damaged("it is cut short, as after a download that did not finish")
    if start.startswith(_OLE) and _occurrences(file, "EncryptedPackage".encode("utf-16-le")):
        return encrypted()
    kinds = (kind for magic, kind in _OTHER_FORMATS.items() if start.startswith(magic))
    return _another_format(suffix, next(kinds, "not a zip file, as such documents are"))


def _another_format(suffix: str, kind: str) -> BadRequest:
    return invalid(
        f"The file's name ends in {suffix}, but it is {kind}. "
        f"Open it in the program that made it, and save it as {suffix}."
    )


def _occurrences(file: BinaryIO, wanted: bytes) -> int:
    file.seek(0)
    count, tail = 0, b""
    while chunk := file.read(CHUNK):
        stopping.check()
        count += (tail + chunk).count(wanted)
        tail = chunk[1 - len(wanted) :]
    return count
