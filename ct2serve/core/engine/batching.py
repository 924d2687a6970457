"""Which sentences run together in a batch. This uses no clock, thread or model.

Sentences wait in pools, by decoding options and by the size of their request, so that a short
request never queues among a document's sentences. Pools take turns, and so do the requests in a
pool. A batch starts from its anchor, which is the longest sentence of the request whose turn it is,
and fills with the sentences nearest in length. Starting with the longest leaves the short batches
for the end, when replicas fall idle.

A batch runs until its longest sentence ends. So when more small requests wait than one batch
takes, their unusually long sentences sit out two batches, and run together in the third.
"""

import math
import statistics
import sys
from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

# The pool sizes at which long sentences sit out. In a larger pool, every sentence finds others of
# its length without waiting.
_CROWD = range(16, 256)
_LONG = 1.3  # a sentence is long above this many times the median length
_MOST_SAT_OUT = 2  # batches


@dataclass(eq=False, slots=True)
class QueuedSentence(Generic[T]):
    """One sentence in the queue. `payload` is the caller's, and is not looked at."""

    request: Hashable
    options: Hashable
    length: int  # in tokens
    weight: int  # rows of a batch that it takes, such as its beam
    payload: T
    waiting: bool = True


@dataclass(eq=False)
class _Pool(Generic[T]):
    """Sentences that may share a batch, indexed by request and by length."""

    key: tuple[Hashable, int]
    # A sentence that has left the pool may stay in one of these indexes, with `waiting` false. Each
    # request's list is sorted with its longest sentence last.
    turns: OrderedDict[Hashable, list[QueuedSentence[T]]] = field(default_factory=OrderedDict)
    by_length: dict[int, deque[QueuedSentence[T]]] = field(default_factory=dict)
    count: int = 0
    cost: int = 0  # of all its sentences, without padding
    sat_out: int = 0  # batches in a row that its long sentences were left out of


def _size_class(sentences: int) -> int:
    """1 to 7 sentences, 8 to 63, 64 to 511, and so on."""
    return (sentences.bit_length() - 1) // 3


def fair_share(sentences: int, replicas: int) -> int:
    """The most sentences that one replica should take, of those that wait or run.

    If it took more, another replica would be left idle.
    """
    return -(-sentences // replicas)


def worth_waiting_for(queued: int, running: int, answered: int, replicas: int) -> int:
    """The queue length that a replica should briefly wait for, after answering `answered` requests.

    Most clients send again as soon as they have their reply. A replica that did not wait would
    just miss them: 64 clients on two replicas would form three groups of 21, not two of 32.
    """
    if answered < 2:
        return 0
    return min(fair_share(queued + running + answered, replicas), queued + answered, 2 * answered)


def fix_batches(sentences: Iterable[QueuedSentence[T]], budget: int) -> None:
    """Cut one request into batches now, by giving each batch options of its own.

    In int8 a translation may depend on the rest of its batch. Batches that depend only on their
    request give the same words at every run, with any number of replicas or processes.
    """
    last: dict[Hashable, tuple[object, int]] = {}  # by options: a batch's key, and its free places
    for sentence in sorted(sentences, key=lambda sentence: -sentence.length):
        key, room = last.get(sentence.options, (None, 0))
        if room <= 0:
            key, room = object(), budget // (sentence.length * sentence.weight)
        last[sentence.options], sentence.options = (key, room - 1), key


class Queue(Generic[T]):
    """The waiting sentences of one model. The caller does the locking."""

    def __init__(self) -> None:
        self._pools: OrderedDict[tuple[Hashable, int], _Pool[T]] = OrderedDict()
        self._homes: dict[Hashable, list[_Pool[T]]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, sentences: list[QueuedSentence[T]]) -> None:
        """Queue all the sentences of one request. Call `remove` when it ends, however it ends."""
        size, request = _size_class(len(sentences)), sentences[0].request
        homes = self._homes[request] = []
        for sentence in sorted(sentences, key=lambda sentence: sentence.length):
            key = (sentence.options, size)
            if (pool := self._pools.get(key)) is None:
                pool = self._pools[key] = _Pool(key)
            if request not in pool.turns:
                pool.turns[request] = []
                homes.append(pool)
            pool.turns[request].append(sentence)
            pool.by_length.setdefault(sentence.length, deque()).append(sentence)
            pool.count += 1
            pool.cost += sentence.length * sentence.weight
        self._count += len(sentences)

    def remove(self, request: Hashable) -> None:
        for pool in self._homes.pop(request, ()):
            dropped = [sentence for sentence in pool.turns.pop(request, ()) if sentence.waiting]
            for sentence in dropped:
                self._leave(pool, sentence)
            for length in {sentence.length for sentence in dropped}:
                pool.by_length[length] = deque(s for s in pool.by_length[length] if s.waiting)

    def can_fill(self, budget: int) -> bool:
        """Whether enough sentences of one pool wait to make a full batch."""
        return any(pool.cost >= budget for pool in self._pools.values())

    def take(
        self, budget: int, shares: int = 1, most: int = sys.maxsize
    ) -> list[QueuedSentence[T]]:
        """The next batch: at most `budget` padded tokens, unless one sentence alone is more, and
        about one of `shares` equal parts of its pool, so that idle replicas get some too."""
        if not self._pools:
            return []
        pool = next(iter(self._pools.values()))
        self._pools.move_to_end(pool.key)
        most = min(most, -(-pool.count // shares))
        anchor, ceiling = self._anchor_and_ceiling(pool, budget, most)
        self._leave(pool, anchor)
        batch, longest = [anchor], anchor.length
        lengths = (length for length in pool.by_length if length <= ceiling)
        for length in sorted(lengths, key=lambda length: abs(length - anchor.length)):
            room = min(budget // (max(longest, length) * anchor.weight), most) - len(batch)
            bucket = pool.by_length[length]
            if room <= 0:
                break
            while bucket and room:
                if (sentence := bucket.popleft()).waiting:
                    self._leave(pool, sentence)
                    batch.append(sentence)
                    longest, room = max(longest, length), room - 1
            if not bucket:
                del pool.by_length[length]
        return batch

    def served(self, requests: Iterable[Hashable]) -> None:
        """Move these requests' pools to the back, behind what arrived during their batch."""
        for request in requests:
            for pool in self._homes.get(request, ()):
                if pool.count:
                    self._pools.move_to_end(pool.key)

    def _anchor_and_ceiling(
        self, pool: _Pool[T], budget: int, most: int
    ) -> tuple[QueuedSentence[T], float]:
        """The sentence that a batch starts from, and the greatest length that it may hold."""
        _, size_class = pool.key
        if size_class > 0 or pool.count not in _CROWD:
            return self._anchor(pool), math.inf
        in_turn = [each for own in pool.turns.values() for each in reversed(own) if each.waiting]
        longest = max(in_turn, key=lambda each: each.length)
        room = min(most, budget // (longest.length * longest.weight))
        if pool.count <= room:  # one batch takes them all
            return self._anchor(pool), math.inf
        ceiling = _LONG * statistics.median_low(each.length for each in in_turn)
        long = [each for each in in_turn if each.length > ceiling]
        if long and pool.sat_out >= _MOST_SAT_OUT:
            # The long sentences run now, in a batch that starts from the longest. If they need
            # several batches, it starts from the one whose turn is first.
            anchor = longest if len(long) <= room else long[0]
            ceiling, pool.sat_out = math.inf, 0
        else:
            anchor = next(each for each in in_turn if each.length <= ceiling)
            pool.sat_out = pool.sat_out + 1 if long else 0
        pool.turns.move_to_end(anchor.request)
        return anchor, ceiling

    def _anchor(self, pool: _Pool[T]) -> QueuedSentence[T]:
        while True:
            request, sentences = next(iter(pool.turns.items()))
            while sentences:
                if (sentence := sentences.pop()).waiting:
                    pool.turns.move_to_end(request)
                    return sentence
            del pool.turns[request]

    def _leave(self, pool: _Pool[T], sentence: QueuedSentence[T]) -> None:
        sentence.waiting = False
        self._count -= 1
        pool.count -= 1
        pool.cost -= sentence.length * sentence.weight
        if not pool.count:
            del self._pools[pool.key]
