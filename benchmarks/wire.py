"""A bare HTTP client. On a small machine, aiohttp would take more CPU than a cheap reply does."""

import asyncio
import json
import re
from collections import Counter

from ct2serve.workflows.bench.traffic import RequestFailed

_LENGTH = re.compile(rb"content-length: (\d+)", re.I)
_BOUNDARY = "between-the-parts-of-this-form"


def upload(content, name="a.txt", **fields):
    """A file, as text or bytes, for POST /documents."""
    content = content if isinstance(content, bytes) else content.encode()
    start = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
    head = "".join(f'{start}"{field}"\r\n\r\n{value}\r\n' for field, value in fields.items())
    head += f'{start}"file"; filename="{name}"\r\n\r\n'
    form = b"".join((head.encode(), content, f"\r\n--{_BOUNDARY}--\r\n".encode()))
    return request(form, "/documents", f"multipart/form-data; boundary={_BOUNDARY}")


def without_body(method, path):
    return f"{method} {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode()


def request(body, path="/translate", kind="application/json"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: {kind}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def _body(head, reader):
    if b"transfer-encoding: chunked" not in head.lower():
        length = _LENGTH.search(head)
        return await reader.readexactly(int(length[1])) if length else b""
    body = b""
    while size := int(await reader.readline(), 16):
        body += (await reader.readexactly(size + 2))[:-2]
    await reader.readline()
    return body


class ConnectionPool:
    def __init__(self, url, key=None):
        self.port = int(url.rpartition(":")[2])
        self.waits = Counter()  # how many documents were seen to wait, by the code of the reason
        self._header = f"Authorization: Bearer {key}\r\n".encode() if key else b""
        self._free = []

    async def exchange(self, sent):
        """The status and body of the reply. Cancelling it closes the connection."""
        while self._free and self._free[-1][0].at_eof():  # it was idle for too long
            self._free.pop()[1].transport.abort()
        sent = sent.replace(b"\r\n", b"\r\n" + self._header, 1) if self._header else sent
        connection = self._free.pop() if self._free else None
        reader, writer = connection or await asyncio.open_connection("127.0.0.1", self.port)
        try:
            writer.write(sent)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await _body(head, reader)
        except BaseException:
            writer.transport.abort()
            raise
        self._free.append((reader, writer))
        return int(head[9:12]), body

    async def document(self, content, **fields):
        """The status and the translation of a file, or the status and the reply that refused it.

        A job that was accepted and then failed gives 500, and a reply with its id.
        """
        status, body = await self.exchange(upload(content, **fields))
        if status != 202:
            return status, body
        path, reasons = f"/documents/{json.loads(body)['id']}", set()
        try:
            while (job := json.loads(body)).get("status") in ("queued", "translating"):
                reasons |= {job["waiting"]["code"]} if "waiting" in job else set()
                await asyncio.sleep(0.1)
                _, body = await self.exchange(without_body("GET", path))
            if job.get("status") != "done":
                return 500, body
            return await self.exchange(without_body("GET", f"{path}/result"))
        finally:
            self.waits.update(reasons)
            await asyncio.shield(self.exchange(without_body("DELETE", path)))

    def sender(self, **fields):
        async def send(texts):
            try:
                status, body = await self.exchange(request({"text": texts, **fields}))
            except (OSError, EOFError) as error:
                raise RequestFailed(type(error).__name__, str(error)) from None
            if status != 200:
                raise RequestFailed(str(status), body.decode())
            return [entry["text"] for entry in json.loads(body)["translations"]]

        return send

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for _, writer in self._free:
            writer.transport.abort()
