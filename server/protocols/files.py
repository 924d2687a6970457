"""An uploaded file, translated."""

import asyncio
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.core.job import Job
from ct2serve.formats import SUFFIXES, TextDocument, parse_document
from ct2serve.server.access import Caller
from ct2serve.server.protocols import foreign
from ct2serve.server.protocols.fields import Upload
from ct2serve.server.station import Station
from ct2serve.text.task import Notice

_LONGEST_STEM = 100  # characters
_MOST_WARNINGS = 50


class TranslatedFile(NamedTuple):
    name: str  # notes_de.txt for notes.txt
    content: bytes
    characters: int
    warnings: list[Notice]


async def translate_file(
    station: Station, upload: Upload, job: Job, caller: Caller | None
) -> TranslatedFile:
    """`job` gives the languages and options, and the file gives its texts."""
    document = await asyncio.to_thread(_parse, upload, job.target or "")
    job = replace(
        job,
        texts=document.texts,
        format=document.units[0].format if document.units else "text",
        document=True,
    )
    results = await foreign.translate_as_one(station, job, caller)
    content = await asyncio.to_thread(document.render, [result.text for result in results])
    notices = dict.fromkeys(notice for result in results for notice in result.warnings)
    # One of each kind comes first, so that the cut hides no kind.
    kinds = {notice.code: notice for notice in reversed(notices)}
    shown = list(dict.fromkeys([*reversed(kinds.values()), *notices]))[:_MOST_WARNINGS]
    name = _name(upload, job.target or "translated")
    return TranslatedFile(name, content.encode(), sum(map(len, document.texts)), shown)


def suffix(upload: Upload) -> str:
    return PurePosixPath(upload.name).suffix


def _parse(upload: Upload, target: str) -> TextDocument:
    # Of a .docx, the format is the thing to say, not the encoding.
    known = suffix(upload).lower() in SUFFIXES
    try:
        text = upload.content.decode() if known else ""
    except UnicodeDecodeError as error:
        message = f"The file {quoted(upload.name)} is not UTF-8 (byte {error.start})."
        raise BadRequest("invalid_document", f"{message} Save it as UTF-8.") from None
    # A catalogue states its language, and gettext wants pt_BR where DeepL's client sends PT-BR.
    language, *rest = target.lower().split("-")
    parts = (part.upper() if len(part) == 2 else part.title() for part in rest)
    return parse_document(text, suffix(upload), "-".join([language, *parts]))


def _name(upload: Upload, target: str) -> str:
    stem = PurePosixPath(upload.name.replace("\\", "/")).stem[:_LONGEST_STEM]
    return re.sub(
        r'[\x00-\x1f\x7f"*/:<>?\\|]', "_", f"{stem}_{target[:20].lower()}{suffix(upload)}"
    )


def attachment(name: str, content: bytes) -> Response:
    """Never a type that a browser would show: a user's HTML must not run as one of our pages."""
    plain = re.sub(r"[^\w .+-]", "_", name, flags=re.ASCII)
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "Cache-Control": "no-store",
    }
    return Response(content, media_type="application/octet-stream", headers=headers)
