"""Which models get a second copy for lone requests."""

import resource

import pytest

from ct2serve.core.engine import idle_cores
from ct2serve.core.engine.placement import Placement

MIB = 2**20
ONE_EACH, ALL_IN_ONE = Placement((), 2, 1, 2048), Placement((), 1, 2, 2048)
CARD = Placement((0,), 1, 1, 2048)


@pytest.mark.parametrize(
    ("wanted", "placement", "cores", "weights", "memory", "threads", "said"),
    [
        (None, ONE_EACH, 2, 60, 8192, 2, "on 2 threads, on a second copy of its weights (60 MiB)"),
        (None, Placement((), 64, 1, 2048), 64, 60, 8192, 4, "on 4 threads"),
        (None, Placement((), 1, 1, 2048), 64, 60, 8192, 0, None),
        (None, ONE_EACH, 2, 60, 1024, 0, "would take too much of the memory"),
        (True, ONE_EACH, 2, 60, 1024, 2, "on 2 threads"),
        (None, ONE_EACH, 2, 3, 8192, 0, None),
        (False, ONE_EACH, 2, 60, 8192, 0, None),
        (True, ONE_EACH, 1, 60, 8192, 0, None),
        (True, ALL_IN_ONE, 2, 60, 8192, 0, None),
        (True, CARD, 8, 60, 8192, 0, None),
    ],
)
def test_the_choice(wanted, placement, cores, weights, memory, threads, said):
    choice = idle_cores.choose(wanted, placement, cores, weights * MIB, memory * MIB)
    assert choice.threads == threads
    assert said in choice.reason if said else choice.reason is None


@pytest.mark.parametrize(("container", "process"), [("max", 64), (str(64 * MIB), 128)])
def test_the_lowest_limit_on_memory_counts(container, process, tmp_path, monkeypatch):
    (file := tmp_path / "memory.max").write_text(container + "\n")
    monkeypatch.setattr(idle_cores, "_CGROUP_LIMITS", [file, tmp_path / "absent"])
    limits = {resource.RLIMIT_DATA: process * MIB, resource.RLIMIT_AS: resource.RLIM_INFINITY}
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (limits[kind], limits[kind]))
    assert idle_cores.memory_limit() == 64 * MIB


@pytest.mark.parametrize(
    ("second", "gain"),
    [([6, 6, 6], 2), ([60, 6, 6, 6], 2), ([6, 12, 6, 12, 12], 1), ([24, 24, 1, 24], 0.5)],
)
def test_the_gain_is_that_of_most_rounds(second, gain):
    times = iter(second)
    assert idle_cores.gain(lambda: 12, lambda: next(times)) == gain
    assert not list(times)
