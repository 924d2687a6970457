"""Whether a model gets a second copy that runs a lone request on several cores.

A lone request is a small one that finds its model idle. A replica's threads are fixed when it is
built. Under load, one thread for each replica is fastest, which leaves a lone request on one core.
Only a second copy of the weights can have more threads. Whether that is faster depends on the
machine, so it is timed.
"""

import os
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.runner import Engine
from ct2serve.text.steps import Ask

CLEAR_GAIN = 1.1  # the second copy is kept only if it is this many times as fast

_LEAST_WEIGHTS = 16 * 2**20  # bytes; a smaller model gains nothing from more threads
_MOST_THREADS = 4
_MAJORITY = 3  # of five rounds
_SHARE_OF_MEMORY = 0.05  # the most that all the models' second copies may take together
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class SecondCopy(NamedTuple):
    """The decision on whether a model gets a second copy."""

    threads: int  # of the second copy, or 0 for none
    reason: str | None  # a sentence for the log, or None if a second copy was never an option


def choose(
    wanted: bool | None, placement: Placement, cores: int, weights: int, memory: int
) -> SecondCopy:
    """Decide whether to make a second copy, and with how many threads.

    `wanted` is the config's `use_idle_cores`, and `memory` is this model's share of the memory
    limit.
    """
    # A config that holds the model to fewer threads holds the second copy to them too.
    threads = min(cores, placement.all_replicas * placement.threads, _MOST_THREADS)
    if wanted is False or placement.gpus or threads <= placement.threads:
        return SecondCopy(0, None)
    if wanted is None and weights < _LEAST_WEIGHTS:
        return SecondCopy(0, None)
    copy = f"a second copy of its weights ({weights / 2**20:,.0f} MiB)"
    if wanted is None and weights > memory * _SHARE_OF_MEMORY:
        return SecondCopy(
            0,
            f"A lone request runs on {placement.threads} thread(s), because {copy} would take too "
            "much of the memory. `use_idle_cores: true` makes one all the same.",
        )
    return SecondCopy(threads, f"A lone request runs on {threads} threads, on {copy}.")


def gain(usual: Callable[[], float], second: Callable[[], float]) -> float:
    """How many times as fast the second copy is. Each function runs once, and returns its seconds.

    The two are timed in turn until three rounds reach `CLEAR_GAIN` or three fall short of it, so
    that one disturbed round decides nothing.
    """
    ratios: list[float] = []
    while _MAJORITY not in (wins := sum(r >= CLEAR_GAIN for r in ratios), len(ratios) - wins):
        ratios.append(usual() / second())
    return statistics.median(ratios)


def seconds(engine: Engine, ask: Ask, quota: CpuQuota, threads: int) -> float:
    """The time of one sentence, on cores that no other model uses meanwhile."""
    quota.acquire(threads)
    try:
        started = time.perf_counter()
        engine.run([ask])
        return time.perf_counter() - started
    finally:
        quota.release(threads)


def memory_limit() -> int:
    """The least of the machine's memory, the container's limit and the process's own, in bytes."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in map(Path, _CGROUP_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdecimal():
            limits.append(int(text))
    return min(limit for limit in limits if limit != resource.RLIM_INFINITY)
