"""The keyword `memory` of the Python API: a configured name, or a file."""

import asyncio
import pickle
from unittest import mock

import pytest

import ct2serve
from ct2serve.formats import memories
from support.memory_files import write_tmx
from support.serving import write_config

DOG, HUND = "The dog is small.", "Das Hund ist klein."
SHOP, OTHER = "Der Hund ist klein.", "Das Tier ist klein."  # of one length, as are their files


@pytest.fixture
def config(bundle, tmp_path):
    write_tmx(tmp_path / "shop.tmx", {DOG: SHOP})
    (tmp_path / "broken.tmx").write_text("<tmx><body>\n<tu></body>")
    files = {"shop": "shop.tmx", "broken": "broken.tmx", "named.tmx": "shop.tmx"}
    models = {"toy": {"path": bundle, "device": "cpu", "beam_size": 1}}
    return write_config(tmp_path / "models.yaml", {"models": models, "memories": files})


@pytest.fixture
def reader():
    with mock.patch.object(memories, "read_memory", wraps=memories.read_memory) as counted:
        yield counted


def test_a_configured_memory_is_read_when_it_is_first_named(config, reader, tmp_path):
    (source := tmp_path / "a.txt").write_text(DOG)
    with ct2serve.Translator(config) as translator:
        assert translator.translate(DOG).text == HUND and not reader.called
        assert translator.translate(DOG, memory="shop").text == SHOP
        assert translator.translate(DOG, memory="named.tmx").text == SHOP
        written = translator.translate_file(source, tmp_path / "b.txt", memory="shop")
        assert written.path.read_text() == SHOP
        batch = translator.translate_records({"text": [DOG]}, fields="text", memory="shop")
        assert batch == {"text": [SHOP]}
    assert reader.call_count == 1


def test_a_file_is_read_once_and_again_when_it_changes(bundle, reader, tmp_path):
    path = write_tmx(tmp_path / "own.TMX", {DOG: SHOP})

    async def use():
        async with ct2serve.AsyncTranslator(bundle, device="cpu") as translator:
            calls = [translator.translate(DOG, memory=each) for each in (path, str(path), path)]
            assert [each.text for each in await asyncio.gather(*calls)] == [SHOP] * 3
            assert reader.call_count == 1
            write_tmx(path, {DOG: OTHER})
            assert (await translator.translate(DOG, memory=path)).text == OTHER

    asyncio.run(use())


def test_each_fault_has_its_code_and_a_mended_file_is_used(config, tmp_path):
    faults = [
        ("shops", "unknown_memory", "Configured: shop, broken, named.tmx"),
        ("broken", "invalid_memory", "broken.tmx"),
        (tmp_path / "absent.tmx", "invalid_memory", "absent.tmx does not exist"),
        (7, "invalid_request", "expected a memory's name"),
    ]
    with ct2serve.Translator(config) as translator:
        for memory, code, message in faults:
            with pytest.raises(ct2serve.Error, match=message) as caught:
                translator.translate(DOG, memory=memory)
            assert caught.value.code == code
        write_tmx(tmp_path / "broken.tmx", {DOG: OTHER})
        assert translator.translate(DOG, memory="broken").text == OTHER


def test_an_absent_configured_file_is_an_error_at_once(config, tmp_path):
    (tmp_path / "shop.tmx").unlink()
    with pytest.raises(ct2serve.Error, match=r"shop\.tmx does not exist"):
        ct2serve.Translator(config)


def test_the_pickle_changes_with_a_configured_memory(config, tmp_path):
    before = pickle.dumps(ct2serve.AsyncTranslator(config))
    write_tmx(tmp_path / "shop.tmx", {DOG: "Ein kleiner Hund."})
    assert pickle.dumps(ct2serve.AsyncTranslator(config)) != before
