import deepl
import pytest

from support.stamps import restamped


@pytest.fixture(autouse=True)
def direct_clients(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(deepl.http_client, "max_network_retries", 0)


@pytest.fixture(scope="session")
def toy_config(bundle):
    def config(model=None, **settings):
        toy = {"path": bundle, "beam_size": 1, "device": "cpu", **(model or {})}
        return {"server": {"cache_size": 0, **settings}, "models": {"toy": toy}}

    return config


@pytest.fixture(scope="session")
def relabelled(bundle, tmp_path_factory):
    """The toy model, with a stamp that claims other languages."""

    def model(sources, targets, **changes):
        languages = [{"sources": sources.split(), "targets": targets.split()}]
        folder = restamped(bundle, tmp_path_factory.mktemp("model"), languages=languages, **changes)
        return {"path": folder, "device": "cpu", "beam_size": 1, "load": "on_demand"}

    return model
