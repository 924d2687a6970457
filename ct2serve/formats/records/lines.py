"""The lines of a dataset, which may be gzipped or come from a pipe, and are read twice.

A reader first looks for the fields, and then starts again. Bytes that are not valid in the file's
encoding become surrogates, so that one bad record can be written back as it was.
"""

import gzip
import io
import itertools
import tempfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from ct2serve.bundle.errors import TooLarge
from ct2serve.formats.decoding import marked_encoding, not_text
from ct2serve.formats.document import FileOptions, invalid
from ct2serve.text import stopping

BYTE_ORDER_MARK = "\ufeff"
_LONGEST_LINE = 2**26  # characters


class Rereadable(io.RawIOBase):
    """A file that can be started again once, even if it is a pipe. It never closes that file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._is_first_reading = file, True
        self._copy = None if file.seekable() else tempfile.TemporaryFile()  # noqa: SIM115
        self._start = 0 if self._copy else file.tell()
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        stopping.check()
        data = (self._copy and self._copy.read(len(buffer))) or self._read_on(len(buffer))
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)

    def _read_on(self, size: int) -> bytes:
        data = self._file.read(size)
        if self._copy and self._is_first_reading:
            self._copy.write(data)
        return data

    def start_again(self) -> None:
        (self._copy or self._file).seek(self._start)
        self._is_first_reading, self.bytes_read = False, 0

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        super().close()


class Lines:
    def __init__(self, file: BinaryIO, name: str, options: FileOptions, gzipped: bool) -> None:
        self.file, self.name, self.gzipped = Rereadable(file), name, gzipped
        self._options = options
        self.has_mark = False  # it starts with a byte-order mark, which is not passed on
        self.encoding = options.encoding or "utf-8"  # until a mark shows another

    def bytes_read(self) -> int:
        return self.file.bytes_read

    def __iter__(self) -> Iterator[str]:
        """Each line with its line end, from where the file is."""
        size, text = 0, None
        longest = min(_LONGEST_LINE, (self._options.max_dataset_bytes or _LONGEST_LINE) + 1)
        buffered = io.BufferedReader(self.file)
        unpacked = gzip.GzipFile(fileobj=buffered) if self.gzipped else buffered
        try:
            self.encoding = marked_encoding(unpacked.peek(4)) or self.encoding
            text = io.TextIOWrapper(unpacked, self.encoding, "surrogateescape", newline="")
            for number in stopping.stoppable(itertools.count(1)):
                if not (line := text.readline(longest)):
                    return
                self._options.check_dataset_size(size := size + len(line))
                if number == 1:
                    if "\0" in line:  # UTF-16 and many binary files are valid UTF-8
                        raise not_text(self.name, self.encoding, 1)
                    self.has_mark = line.startswith(BYTE_ORDER_MARK)
                    line = line.removeprefix(BYTE_ORDER_MARK)
                if len(line) + self.has_mark >= _LONGEST_LINE:
                    message = f"Line {number} of the file has over {_LONGEST_LINE:,} characters."
                    raise TooLarge("document_too_large", message)
                yield line
        except UnicodeError:
            raise not_text(self.name, self.encoding, number) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise invalid(f"{self.name} is not a whole gzip file: {error}.") from None
        finally:
            if not self.file.closed:  # or dropping the wrappers would close it
                if text:
                    text.detach()
                buffered.detach()


def undecodable(options: FileOptions) -> str:
    return (
        f"It is not {(options.encoding or 'utf-8').upper()} text. If the file is in another "
        "encoding, such as cp1252, name that with --encoding or the field `encoding`."
    )


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
