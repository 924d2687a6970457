"""How configured glossaries and memories are named, loaded and sent to a worker."""

import asyncio
import os
import socket

import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.channel import Channel
from ct2serve.core.config import memory_process
from ct2serve.core.config.loader import load_config
from ct2serve.core.config.resources import Resources, load_resources
from ct2serve.server.workers.transfer import Receiver, Sender
from support.memory_files import write_tmx


def config_of(folder, text):
    (folder / "models.yaml").write_text(f"models: {{toy: }}\n{text}\n")
    return load_config(folder / "models.yaml")


def test_a_memory_is_a_file_or_a_list_of_files_beside_the_config(tmp_path):
    config = config_of(tmp_path, "memories: {one: a.tmx, two: [a.tmx, de/b.po]}")
    first, second = tmp_path / "a.tmx", tmp_path / "de/b.po"
    assert config.memories == {"one": (first,), "two": (first, second)}
    assert config_of(tmp_path, "memories:").memories == {}


@pytest.mark.parametrize("entry", ["", "[]", "{file: a.tmx}", "3"])
def test_any_other_entry_is_refused_with_its_line(tmp_path, entry):
    with pytest.raises(UserError, match=r"line 3: memories\.shop: expected a file's name"):
        config_of(tmp_path, f"memories:\n  shop: {entry}")


def test_a_reload_keeps_the_glossaries_that_have_not_changed(tmp_path):
    old = asyncio.run(load_resources(config_of(tmp_path, "glossaries: {a: {x: y}, b: {x: z}}")))
    config = config_of(tmp_path, "glossaries: {a: {x: y}, b: {x: w}}")
    new = asyncio.run(load_resources(config, old))
    assert new.glossary("a") is old.glossary("a")
    assert new.glossary("b").terms == {"x": "w"} and len(new.by_version) == 2


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, monkeypatch):
    path, read = write_tmx(tmp_path / "a.tmx", {"One.": "Eins."}), memory_process.read

    async def read_and_change(files):
        memory = await read(files)
        write_tmx(path, {"Two.": "Zwei."})
        return memory

    monkeypatch.setattr(memory_process, "read", read_and_change)
    with pytest.raises(UserError, match="changed while it was being read"):
        asyncio.run(load_resources(config_of(tmp_path, "memories: {shop: a.tmx}")))


def test_a_reader_that_is_killed_is_a_clear_error(tmp_path, monkeypatch):
    start = memory_process._start

    def start_and_kill(files):
        (process := start(files)).kill()
        return process

    monkeypatch.setattr(memory_process, "_start", start_and_kill)
    with pytest.raises(UserError, match=r"a\.tmx ended with status -9"):
        asyncio.run(memory_process.read([write_tmx(tmp_path / "a.tmx", {})]))


def test_a_worker_fetches_in_small_parts_and_only_what_it_lacks():
    values = {"large": [os.urandom(3 * 2**20), list(range(10**5))], "small": "x", "last": "y"}
    held = Resources({}, values)
    sender, sent = Sender(lambda: held), []

    async def part(version, is_first):
        data = await sender.part(version, is_first)
        sent.append((version, len(data)))
        return data

    async def transfer():
        main, worker = Channel({"resource_part": part}), Channel({})
        for channel, end in zip((main, worker), socket.socketpair(), strict=True):
            await channel.connect(end)
        receiver = Receiver(worker)
        receiver.expect({("memory", "shop"): "large"})
        await receiver.prepared()
        assert await receiver.resources.memory("shop") == values["large"]
        assert max(size for _, size in sent) < 2**20
        sent.clear()
        receiver.expect({("memory", "shop"): "large", ("glossary", "pets"): "small"})
        await asyncio.sleep(0)  # a second reload comes while the first is being fetched
        receiver.expect({("memory", "shop"): "large", ("glossary", "pets"): "last"})
        await receiver.prepared()
        assert receiver.resources.by_version == {"large": values["large"], "last": "y"}
        assert "large" not in dict(sent)
        worker._transport.close()
        await main.closed.wait()

    asyncio.run(transfer())
