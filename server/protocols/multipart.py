"""A multipart form with at most one file, read as it arrives.

Starlette's parser would put a large file in /tmp, which may be absent or held in memory.
"""

import asyncio
import contextlib
import io
import logging
import tempfile
from typing import BinaryIO, cast

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from ct2serve.bundle.errors import BadRequest
from ct2serve.server.documents import Upload
from ct2serve.server.http.call import Call

_FILE_IN_MEMORY = 2**15  # bytes; a larger file goes to disk

logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its messages quote the body


async def read_parts(call: Call, most_parts: int) -> list[tuple[str, str | Upload]]:
    """Each part's name and value. The file is closed when the request ends."""
    if not (boundary := parse_options_header(call.headers["content-type"])[1].get(b"boundary")):
        raise _unreadable("Its content type names no boundary.")
    form, size = _Form(call, most_parts), 0
    try:
        parser = form.parser(boundary)
        async for chunk in call.chunks(to_disk=call.takes_file):
            if call.takes_file and size <= _FILE_IN_MEMORY < size + len(chunk):
                await call.backend.documents.prepare_upload()
            if (size := size + len(chunk)) > _FILE_IN_MEMORY:
                with call.backend.documents.disk_faults():
                    await asyncio.to_thread(parser.write, chunk)
            else:
                parser.write(chunk)
            await call.reserve_memory(form.in_memory)
        parser.finalize()
    except UnicodeDecodeError:
        raise BadRequest("invalid_form", "The form is not in UTF-8.") from None
    except FormParserError:
        raise _unreadable("It is not valid multipart data.") from None
    if form.unfinished:
        raise _unreadable("It ends in the middle of a part.")
    return form.parts


def _unreadable(why: str) -> BadRequest:
    return BadRequest("invalid_form", f"The form cannot be read. {why}")


def _discard(file: BinaryIO) -> None:
    """On a full disk, closing fails to write what is buffered, but closes all the same."""
    with contextlib.suppress(OSError):
        file.close()


class _Form:
    """Gathers the parts that the parser reports."""

    def __init__(self, call: Call, most_parts: int) -> None:
        self.parts: list[tuple[str, str | Upload]] = []
        self.in_memory = 0  # bytes
        self.unfinished = False
        self._call, self._most_parts = call, most_parts
        self._header, self._value = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._content: BinaryIO = io.BytesIO()
        self._has_file = False

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_content,
                "on_part_data": self._add_content,
                "on_part_end": self._end_part,
            },
        )

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._value))[1]
        self.in_memory += len(self._value)
        self._header.clear()
        self._value.clear()

    def _begin_content(self) -> None:
        if b"name" not in self._disposition:
            raise _unreadable("A part has no name.")
        if len(self.parts) == self._most_parts:
            raise _unreadable(f"It has more than {self._most_parts:,} fields.")
        self._content, self.unfinished = io.BytesIO(), True
        if b"filename" in self._disposition:
            if self._has_file:
                raise _unreadable("It holds several files. Send one at a time.")
            self._has_file = True
            if self._call.takes_file:
                folder = str(self._call.backend.settings.state_dir)
                file = tempfile.SpooledTemporaryFile(_FILE_IN_MEMORY, dir=folder)  # noqa: SIM115
                self._content = cast(BinaryIO, file)
                self._call.cleanup.callback(_discard, self._content)

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        self._content.write(data[start:end])
        if isinstance(self._content, io.BytesIO):
            self.in_memory += end - start
        else:
            self._call.require_file_size(self._content.tell())

    def _end_part(self) -> None:
        disposition, self._disposition, self.unfinished = self._disposition, {}, False
        self._content.seek(0)  # this flushes, so a full disk shows here at the latest
        value: str | Upload
        if (name := disposition.get(b"filename")) is None:
            value = self._content.read().decode()
        else:
            value = Upload(name.decode(errors="replace"), self._content)
        self.parts.append((disposition[b"name"].decode(), value))
