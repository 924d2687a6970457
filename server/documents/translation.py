"""One uploaded file through the core: its options, its progress and its result."""

import asyncio
import contextlib
import io
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from pydantic import BaseModel, ConfigDict

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.core.fields import FileFields
from ct2serve.core.file_progress import FileWarning, Progress
from ct2serve.core.files import SourceFile, Terms, translate_file
from ct2serve.core.options import Options
from ct2serve.core.service import Service
from ct2serve.formats import format_of, suffix_of
from ct2serve.formats.document import WHOLE_FILE
from ct2serve.server.glossaries import Glossaries, pair
from ct2serve.server.keys import Caller
from ct2serve.server.ledger import Ledger
from ct2serve.text.notices import Cap

_LONGEST_STEM = 100  # characters
_SMALL_FILE = 2**17  # bytes


@dataclass(frozen=True)
class Upload:
    name: str
    content: BinaryIO

    @property
    def suffix(self) -> str:
        return suffix_of(PurePosixPath(self.name))


class JobOptions(BaseModel):
    """A document's options as they are stored, so that another replica can take it over."""

    model_config = ConfigDict(defer_build=True)

    source_lang: str | None = None
    target_lang: str | None = None
    glossary_id: str | None = None  # this and the next name stored glossaries
    glossary_ids: tuple[str, ...] = ()
    fields: FileFields | None = None  # our own API's, in place of all the above

    async def deepl_options(self, glossaries: Glossaries, owner: str) -> Options:
        """The options of a job that has no `fields`."""
        options = Options(
            source=self.source_lang or "auto", target=self.target_lang, allow_same_language=True
        )
        if self.glossary_id and self.glossary_ids:
            raise BadRequest("invalid_option", "Send 'glossary_id' or 'glossary_ids', not both.")
        if not (ids := (self.glossary_id,) if self.glossary_id else self.glossary_ids):
            return options
        if not self.source_lang or not self.target_lang:
            raise BadRequest("invalid_option", "A glossary needs 'source_lang'.")
        languages = pair(self.source_lang, self.target_lang)
        return replace(options, glossary=await glossaries.for_translation(owner, ids, languages))


class Tracker(Progress):
    """What is known of one file's translation so far. It also pays for the file, as its caller."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.started = False  # its turn has come
        self.accepted = asyncio.Event()  # it was read without fault, and is within the limits
        self._size, self._done = 0, 0.0  # bytes
        self._warnings: list[FileWarning] = []
        self._cap = Cap()

    def begin(self, size: int) -> None:
        self.started, self._size = True, size

    async def spend_characters(self, count: int) -> None:
        await self.caller.spend_characters(count)
        self.accepted.set()

    def advanced(self, size: float) -> None:
        self._done += size

    def warned(self, warning: FileWarning) -> None:
        if self._cap.admits(warning.code):
            self._warnings.append(warning)

    @property
    def share(self) -> float:
        """From 0 to just under 1, which is kept for a file that can be fetched."""
        return round(min(self._done / (self._size or 1), 0.999), 3)

    @property
    def warnings(self) -> list[dict[str, Any]]:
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


class FileTranslator:
    """Translates uploads, a few at a time."""

    def __init__(self, service: Service, ledger: Ledger) -> None:
        self._service, self._ledger = service, ledger

    @contextlib.asynccontextmanager
    async def turn(self, name: str, size: int) -> AsyncIterator[None]:
        """Hold this while `translate` runs."""
        # A zipped file holds about ten times its size in text.
        text = size * (10 if format_of(suffix_of(PurePosixPath(name))).zipped else 1)
        release = await self._ledger.take_turn("small" if text <= _SMALL_FILE else "large")
        try:
            yield
        finally:
            release()

    async def translate(
        self,
        upload: Upload,
        output: BinaryIO,
        options: Options,
        fields: FileFields | None,
        tracker: Tracker,
    ) -> dict[str, Any]:
        """Returns what is stored about the result: its name, its counts and its warnings."""
        tracker.begin(size_of(upload.content))
        called = f"The file {quoted(upload.name)}"
        source = SourceFile(upload.content, called, upload.suffix, output_name=upload.name)
        source = fields.applied_to(source) if fields else source
        limits = self._service.limits
        terms = Terms(tracker, limits.max_document_characters, limits.max_unpacked_bytes)
        totals = await translate_file(self._service, source, output, options, tracker, terms)
        name = _translated_name(upload, options.target or "translated")
        facts: dict[str, Any] = {"name": name, "billed_characters": totals.characters}
        if texts := totals.skipped.texts:
            facts["skipped"] = {"texts": texts, "characters": totals.skipped.characters}
        return facts | ({"warnings": warnings} if (warnings := tracker.warnings) else {})


def size_of(file: BinaryIO) -> int:
    """This also rewinds the file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def _translated_name(upload: Upload, target: str) -> str:
    """notes_de.txt for notes.txt, with nothing that a file system would refuse."""
    stem = PurePosixPath(upload.name.replace("\\", "/")).name.removesuffix(upload.suffix)
    stem = stem[:_LONGEST_STEM]
    return re.sub(r'[\x00-\x1f\x7f"*/:<>?\\|]', "_", f"{stem}_{target[:20].lower()}{upload.suffix}")
