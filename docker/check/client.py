"""What check-images asks of a running server. It runs in the image, with the image's libraries.

    client.py RELEASE MODEL...

The named models must be ready, and every other must be refused as too new for RELEASE.
"""

import asyncio
import io
import sys
from typing import Any

import aiohttp
import pyarrow
from pyarrow import parquet

SENTENCE = "The man is riding his bicycle."
REMEMBERED = "Mind the gap.", "Vorsicht an der Bahnsteigkante."  # as signs.po has it


class Server:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def ask(self, path: str, **body: Any) -> Any:
        """A POST if there is a body. The reply is parsed if it is JSON."""
        async with self._session.request("POST" if body else "GET", path, **body) as reply:
            assert reply.ok, f"{path}: {reply.status} {await reply.text()}"
            return await (reply.json() if reply.content_type.endswith("json") else reply.read())

    async def translate(self, **request: str) -> Any:
        return (await self.ask("/translate", json=request))["translations"][0]


async def check_models(server: Server, release: str, ready: list[str]) -> None:
    for model in (await server.ask("/models"))["models"]:
        if model["name"] in ready:
            text = (await server.translate(model=model["name"], text=SENTENCE))["text"]
            assert text not in ("", SENTENCE), text
            print(f"{model['name']}: {text}")
        else:
            assert model["status"] == "refused", model
            assert f"--runtime {release}" in model["reason"], model["reason"]


async def check_workers(server: Server) -> None:
    assert b"\nct2serve_workers 2.0\n" in await server.ask("/metrics")
    print("workers: 2")


async def check_detection(server: Server, model: str) -> None:
    found = (await server.translate(model=model, source="auto", text=SENTENCE))["source"]
    assert found == "en", found
    print(f"detected: {found}")


async def check_memory(server: Server, model: str) -> None:
    result = await server.translate(model=model, memory="signs", text=REMEMBERED[0])
    if result["target"] == "de":
        assert result["text"] == REMEMBERED[1], result
    print(f"memory: {result['text']}")


async def check_checker(server: Server, release: str) -> None:
    if not (checker := (await server.ask("/models")).get("checker")):
        print("checker: none was given")
    elif release.startswith("2."):
        assert checker["status"] == "refused", checker
        print(f"checker: {checker['reason']}")
    else:
        right, wrong = "Der Mann fährt Fahrrad.", "Das Personal im Hotel war freundlich."
        pairs = [{"text": SENTENCE, "translation": each} for each in (right, wrong)]
        reply = await server.ask("/quality", json={"source": "en", "target": "de", "pairs": pairs})
        good, bad = (pair["quality"] for pair in reply["pairs"])
        assert good > bad, reply
        print(f"checker: {good:.2f} for a translation, {bad:.2f} for another sentence")


async def check_parquet(server: Server, model: str) -> None:
    """A Parquet file is always read in a child process, so this tries that too."""
    parquet.write_table(pyarrow.table({"id": [7], "text": [SENTENCE]}), file := io.BytesIO())
    form = aiohttp.FormData({"model": model, "fields": "text"})
    form.add_field("file", file.getvalue(), filename="rows.parquet")
    job = await server.ask("/documents", data=form)
    while job["status"] in ("queued", "translating"):
        await asyncio.sleep(0.2)
        job = await server.ask(f"/documents/{job['id']}")
    assert job["status"] == "done", job
    result = await server.ask(f"/documents/{job['id']}/result")
    # With no threads: one of Arrow's that still holds a Python file at exit aborts the process.
    table = parquet.ParquetFile(io.BytesIO(result), pre_buffer=False).read(use_threads=False)
    (row,) = table.to_pylist()
    assert row["id"] == 7 and row["text"] not in ("", SENTENCE), row
    print(f"Parquet: {row}")


async def main(release: str, *ready: str) -> None:
    async with asyncio.timeout(300), aiohttp.ClientSession("http://127.0.0.1:8000") as session:
        server = Server(session)
        await check_models(server, release, list(ready))
        await check_workers(server)
        await check_detection(server, ready[0])
        await check_memory(server, ready[0])
        await check_checker(server, release)
        await check_parquet(server, ready[0])


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
