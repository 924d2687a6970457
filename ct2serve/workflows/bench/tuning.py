"""The search for a model's fastest settings, and for the best number of workers."""

from collections.abc import Callable, Iterable
from typing import Any

from ct2serve.core.config.schema import MOST_WORKERS
from ct2serve.core.engine.placement import Placement

ModelSettings = dict[str, Any]  # keys of a model in models.yaml

_NOISE = 1.03  # a changed setting is kept only if it is faster by more than this factor
_WORTH_WORKERS = 1.1  # more workers take memory, so they must win by more


def placement_settings(placement: Placement) -> ModelSettings:
    return {
        "replicas": placement.replicas,
        "threads": placement.threads,
        "max_batch_tokens": placement.max_batch_tokens,
    }


def tune(
    defaults: ModelSettings,
    cpus: int | None,
    compute_types: Iterable[str],
    speed_of: Callable[[ModelSettings], float],
) -> ModelSettings:
    """Settle the compute type, then the replicas and threads, and then the size of a batch.

    `cpus` is None for a model on a GPU.
    """
    if cpus:
        counts = [count for count in (1, 2, 4, 8, 16) if count <= cpus]
        shapes = [{"replicas": cpus // count, "threads": count} for count in counts]
    else:
        shapes = [{"replicas": count} for count in (1, 2, 4)]
    budget = defaults["max_batch_tokens"]
    stages: list[list[ModelSettings]] = [
        [{"compute_type": name} for name in compute_types],
        shapes,
        [{"max_batch_tokens": tokens} for tokens in (budget // 4, budget // 2, budget * 2)],
    ]
    best, fastest = defaults, speed_of(defaults)
    for changes in stages:
        tried = [
            (speed_of(best | change), best | change) for change in changes if best | change != best
        ]
        speed, settings = max(tried, key=lambda entry: entry[0], default=(0.0, best))
        if speed > fastest * _NOISE:
            best, fastest = settings, speed
    return best


def best_workers(cpus: int, speed_with: Callable[[int], float]) -> int:
    """Double the workers for as long as that clearly gains, and there is a core for each."""
    best, fastest = 1, speed_with(1)
    while (count := best * 2) <= min(cpus, MOST_WORKERS):
        if (speed := speed_with(count)) <= fastest * _WORTH_WORKERS:
            break
        best, fastest = count, speed
    return best
