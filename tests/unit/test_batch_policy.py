from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.core.engine.batching import Queue, QueuedSentence, fair_share, worth_waiting_for


def request(name, lengths, options=None, weight=1):
    return [QueuedSentence(name, options, length, weight, name) for length in lengths]


def queue_of(*requests):
    queue = Queue()
    for each in requests:
        queue.add(each)
    return queue


def test_a_batch_starts_from_the_oldest_and_fills_with_its_like():
    lengths = {"oldest": 30, "short": 5, "near": 28, "long": 90, "nearer": 31}
    queue = queue_of(*(request(name, [length]) for name, length in lengths.items()))
    assert [sentence.payload for sentence in queue.take(100)] == ["oldest", "nearer", "near"]
    assert queue.take(100)[0].payload == "short"


def test_a_sentence_above_the_budget_runs_alone():
    queue = queue_of(request("a", [500]), request("b", [500]))
    assert len(queue.take(100)) == 1


def test_idle_replicas_each_get_a_share():
    queue = queue_of(request("a", [10] * 6))
    assert [len(queue.take(1000, shares)) for shares in (2, 1)] == [3, 3]


def test_a_replica_leaves_work_for_one_that_is_nearly_done():
    queue = queue_of(*(request(name, [10]) for name in range(63)))
    assert len(queue.take(10_000, most=fair_share(63 + 1, replicas=2))) == 32


def test_a_replica_waits_only_for_a_crowd_that_it_has_just_answered():
    assert worth_waiting_for(queued=21, running=22, answered=21, replicas=2) == 32
    assert worth_waiting_for(queued=1, running=55, answered=1, replicas=2) <= 1
    assert worth_waiting_for(queued=500, running=0, answered=50, replicas=1) <= 500


def test_a_sentence_waits_for_one_batch_of_a_document_of_any_size():
    for size in (400, 40_000):
        queue = queue_of(request("document", [20] * size))
        queue.take(640)
        queue.add(request("sentence", [5]))
        queue.served(["document"])
        assert [sentence.payload for sentence in queue.take(640)] == ["sentence"]


def test_in_a_crowd_long_sentences_sit_out_two_batches_and_then_run_together():
    queue = queue_of(request("long", [60]), request("longer", [70]))
    batches = []
    for turn in range(3):
        for client in range(20):
            queue.add(request((turn, client), [20]))
        batches.append([sentence.length for sentence in queue.take(10_000, most=20)])
    assert batches[:2] == [[20] * 20] * 2
    assert batches[2][:2] == [70, 60]


def test_ever_longer_sentences_do_not_starve_an_earlier_long_one():
    queue, served = queue_of(request("first", [40])), []
    for turn in range(3):
        for client, length in enumerate([20] * 20 + [90] * 4):
            queue.add(request((turn, client), [length]))
        served += [sentence.payload for sentence in queue.take(10_000, most=4)]
    assert "first" in served


ADD = st.tuples(st.lists(st.integers(1, 60), min_size=1, max_size=20), st.integers(1, 3))
STEPS = st.lists(ADD | st.sampled_from(["take", "remove"]), max_size=40)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(STEPS, st.integers(1, 400))
def test_each_sentence_runs_once_within_the_budget_unless_it_was_dropped(steps, budget):
    queue, waiting, names = Queue(), set(), []

    def take():
        batch = queue.take(budget)
        assert bool(batch) == bool(waiting)
        assert len(set(batch)) == len(batch) and set(batch) <= waiting
        assert len({sentence.options for sentence in batch}) <= 1
        if len(batch) > 1:
            assert len(batch) * max(s.length for s in batch) * batch[0].weight <= budget
        waiting.difference_update(batch)

    for name, step in enumerate(steps):
        if step == "take":
            take()
        elif step != "remove":
            lengths, beam = step
            queue.add(sentences := request(name, lengths, beam, beam))
            waiting.update(sentences)
            names.append(name)
        elif names:
            queue.remove(gone := names.pop(len(names) // 2))
            waiting.difference_update([s for s in waiting if s.request == gone])
        assert len(queue) == len(waiting)
    while waiting:
        take()
    assert len(queue) == 0
