"""The batch budget: how many tokens one batch may hold, and what fits on a card. No I/O.

A batch costs its number of sentences, times the length of its longest, times the beam.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ct2serve.bundle.weights import Header

# On a GPU, a shorter sentence counts as this long. Every sentence needs a row of scores over the
# whole vocabulary, so a batch of single words would otherwise need far more memory than any other.
SHORTEST_ON_GPU = 16
# Twice the longest input that the text pipeline sends in one piece. Raw requests may be longer.
LONGEST_USUAL = 256

_LEAST_ON_GPU = 512
_USABLE = 0.8  # of the free memory; the rest is for fragmentation and cuBLAS
_CALM_BATCHES = 1000
_BYTES = {"int8": 1, "int16": 2, "float16": 2, "bfloat16": 2, "float32": 4}


class Budget:
    """The budget in force for one model, in `tokens`.

    A shortage of memory lowers it. It doubles again after each thousand batches without one, up to
    the ceiling that was found when the model loaded. It belongs to the model and not to one
    loading of it, so that a model does not return from a failure with the budget that failed.
    """

    def __init__(self) -> None:
        self.tokens = self._ceiling = self._calm = 0
        self._lowered = False

    def start(self, ceiling: int) -> None:
        """Called at each load. A budget that was lowered stays lowered."""
        self.tokens = min(self.tokens, ceiling) if self._lowered else ceiling
        self._ceiling = ceiling

    def ran_out(self, cost: int) -> None:
        """A batch of this cost did not fit."""
        self.tokens, self._calm = min(self.tokens, max(cost // 2, 1)), 0
        self._lowered = True

    def succeeded(self) -> None:
        self._calm += 1
        if self._calm % _CALM_BATCHES == 0:
            self.tokens = min(self.tokens * 2, self._ceiling)
            self._lowered = self.tokens < self._ceiling


@dataclass(frozen=True)
class Neighbour:
    """Another configured model, which may want the same cards."""

    cards: tuple[int, ...]
    weights: int  # bytes on each card
    loaded: bool


def weight_bytes(header: Header, compute_type: str) -> int:
    """The bytes that the weights take in memory. With `auto`, they keep their stored type."""
    size = _BYTES.get(compute_type.split("_")[0]) or _BYTES.get(header.quantization, 4)
    # A variable that has several names is counted once.
    distinct = {id(variable): variable for variable in header.variables.values()}
    return size * sum(math.prod(variable.shape) for variable in distinct.values())


def bytes_per_token(header: Header, compute_type: str) -> int:
    """An upper estimate of the memory that a batch needs for each token of its cost."""

    def rows(name: str) -> int:
        variable = header.variables.get(f"decoder/{name}/weight")
        return variable.shape[0] if variable else 0

    layers = 1
    while rows(f"layer_{layers}/ffn/linear_0"):
        layers += 1
    width = rows("layer_0/self_attention/linear_0") // 3 or 1024
    heads = max(width // 64, 8)
    # Each decoder layer caches keys and values for the source, and for an output three times as
    # long. One layer's cache for the output is counted twice, because it is copied.
    caches = 2 * width * (4 * layers + 3)
    encoder = 6 * width + 3 * rows("layer_0/ffn/linear_0") + 2 * heads * LONGEST_USUAL
    scores = 3 * rows("projection") // SHORTEST_ON_GPU
    return (caches + encoder + scores) * (2 if compute_type.endswith("float16") else 4)


def share_of_card(
    card: int, free: int, neighbours: Sequence[Neighbour], max_loaded: int | None
) -> int:
    """Bytes of a card's `free` memory that one model, already loaded, may use for its batches.

    The weights of the models that are not loaded yet are set aside, and the rest is divided
    equally. With `max_loaded`, only the largest models that can be loaded beside it count.
    """
    here = sorted((n for n in neighbours if card in n.cards), key=lambda n: n.weights, reverse=True)
    together = here[: max_loaded - 1] if max_loaded else here
    to_come = sum(n.weights for n in together) - sum(n.weights for n in here if n.loaded)
    return max(int(free * _USABLE) - max(to_come, 0), 0) // (len(together) + 1)


def tokens_that_fit(share: int, replicas: int, token_bytes: int) -> int:
    """The budget at which every replica of a card can run a full batch within `share` bytes."""
    return max(share // replicas // token_bytes // 256 * 256, _LEAST_ON_GPU)
