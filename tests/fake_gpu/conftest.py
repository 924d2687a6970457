"""These tests run on the fake GPU of tests/support/fake_gpu, with the runtime of `--runtime`."""

import pytest

from support import fake_gpu


@pytest.fixture(scope="session")
def built(tmp_path_factory, runtime):
    assert runtime.can_translate, f"CTranslate2 {runtime.version} does not load here"
    return fake_gpu.build(tmp_path_factory.mktemp("fake-gpu"), runtime.folder)


@pytest.fixture
def host(built, tmp_path_factory):
    """Makes a `FakeGpu`."""
    return lambda **facts: fake_gpu.FakeGpu(built, tmp_path_factory.mktemp("faults"), **facts)


@pytest.fixture(params=[True, False], ids=["pools", "no-pools"])
def pools(request, runtime):
    """CTranslate2 has one allocator for drivers with memory pools, and another for older ones."""
    if not request.param and runtime.version.major > 3:
        pytest.skip("drivers for CUDA 12 have memory pools")
    return request.param
