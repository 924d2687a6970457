"""A bare HTTP client. On a small machine, aiohttp would take more CPU than a cheap reply does."""

import asyncio
import json
import re

from ct2serve.workflows.bench.traffic import RequestFailed

_LENGTH = re.compile(rb"content-length: (\d+)", re.I)


def upload(text, **fields):
    """A plain text file, for POST /documents."""
    parts = [(f'name="{name}"', value) for name, value in fields.items()]
    parts.append(('name="file"; filename="a.txt"', text))
    form = "".join(f"--=\r\nContent-Disposition: form-data; {a}\r\n\r\n{b}\r\n" for a, b in parts)
    return request(f"{form}--=--\r\n".encode(), "/documents", 'multipart/form-data; boundary="="')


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
    def __init__(self, url):
        self.port = int(url.rpartition(":")[2])
        self._free = []

    async def exchange(self, sent):
        """The status and body of the reply. Cancelling it closes the connection."""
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

    async def document(self, text, **fields):
        """The status and the translation of a file, or the status and the reply that refused it."""
        status, body = await self.exchange(upload(text, **fields))
        if status != 202:
            return status, body
        path = f"/documents/{json.loads(body)['id']}"
        try:
            while (state := json.loads(body)["status"]) in ("queued", "translating"):
                await asyncio.sleep(0.1)
                _, body = await self.exchange(without_body("GET", path))
            if state == "error":
                return 500, body
            return await self.exchange(without_body("GET", f"{path}/result"))
        finally:
            await self.exchange(without_body("DELETE", path))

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
