"""Parts of replies that several protocols share."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, BinaryIO
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from ct2serve.text.notices import Notice

_CHUNK = 2**18  # bytes


def warnings(notices: Iterable[Notice]) -> dict[str, Any]:
    """Other servers' protocols have no such key, so it is added only when there are some."""
    distinct = dict.fromkeys((each.code, each.message) for each in notices)  # they show no line
    listed = [{"code": code, "message": message} for code, message in distinct]
    return {"warnings": listed} if listed else {}


def attachment(name: str, file: BinaryIO) -> Response:
    """Send the rest of `file` as a download, and close it.

    The type is never one that a browser shows, or a user's HTML could run as one of our pages.
    """
    plain = re.sub(r"[^\w .+-]", "_", name, flags=re.ASCII)
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "Content-Length": str(os.fstat(file.fileno()).st_size - file.tell()),
        "Cache-Control": "no-store",
    }

    async def chunks() -> AsyncIterator[bytes]:
        with file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK):
                yield chunk

    return StreamingResponse(chunks(), media_type="application/octet-stream", headers=headers)
