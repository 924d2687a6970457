"""The batches that run while a model loads, to learn whether it works and which budget fits."""

import itertools
from collections.abc import Sequence

from ct2serve.core.daemon_pool import DaemonPool
from ct2serve.core.engine.budget import LONGEST_USUAL, SHORTEST_ON_GPU
from ct2serve.core.engine.faults import Fault, classify
from ct2serve.core.engine.runner import Engine
from ct2serve.text.steps import Answer, Ask, Translate


def on_every_replica(engine: Engine, asks: Sequence[Ask], replicas: int) -> list[list[Answer]]:
    """Run as many copies of a batch at once as there are replicas."""
    with DaemonPool(replicas, "warm-up", nested=True) as threads:
        return list(threads.map(engine.run, [asks] * replicas))


def largest_batches(
    sample: Translate, tokens: int, max_source_tokens: int, max_target_tokens: int
) -> list[list[Translate]]:
    """The two batches within a budget of `tokens` that need the most memory.

    The one with the most sentences has the largest decoder state, and is made to write three times
    its input. The one with the longest sentences has the largest attention matrices.
    """
    batches = []
    for length, steps in ((SHORTEST_ON_GPU, 3 * SHORTEST_ON_GPU), (LONGEST_USUAL, 2)):
        # The runtime may add a start and an end token.
        length = max(min(length, max_source_tokens - 2, tokens // sample.decoding.beam_size), 1)
        limit = min(len(sample.prefix) + steps, max_target_tokens)
        source = tuple(itertools.islice(itertools.cycle(sample.source), length))
        ask = Translate(source, sample.prefix, limit, sample.decoding._replace(min_length=limit))
        cost = max(length, SHORTEST_ON_GPU) * sample.decoding.beam_size
        batches.append([ask] * max(tokens // cost, 1))
    return batches


def proven_budget(
    engine: Engine, replicas: int, sample: Translate, tokens: int, max_tokens: tuple[int, int]
) -> int:
    """`tokens`, halved until every replica can run the largest batches at the same time.

    `max_tokens` are the model's limits on its source and its target.
    """
    while tokens > SHORTEST_ON_GPU * sample.decoding.beam_size:
        try:
            for batch in largest_batches(sample, tokens, *max_tokens):
                on_every_replica(engine, batch, replicas)
            break
        except Exception as error:
            if classify(error) is not Fault.MEMORY:
                raise
            tokens //= 2
    return tokens
