"""One uploaded file through the core, in the server's own process or in a child."""

import re
from pathlib import PurePosixPath
from typing import Any, BinaryIO, NamedTuple, Protocol

from ct2serve.bundle.errors import quoted
from ct2serve.core.fields import FileFields
from ct2serve.core.file_progress import FileWarning, Progress
from ct2serve.core.files import SourceFile, Terms, translate_file
from ct2serve.core.options import Options
from ct2serve.core.service import Account, Service
from ct2serve.formats.document import WHOLE_FILE
from ct2serve.server.documents.upload import Upload
from ct2serve.text.notices import Cap

_LONGEST_STEM = 100  # characters

Facts = dict[str, Any]  # what is stored about a result: its name, its counts and its warnings


class Order(NamedTuple):
    """What is to be done with a file. It can be sent to another process."""

    name: str
    options: Options
    fields: FileFields | None = None


class Bounds(NamedTuple):
    """The most that a file may hold, and take while it is read."""

    characters: int
    unpacked_bytes: int
    memory: int  # bytes; it is measured only in a child process


class Follower(Account, Protocol):
    """Pays for a file once it has been read, and hears how far its translation is."""

    def advanced(self, size: float) -> None:
        """This many more bytes of the file are done."""


async def translate_upload(
    service: Service,
    order: Order,
    bounds: Bounds,
    content: BinaryIO,
    output: BinaryIO,
    follower: Follower,
) -> Facts:
    content.seek(0)
    upload, gathered = Upload(order.name, content), _Warnings(follower)
    called = f"The file {quoted(upload.name)}"
    source = SourceFile(content, called, upload.suffix, output_name=upload.name)
    source = order.fields.applied_to(source) if order.fields else source
    terms = Terms(follower, bounds.characters, bounds.unpacked_bytes)
    totals = await translate_file(service, source, output, order.options, gathered, terms)
    output.flush()
    name = _translated_name(upload, order.options.target or "translated")
    facts: Facts = {"name": name, "billed_characters": totals.characters}
    if texts := totals.skipped.texts:
        facts["skipped"] = {"texts": texts, "characters": totals.skipped.characters}
    return facts | ({"warnings": warnings} if (warnings := gathered.as_stored()) else {})


class _Warnings(Progress):
    """Gathers a file's warnings, up to their cap, and passes its progress on."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._cap = follower, Cap()
        self._warnings: list[FileWarning] = []

    def advanced(self, size: float) -> None:
        self._follower.advanced(size)

    def warned(self, warning: FileWarning) -> None:
        if self._cap.admits(warning.code):
            self._warnings.append(warning)

    def as_stored(self) -> list[dict[str, Any]]:
        summaries = [
            {
                "code": each.code,
                "message": each.message,
                "location": WHOLE_FILE,
                "count": each.count,
            }
            for each in self._cap.summaries("file")
        ]
        return [warning._asdict() for warning in self._warnings] + summaries


def _translated_name(upload: Upload, target: str) -> str:
    """notes_de.txt for notes.txt, with nothing that a file system would refuse."""
    stem = PurePosixPath(upload.name.replace("\\", "/")).name.removesuffix(upload.suffix)
    stem = stem[:_LONGEST_STEM]
    return re.sub(r'[\x00-\x1f\x7f"*/:<>?\\|]', "_", f"{stem}_{target[:20].lower()}{upload.suffix}")
