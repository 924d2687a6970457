"""A bare HTTP client. On a small machine, aiohttp would take more CPU than a cheap reply does."""

import asyncio
import json
import re

from ct2serve.cli.load.traffic import Refused

_LENGTH = re.compile(rb"content-length: (\d+)", re.I)


def request(body, path="/translate"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Pool:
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
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
        except BaseException:
            writer.transport.abort()
            raise
        self._free.append((reader, writer))
        return int(head[9:12]), body

    def sender(self, **fields):
        async def send(texts):
            try:
                status, body = await self.exchange(request({"text": texts, **fields}))
            except (OSError, EOFError) as error:
                raise Refused(type(error).__name__, str(error)) from None
            if status != 200:
                raise Refused(str(status), body.decode())
            return [entry["text"] for entry in json.loads(body)["translations"]]

        return send

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for _, writer in self._free:
            writer.transport.abort()
