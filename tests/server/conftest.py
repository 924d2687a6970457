import json
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture(scope="session")
def pairs(checkpoint):
    """Sentences, and fairseq's own greedy translation of each."""
    return [tuple(pair) for pair in json.loads(checkpoint.with_name("reference.json").read_text())]


@pytest.fixture(scope="session")
def toy(bundle):
    """A config of the toy model, with these server settings."""

    def config(model=None, **settings):
        models = {"toy": {"path": bundle, "beam_size": 1, "device": "cpu", **(model or {})}}
        return {"server": {"cache_size": 0, "cpu_threads": 2, **settings}, "models": models}

    return config


@pytest.fixture
def clients():
    pool = ThreadPoolExecutor(64)
    yield pool
    pool.shutdown(wait=False, cancel_futures=True)
