"""A model whose files change while it is not loaded, as they do halfway through a copy."""

import asyncio
import shutil

import pytest

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.engine.host import probe_host
from ct2serve.core.local import config_for
from ct2serve.core.metrics import Observer
from ct2serve.core.models import model as states
from ct2serve.core.models.registry import Registry


@pytest.mark.parametrize("faults", [0, 1])
def test_a_model_is_refused_until_its_files_are_whole(faults, bundle, tmp_path, monkeypatch):
    folder = shutil.copytree(bundle, tmp_path / "model")
    monkeypatch.setattr(states, "_RECHECK_SECONDS", 0)
    errors, examine, escaped = [OSError("The disk is away.")] * faults, states.examine, []

    def faulty_examine(config):
        if errors:
            raise errors.pop()
        return examine(config)

    async def story():
        asyncio.get_running_loop().set_exception_handler(lambda _, what: escaped.append(what))
        registry = Registry(config_for(folder, load="on_demand"), probe_host(), Observer())
        (folder / "model.bin").rename(tmp_path / "model.bin")
        with pytest.raises(Unavailable, match="was refused"):
            await registry.acquire("model")
        (tmp_path / "model.bin").rename(folder / "model.bin")
        monkeypatch.setattr(states, "examine", faulty_examine)
        while not registry.catalog.usable:
            registry.tend()
            await asyncio.sleep(0.01)
        await registry.close()

    asyncio.run(asyncio.wait_for(story(), 60))
    assert (errors, escaped) == ([], [])
