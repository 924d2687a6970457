"""The scheduler and its retries, over an engine that echoes its input."""

import asyncio
import contextlib
import functools
import threading
import time

import pytest

from ct2serve.bundle.errors import RequestError
from ct2serve.core.cache import Cache
from ct2serve.core.engine.budget import Budget
from ct2serve.core.engine.placement import Placement
from ct2serve.core.engine.quota import CpuQuota
from ct2serve.core.engine.runner import LoneEngine
from ct2serve.core.engine.scheduler import Scheduler
from ct2serve.core.engine.sentence_cache import SentenceCache
from ct2serve.core.metrics import ModelObserver
from ct2serve.text.steps import Decoding, Hypothesis, Translate

OUT_OF_MEMORY = "CUDA failed with error out of memory"
CPU, CARD = Placement((), 1, 1, 160), Placement((0,), 1, 1, 160)  # ten sentences in a batch


class Engine(ModelObserver):
    """Records each batch's words. `fault` gives the error for a batch, if it has one.

    It is also the scheduler's observer.
    """

    def __init__(self, fault=lambda words: None):
        self.fault, self.batches, self.faults, self.fatal = fault, [], [], []
        self.open = threading.Event()
        self.open.set()

    def run(self, asks):
        self.batches.append(words := [ask.source[0] for ask in asks])
        assert self.open.wait(30)
        if message := self.fault(words):
            raise RuntimeError(message)
        return [(Hypothesis(ask.source),) for ask in asks]

    def faulted(self, kind):
        self.faults.append(kind)

    @property
    def sizes(self):
        return [len(batch) for batch in self.batches]


def in_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        asyncio.run(asyncio.wait_for(test(*arguments, **named), 60))

    return run


@contextlib.contextmanager
def scheduling(engine, placement=CPU, cache=None, budget=None, lone=None, quota=None, fixed=False):
    quota, budget = quota or CpuQuota(4), budget or Budget()
    scheduler = Scheduler(
        "m", engine, placement, quota, engine, cache, engine.fatal.append, budget, lone, fixed
    )
    try:
        yield scheduler
    finally:
        engine.open.set()
        scheduler.stop(RequestError("stopped", "Stopped."))
        scheduler.join()


def send(scheduler, words, length=16):
    """A request, whose result is the words that came back or the code of its error."""

    async def request():
        asks = [Translate((word,) * length, (), 20, Decoding()) for word in words]
        try:
            return [answer[0].tokens[0] for answer in await scheduler.submit(asks)]
        except RequestError as error:
            return error.code

    return asyncio.ensure_future(request())


async def until(condition):
    while not condition():  # noqa: ASYNC110 (other threads make it true)
        await asyncio.sleep(0.001)


def numbers(count):
    return [str(number) for number in range(count)]


@in_a_loop
async def test_requests_that_wait_share_a_batch_and_a_cancelled_one_is_dropped():
    engine = Engine()
    with scheduling(engine) as scheduler:
        engine.open.clear()
        first = send(scheduler, ["first"])
        await until(lambda: engine.batches)
        kept, cancelled = [send(scheduler, [word]) for word in "ab"], send(scheduler, ["gone"])
        await until(lambda: scheduler.queued == 3)
        cancelled.cancel()
        await until(lambda: scheduler.queued == 2)
        engine.open.set()
        assert await asyncio.gather(first, *kept) == [["first"], ["a"], ["b"]]
    assert engine.batches == [["first"], ["a", "b"]]


@in_a_loop
async def test_equal_sentences_run_once_with_the_cache():
    engine, cache = Engine(), SentenceCache(Cache(100, 2**20), lambda hits, misses: None)
    with scheduling(engine, cache=cache) as scheduler:
        assert await send(scheduler, "aab") == list("aab")
        assert await send(scheduler, "ba") == list("ba")
    assert engine.sizes == [2]


@pytest.mark.parametrize(("placement", "sizes", "left"), [(CPU, [10], 25), (CARD, [10, 10], 15)])
@in_a_loop
async def test_a_card_is_handed_its_next_batch_while_one_runs(placement, sizes, left):
    engine = Engine()
    with scheduling(engine, placement) as scheduler:
        engine.open.clear()
        request = send(scheduler, numbers(35))
        await until(lambda: engine.sizes == sizes)
        await asyncio.sleep(0.05)
        assert (engine.sizes, scheduler.queued) == (sizes, left)
        engine.open.set()
        assert await request == numbers(35)


@in_a_loop
async def test_a_batch_that_is_not_full_keeps_growing_while_the_card_is_busy():
    engine = Engine()
    with scheduling(engine, CARD) as scheduler:
        engine.open.clear()
        requests = []
        for word in numbers(6):
            requests.append(send(scheduler, [word]))
            await until(lambda: sum(engine.sizes) + scheduler.queued == len(requests))
            await until(lambda: engine.batches)
        engine.open.set()
        await asyncio.gather(*requests)
    assert engine.sizes == [1, 5]


@pytest.mark.parametrize(("placement", "largest"), [(CPU, 100), (CARD, 10)])
@in_a_loop
async def test_single_words_do_not_make_a_huge_batch_on_a_card(placement, largest):
    engine = Engine()
    with scheduling(engine, placement) as scheduler:
        await send(scheduler, numbers(100), length=1)
    assert max(engine.sizes) == largest


@in_a_loop
async def test_a_shortage_halves_the_batch_and_the_budget_outlives_the_scheduler():
    engine, budget = Engine(lambda words: len(words) > 3 and OUT_OF_MEMORY), Budget()
    with scheduling(engine, budget=budget) as scheduler:
        assert await send(scheduler, numbers(14)) == numbers(14)
    assert engine.sizes == [10, 5, 2, 3, 5, 2, 3, 2, 2]
    assert engine.faults == ["out_of_memory"] * 3
    with scheduling(engine, budget=budget) as scheduler:
        assert scheduler.budget == 40


@in_a_loop
async def test_a_sentence_that_lacked_memory_runs_again_once_the_other_batch_has_ended():
    may_end, large_runs = threading.Event(), threading.Event()

    def fault(words):
        if words != ["large"]:
            return large_runs.is_set() and OUT_OF_MEMORY
        large_runs.set()
        assert may_end.wait(30)
        large_runs.clear()

    engine = Engine(fault)
    with scheduling(engine, Placement((0,), 2, 1, 160)) as scheduler:
        large = send(scheduler, ["large"])
        await until(large_runs.is_set)
        small = send(scheduler, ["small"])
        await until(lambda: engine.faults)
        await asyncio.sleep(0.05)
        may_end.set()
        assert await asyncio.gather(large, small) == [["large"], ["small"]]
    assert engine.batches == [["large"], ["small"], ["small"]]


@in_a_loop
async def test_a_sentence_that_never_fits_gets_its_error_and_the_model_goes_on():
    engine = Engine(lambda words: "huge" in words and OUT_OF_MEMORY)
    with scheduling(engine) as scheduler:
        assert await send(scheduler, ["huge"]) == "out_of_memory"
        assert await send(scheduler, ["a"]) == ["a"]
    assert engine.batches == [["huge"], ["huge"], ["a"]]


@in_a_loop
async def test_a_bad_sentence_fails_only_its_own_request():
    engine = Engine(lambda words: "bad" in words and "no such position")
    with scheduling(engine) as scheduler:
        replies = await asyncio.gather(*(send(scheduler, [word]) for word in ("a", "bad", "c")))
        assert replies == [["a"], "translation_failed", ["c"]]
        assert scheduler.budget == 160


@in_a_loop
async def test_a_cuda_error_fails_every_request_once_and_is_not_retried():
    engine = Engine(lambda words: "CUDA failed with error unspecified launch failure")
    with scheduling(engine) as scheduler:
        replies = await asyncio.gather(send(scheduler, numbers(30)), send(scheduler, ["a"]))
        assert replies == ["model_failed"] * 2
        assert await send(scheduler, ["later"]) == "model_failed"
        await until(lambda: engine.fatal)
    assert len(engine.batches) == len(engine.fatal) == 1


@in_a_loop
async def test_requests_that_come_in_one_turn_of_the_loop_share_a_batch():
    engine = Engine()
    with scheduling(engine) as scheduler:
        await until(lambda: scheduler._wake._waiters)  # the replica is idle
        first = send(scheduler, ["a"])
        asyncio.get_running_loop().call_soon(time.sleep, 0.05)  # it could take the first meanwhile
        assert await asyncio.gather(first, send(scheduler, ["b"])) == [["a"], ["b"]]
    assert engine.batches == [["a", "b"]]


@in_a_loop
async def test_only_a_small_request_that_finds_the_cores_idle_runs_on_the_second_copy():
    engine, second, quota = Engine(), Engine(), CpuQuota(2)
    two_replicas = Placement((), 2, 1, 160)
    with scheduling(engine, two_replicas, lone=LoneEngine(second, 2), quota=quota) as scheduler:
        await until(lambda: len(scheduler._wake._waiters) == 2)  # both replicas have started
        second.open.clear()
        lone = send(scheduler, "ab")
        await until(lambda: second.batches)
        later = send(scheduler, ["later"])
        await asyncio.sleep(0.05)
        assert not engine.batches  # the lone request holds both cores
        second.open.set()
        assert await asyncio.gather(lone, later) == [["a", "b"], ["later"]]
        assert await send(scheduler, numbers(9)) == numbers(9)
        quota.acquire(1)  # as another model does
        assert await send(scheduler, ["beside"]) == ["beside"]
    assert second.sizes == [2]


@pytest.mark.parametrize("placement", [CPU, Placement((), 4, 1, 160), CARD])
@in_a_loop
async def test_fixed_batches_depend_on_nothing_but_their_request(placement):
    engine, requests = Engine(), [[f"{name}{n:02}" for n in range(23)] for name in "ab"]
    with scheduling(engine, placement, fixed=True) as scheduler:
        assert await asyncio.gather(*(send(scheduler, words) for words in requests)) == requests
    expected = [words[at : at + 10] for words in requests for at in (0, 10, 20)]
    assert sorted(map(sorted, engine.batches)) == expected
